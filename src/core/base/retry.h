/* glibc's TEMP_FAILURE_RETRY, which musl lacks. */
#pragma once

#include <errno.h>

#define RETRY_ON_EINTR(call)                                                                                           \
    __extension__({                                                                                                    \
        __typeof__(call) result_;                                                                                      \
        while ((result_ = (call)) == -1 && errno == EINTR)                                                             \
            continue;                                                                                                  \
        result_;                                                                                                       \
    })
