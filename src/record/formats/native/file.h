/* Our own format's file: a header, then checksummed, compressed chunks of sections. See docs/file-format.md. */
#pragma once

#include "record/formats/native/sections.h"

enum {
    NATIVE_VERSION = 1,
};

/* Each appends to `out`. A file is a header, any number of chunks of sections, and, if it was finished, an end. */
void native_add_header(struct buffer *out);
void native_add_sections(struct buffer *out, const struct buffer *sections);
void native_add_end(struct buffer *out);
/* A chunk that readers skip. Through ssh, only a write shows that the reader has gone. */
void native_add_heartbeat(struct buffer *out);

/* Writes a whole file. False, with errno set, on failure. */
bool native_write_profile(const struct profile *profile, int descriptor);
