/* What a path that the user typed means. */
#pragma once

/* The name of the format that its ending asks for, or NULL. */
const char *path_format(const char *path);
/* A copy with the home folder for a leading "~/", as a shell would have it. The caller frees it. */
char *path_expand_home(const char *path);
