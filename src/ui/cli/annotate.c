/* tuiprof annotate FILE... FUNCTION */
#include "ui/text/annotate.h"

#include "core/names/lookup.h"
#include "record/formats/load.h"
#include "sym/elf/demangle.h"
#include "ui/cli/commands.h"
#include "ui/text/figures.h"
#include "ui/text/output.h"

/* By function: its cost under the filters, whatever the template style. */
static uint64_t *weigh_functions(const struct analysis *analysis) {
    const struct call_tree *tree = analysis->instances.nodes.count ? &analysis->instances : &analysis->tree;
    uint64_t *weights = memory_zeroed(analysis->profile->symbols.functions.count, sizeof *weights);
    for (size_t function = 0; function < tree->totals.count; function++)
        weights[function] = tree->totals.items[function].total.weight;
    return weights;
}

/* An error holds one sentence, and each of these needs a line that can be copied. */
static void list_choices(const struct lookup *lookup, const char *typed, const struct analysis *analysis,
                         const uint64_t *weights) {
    if (lookup->outcome == LOOKUP_AMBIGUOUS)
        output_message("'%s' is ambiguous. Name one of these, in quotes:", typed);
    else
        output_message("no function named '%s' has samples.%s", typed,
                       lookup->choices.count ? " The nearest are:" : "");
    ARRAY_EACH (choice, lookup->choices) {
        double percent = cost_percent((struct cost){weights[choice->function]}, analysis_total(analysis));
        output_line(stderr, "%8s  %s", choice->merged ? "all of" : figure_percent(percent).text, choice->spelling);
    }
    if (lookup->left_out)
        output_line(stderr, "%8s  and %s more", "", figure_count(lookup->left_out).text);
}

static bool find_subject(const struct analysis *analysis, const char *typed, struct annotation_step *subject) {
    OWNED uint64_t *weights = weigh_functions(analysis);
    SCOPED(demangled_free) struct demangled demangled = demangle(typed, LANGUAGE_UNKNOWN);
    SCOPED(lookup_free)
    struct lookup lookup = lookup_function(analysis->profile, weights, demangled.language ? demangled.name : typed,
                                           analysis->query.templates == TEMPLATES_MERGE);
    if (lookup.outcome != LOOKUP_FOUND) {
        list_choices(&lookup, typed, analysis, weights);
        return false;
    }
    *subject = (struct annotation_step){lookup.choices.items[0].function, lookup.choices.items[0].merged};
    return true;
}

static void fetch_code(const struct invocation *invocation, struct opened *opened,
                       const struct annotation_step *subject) {
    struct query query = opened->analysis.query;
    if (subject->merged && query.templates != TEMPLATES_MERGE) {
        query.templates = TEMPLATES_MERGE;
        analysis_update(&opened->analysis, &query);
    }
    SCOPED(index_array_free) index_array functions = annotation_step_functions(&opened->analysis, subject);
    load_code(&opened->profile, &invocation->load, functions.items, functions.count);
    analysis_update(&opened->analysis, &opened->analysis.query);
}

bool command_annotate(struct invocation *invocation, struct error *error) {
    SCOPED(opened_free) struct opened opened;
    invocation->query.grouping = GROUP_BY_FUNCTION;
    if (!opened_from_operands(invocation, invocation->operands.count - 1, &opened, error))
        return false;
    struct annotation_step subject;
    if (!find_subject(&opened.analysis, ARRAY_LAST(invocation->operands), &subject)) {
        invocation->exit_status = EXIT_FAILURE;
        return true;
    }
    fetch_code(invocation, &opened, &subject);
    SCOPED(source_shelf_free) struct source_shelf shelf = {&invocation->load.paths};
    SCOPED(result_free)
    const struct result *result =
        listing_annotate(&opened.analysis, &(struct annotation_request){&subject, 1}, NULL, &shelf);
    if (!result->annotated->sites.count)
        return FAIL(error, "'%s' has no samples of this event that pass the filters", ARRAY_LAST(invocation->operands));
    if (invocation->json && result->annotated->advice)
        output_message("%s", result->annotated->advice);
    struct annotate_options options = {
        .syntax = invocation->intel_syntax == CHOICE_YES ? SYNTAX_INTEL : SYNTAX_ATT,
        .of_profile = invocation->absolute_percent == CHOICE_YES,
        .whole_names = invocation->templates_chosen && invocation->query.templates == TEMPLATES_FULL,
        .utf8 = invocation->utf8,
    };
    (invocation->json ? annotate_write_json : annotate_write_text)(stdout, &opened.analysis, result->annotated,
                                                                   &options);
    return true;
}
