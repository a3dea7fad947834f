/* Says what a process's file descriptor stands for. */
#pragma once

#include "core/wait.h"

/* Such as "file /var/log/app", "socket 10.0.0.7:5432" or "pipe 8812"; or NULL. The caller frees it. */
char *descriptor_describe(int32_t pid, int32_t tid, int descriptor, enum wait_kind *kind);
