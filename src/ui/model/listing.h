/* Builds the results of annotated.h from an analysis. */
#pragma once

#include "core/query/annotation.h"
#include "ui/model/annotated.h"

/* A result with `annotated`. `path` is NULL, or the keys that the request's scope came from. The shelf must outlive it.
 */
const struct result *listing_annotate(const struct analysis *analysis, const struct annotation_request *request,
                                      const index_array *path, struct source_shelf *shelf);
/* A result with the site's instructions, which refer to `annotated`. The analysis must not have been updated since. */
const struct result *listing_open(const struct annotated *annotated, size_t site);
