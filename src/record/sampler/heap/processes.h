/* Follows the command's processes by the records that the library sends: their mappings, stacks and ledgers. */
#pragma once

#include "record/sampler/heap/allocator_frames.h"
#include "record/sampler/heap/channel.h"
#include "record/sampler/heap/ledger.h"
#include "record/sampler/heap/programs.h"
#include "record/sampler/sampler.h"
#include "record/unwind/truncations.h"

struct heap_process {
    struct ledger ledger;
    struct buffer listing;   /* of its mappings, while that comes in pieces */
    struct map mapped_lines; /* the hashes of the executable ones that the tracker has */
    uint64_t first_line;     /* the same for the first of those, which only an exec changes */
    uint64_t listed_at;      /* when we last read them ourselves */
    bool has_allocated;
};

struct heap_processes {
    struct sampling sampling;
    ARRAY(struct heap_process) each;
    struct map by_pid;
    struct ledgers ledgers;
    struct awaited_programs awaited;
    struct allocator_frames allocator;
    struct truncations truncations;
    index_array addresses;
    size_t allocating; /* how many have had samples */
};

void heap_processes_init(struct heap_processes *processes, const struct sampling *sampling);
/* Closes the ledgers that are left. */
void heap_processes_free(struct heap_processes *processes);

/* `body` is what follows the record. The command can write anything there. */
void heap_processes_take(struct heap_processes *processes, const struct heap_record *record, const void *body);
/* The pids that have gone. Once every record until then has been taken, they are given to the next. */
index_array heap_processes_find_ended(const struct heap_processes *processes);
/* Brings the trace up to date. Programs that were started before `deadline` are no longer awaited. */
void heap_processes_tell(struct heap_processes *processes, const index_array *ended, uint64_t deadline);
