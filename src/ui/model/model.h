/* The model: a profile and its analysis, which the browser holds but cannot look into. It learns of them only through
 * model_answer. One thread at a time may use a model. */
#pragma once

#include "record/formats/load_options.h"
#include "ui/model/request.h"

struct model;
struct profile;
struct session;

/* With an empty profile. */
struct model *model_create(void);
/* Its results must be read no more. */
void model_free(struct model *model);

/* The caller frees the result. NULL if it was cancelled; the next request must then be REQUEST_SUMMARY. */
const struct result *model_answer(struct model *model, const struct request *request);

/* Each fills an empty model. A diff's profile is its two files joined, BEFORE and AFTER. */
bool model_load(struct model *model, char *const *files, size_t count, const struct load_options *options,
                struct error *error);
bool model_load_start(struct model *model, const char *file, const struct load_options *options); /* see load_start */
bool model_load_diff(struct model *model, char *const *files, const struct load_options *options, struct error *error);
/* The joined profile has no machine code, so a diff also owns a model of each side alone. */
struct model *model_side(struct model *model, enum diff_side side);

/* Turns the command line's filters into a query on a profile. The caller frees the query. */
typedef bool query_maker(const void *context, const struct profile *profile, struct query *query, struct error *error);
bool model_make_query(const struct model *model, query_maker *make, const void *context, struct query *query,
                      struct error *error);

/* After any of these has changed the profile, the next request must be REQUEST_SUMMARY. */

/* Takes in what is new, and keeps within the memory limits. False if there was nothing. */
bool model_absorb(struct model *model, struct session *session, const struct sample_filter *chosen, bool *new_samples);
void model_clear_samples(struct model *model);
/* Reads the machine code of the step's functions, or of all for NULL, from their binaries. False if that adds nothing.
 */
bool model_load_code(struct model *model, const struct load_options *options, const struct annotation_step *step);

bool model_has_events(const struct model *model);
bool model_has_samples(const struct model *model);

/* Writes what the query leaves in the format of that name; or for NULL, the whole profile in our own format. */
bool model_save(const struct model *model, const char *format, const char *path, struct error *error);
