// One HTML page that shows profiled runs, and needs no other file and no network.
#ifndef PTOC_REPORT_H
#define PTOC_REPORT_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Each folder holds a profile.json. A second one is shown beside the first. Graphs are drawn by
// Graphviz's `dot`, if it is on the PATH.
PTO_API bool pto_write_report(const char *const *folders, size_t count, const char *path,
                              PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
