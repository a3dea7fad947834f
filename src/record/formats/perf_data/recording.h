/* What the parts of the perf.data reader share. */
#pragma once

#include "record/formats/perf_data/stream.h"

#include <time.h>

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_KERNEL_RELEASE = 4,
    FEATURE_PERF_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_MODEL = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CORE_CAPABILITIES = 28,
    FEATURE_CAPABILITIES = 31,
};

struct recording {
    const char *name;
    struct trace *trace;
    struct tracker tracker;
    struct unwinder unwinder;
    struct perf_decoder decoder;
    struct timespec written; /* when the file last changed; 0 while it is still arriving */
    bool is_directory;

    /* events.c */
    text_array event_names; /* by source; NULL until the file gives one */
    size_t published_sources;

    /* mappings.c */
    struct pool build_paths;
    ARRAY(struct build_id) build_ids;            /* by path */
    ARRAY(struct mapping_report) kernel_modules; /* their paths are in `build_paths` */
    struct mapping_report kernel;
    bool kernel_is_mapped;

    /* evidence.c */
    struct map is_same_of_file;
    bool kernel_is_checked, is_of_running_kernel;

    /* records.c */
    uint64_t malformed, first_malformed_offset;
};

/* events.c: the recorded events. A source gets its row in the trace only when its samples begin, since a pipe brings
 * the name after the attributes. */

/* Reads attributes of any size. `ids` is NULL if they follow the attributes. False if they are malformed. */
bool recording_add_event(struct recording *recording, struct reader attributes, const struct reader *ids);
void recording_name_event(struct recording *recording, uint32_t source, const char *name);
void recording_publish_events(struct recording *recording);

/* features.c: what perf says about the recording. */

bool feature_is_wanted(uint64_t feature);
/* False if it is malformed. */
bool recording_read_feature(struct recording *recording, uint64_t feature, struct reader body);
/* Takes in one of perf's own records. False if it is malformed. */
bool recording_read_description(struct recording *recording, struct perf_record record);
/* Sets the metadata that only the samples tell. */
void recording_summarize(struct recording *recording);

/* mappings.c: gives each mapping the identity of its file, and lays out the kernel. False means malformed. */

bool recording_add_build_id(struct recording *recording, struct perf_record record);
bool recording_add_mapping(struct recording *recording, const struct perf_record *record);
bool recording_add_kernel_symbol(struct recording *recording, struct reader body);
/* Call it before a sample, unless `kernel_is_mapped`. */
void recording_map_kernel(struct recording *recording);

/* evidence.c: whether this machine's files are the recorded ones, where no build-id says. */

bool recording_is_of_running_kernel(struct recording *recording);
bool recording_is_of_file(struct recording *recording, const struct perf_mapping *mapping);

/* records.c: applies the records of all streams in time order, and leaves notices of what was wrong with them. */
void recording_read_records(struct recording *recording, struct record_stream *streams, size_t count);
