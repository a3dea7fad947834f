/* Each function's label: its name in the chosen template style, plus a signature or a place if another function of its
 * module would have the same label. Only functions on some stack take part, so unsampled code changes no label. */
#pragma once

#include "core/names/templates.h"
#include "core/profile.h"

struct function_label {
    const char *text;
    const char *short_name; /* made on first use */
    uint32_t template;      /* likewise: the first function with the same merged name, plus 1 */
    uint32_t merged_name;
    uint32_t row_function;
    bool sampled, merged;
};

struct labels {
    struct pool texts;
    ARRAY(struct function_label) functions;
    struct map templates; /* (module, merged name) to its first function */

    enum template_style style;
    size_t resolutions_read;
};

void labels_free(struct labels *labels);
/* `labels` starts as all zeros, and stays with one profile. */
void labels_update(struct labels *labels, const struct profile *profile, enum template_style style);

/* The same function for all instantiations of one template, whatever the style. */
uint32_t labels_template(struct labels *labels, const struct profile *profile, uint32_t function);

static inline const char *labels_text(const struct labels *labels, uint32_t function) {
    return labels->functions.items[function].text;
}

static inline bool labels_is_sampled(const struct labels *labels, uint32_t function) {
    return labels->functions.items[function].sampled;
}

/* The function whose row this one is counted in: itself, unless templates are merged. */
static inline uint32_t labels_row_function(const struct labels *labels, uint32_t function) {
    return labels->functions.items[function].row_function;
}

/* Whether the function's row stands for a template's instantiations. */
static inline bool labels_is_merged(const struct labels *labels, uint32_t function) {
    return labels->functions.items[function].merged;
}
