#include "ui/model/model.h"

#include "core/base/text.h"
#include "record/formats/save.h"
#include "record/session/session.h"
#include "ui/model/listing.h"
#include "ui/model/state.h"

struct model *model_create(void) {
    struct model *model = memory_zeroed(1, sizeof *model);
    profile_init(&model->profile);
    analysis_init(&model->analysis, &model->profile);
    timeline_init(&model->timeline, &model->profile);
    timeline_init(&model->other_timeline, &model->profile);
    diff_init(&model->diff, &model->profile);
    for (size_t at = 0; at < VARIANTS; at++)
        analysis_init(&model->variants[at].analysis, &model->profile);
    return model;
}

static void free_one(struct model *model) {
    if (!model)
        return;
    model_drop_caches(model);
    for (size_t at = 0; at < VARIANTS; at++)
        analysis_free(&model->variants[at].analysis);
    source_shelf_free(&model->shelf);
    diff_free(&model->diff);
    health_free(&model->health);
    timeline_free(&model->timeline);
    timeline_free(&model->other_timeline);
    analysis_free(&model->analysis);
    profile_free(&model->profile);
    ARRAY_FREE(model->matches);
    free(model);
}

void model_free(struct model *model) {
    if (model) {
        free_one(model->before);
        free_one(model->after);
    }
    free_one(model);
}

static const struct result *annotate(struct model *model, const struct request *request) {
    /* Only a tree of functions knows which frames are hidden, and so whose self cost a sample is. */
    const struct analysis *analysis = &model->analysis;
    struct query by_function = analysis->query;
    by_function.grouping = GROUP_BY_FUNCTION;
    if (analysis->query.grouping != GROUP_BY_FUNCTION)
        analysis = model_variant(&model->variants[VARIANT_BY_FUNCTION], &by_function, (struct progress){0});
    const struct selection *selection = request->annotation.selection;
    const struct call_tree *tree;
    OWNED uint8_t *scope = model_scope(selection, analysis, &tree);
    struct annotation_request asked = {request->annotation.steps, request->annotation.step_count, scope ? tree : NULL,
                                       scope};
    return listing_annotate(analysis, &asked, &selection->path, request->annotation.shelf);
}

static void answer_source(struct model *model, const struct request *request, struct result *result) {
    result->source = source_shelf_get(request->source.shelf, &model->profile.symbols, request->source.file);
}

const struct result *model_answer(struct model *model, const struct request *request) {
    static answerer *const answerers[] = {
        [REQUEST_SUMMARY] = answer_summary,
        [REQUEST_INFORMATION] = answer_information,
        [REQUEST_FUNCTION] = answer_function,
        [REQUEST_COUNTERPARTS] = answer_counterparts,
        [REQUEST_COMPARED_THREADS] = answer_compared_threads,
        [REQUEST_TREE] = answer_tree,
        [REQUEST_FLAME] = answer_flame,
        [REQUEST_NEIGHBOURS] = answer_neighbours,
        [REQUEST_THREADS] = answer_threads,
        [REQUEST_BUSIEST_THREAD] = answer_busiest_thread,
        [REQUEST_HOTTEST_OF_THREAD] = answer_hottest_of_thread,
        [REQUEST_SOURCE] = answer_source,
    };
    if (request->kind == REQUEST_ANNOTATION)
        return annotate(model, request);
    if (request->kind == REQUEST_SITE)
        return listing_open(request->site.annotated, request->site.index);
    if (request->kind == REQUEST_SUMMARY && !model_update(model, request))
        return NULL;
    struct result *result = result_create();
    answerers[request->kind](model, request, result);
    return result;
}

bool model_load(struct model *model, char *const *files, size_t count, const struct load_options *options,
                struct error *error) {
    return load_profile(files, count, options, &model->profile, error);
}

bool model_load_start(struct model *model, const char *file, const struct load_options *options) {
    return load_start(file, options, &model->profile);
}

bool model_load_diff(struct model *model, char *const *files, const struct load_options *options, struct error *error) {
    model->after = model_create();
    model->before = model_create();
    if (!load_profile(files, 1, options, &model->before->profile, error) ||
        !load_profile(files + 1, 1, options, &model->after->profile, error) ||
        !diff_join(&model->profile, &model->before->profile, &model->after->profile, error))
        return false;
    const struct trace *sides[DIFF_SIDES] = {&model->before->profile.trace, &model->after->profile.trace};
    for (size_t side = 0; side < DIFF_SIDES; side++) {
        ARRAY_EACH (notice, sides[side]->notices)
            trace_notice(&model->profile.trace, "%s: %s", files[side], *notice);
        if (sides[side]->lost)
            trace_notice(&model->profile.trace, "%s lost %lu samples, so its costs are too low", files[side],
                         (unsigned long)sides[side]->lost);
    }
    model->diff_first_time = profile_time_span(&model->profile).first;
    return true;
}

struct model *model_side(struct model *model, enum diff_side side) {
    return side == DIFF_BEFORE ? model->before : model->after;
}

bool model_make_query(const struct model *model, query_maker *make, const void *context, struct query *query,
                      struct error *error) {
    if (!make(context, &model->profile, query, error))
        return false;
    if (model->after && diff_event_count(&model->profile))
        query->filter.event %= diff_event_count(&model->profile);
    return true;
}

bool model_absorb(struct model *model, struct session *session, const struct sample_filter *chosen, bool *new_samples) {
    size_t samples = model->profile.trace.samples.count;
    bool grew = session_absorb(session, &model->profile);
    *new_samples = model->profile.trace.samples.count != samples;
    session_limit_memory(session, &model->profile.trace, chosen);
    return grew;
}

void model_clear_samples(struct model *model) {
    trace_clear_samples(&model->profile.trace);
}

bool model_load_code(struct model *model, const struct load_options *options, const struct annotation_step *step) {
    const struct symbols *symbols = &model->profile.symbols;
    size_t known = symbols->code.count + symbols->frames.count + symbols->functions.count;
    SCOPED(index_array_free)
    index_array functions = step ? annotation_step_functions(&model->analysis, step) : (index_array){0};
    load_code(&model->profile, options, functions.items, functions.count);
    return symbols->code.count + symbols->frames.count + symbols->functions.count != known;
}

bool model_has_events(const struct model *model) {
    return model->profile.trace.events.count != 0;
}

bool model_has_samples(const struct model *model) {
    return model->profile.trace.samples.count != 0;
}

bool model_save(const struct model *model, const char *format, const char *path, struct error *error) {
    return format ? save_analysis(&model->analysis, format, path, error) : save_profile(&model->profile, path, error);
}
