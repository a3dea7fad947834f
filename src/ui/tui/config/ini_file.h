/* Reads the INI files of themes and settings, and says where a mistake is. */
#pragma once

#include "core/base/error.h"

/* The section and name are in lower case, with '-' for '_' and spaces, and "colour" for "color". The value has lost
 * its quotes and any comment. */
struct ini_entry {
    const char *section, *name, *value;
};

/* A handler's failure gets the file and line put before it. */
typedef bool ini_entry_handler(void *context, struct ini_entry entry, struct error *error);

/* `origin` is what messages call the text. */
bool ini_text_read(const char *origin, const char *text, ini_entry_handler *handler, void *context,
                   struct error *error);
bool ini_file_read(const char *path, ini_entry_handler *handler, void *context, struct error *error);

/* A word, normalized as names are above. The caller frees it. */
char *ini_normal_word(const char *word);
/* NAME in the user's $XDG_CONFIG_HOME/tuiprof, or NULL if there is no home. The caller frees it. */
char *ini_user_path(const char *name);
