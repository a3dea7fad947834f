/* Finds sections and notes in ELF. */
#pragma once

#include "core/base/reader.h"
#include "core/trace.h"

#include <gelf.h>

/* For SCOPED. */
void elf_release(Elf **elf);
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);
/* A section that has contents, or NULL. `header` may be NULL. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);
/* Its contents, or NULL. */
Elf_Data *elf_find_data(Elf *elf, const char *name);
/* The first of this type. False if there is none. */
bool elf_find_segment(Elf *elf, uint32_t type, GElf_Phdr *segment);
/* "" if the table, which may be NULL, has no string at the offset. */
const char *elf_string_at(const Elf_Data *table, uint64_t offset);
/* The build-id among raw notes, as in /sys/kernel/notes. Its size is 0 if there is none. */
struct build_id build_id_in_notes(const void *notes, size_t size);

/* The link to the file that dwz moved shared entries to: GNU's .gnu_debugaltlink, or DWARF 5's .debug_sup. */
struct supplementary_link {
    const char *path;
    struct build_id id; /* or the checksum that stands for one; of size 0 if there is no link */
    bool is_to_itself;  /* this is such a file */
};
struct supplementary_link elf_supplementary_link(Elf *elf);

/* What the compressed sections say that they take together once decompressed. `bytes` are the whole file's. */
uint64_t elf_decompressed_size(Elf *elf, struct reader bytes);
