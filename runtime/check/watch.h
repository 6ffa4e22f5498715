// How a run is watched. Every block is kept inside its task's tensors. A checked run also goes
// through the checker, which docs/reference/checker.md describes.
#ifndef PTO_CHECK_WATCH_H
#define PTO_CHECK_WATCH_H

#include "task/observer.h"
#include "task/trace.h"

// Runs a program, checked or not, and fills in `trace` unless it is NULL.
bool run_watched(PtoProgram *program, const PtoArgument *arguments, size_t count,
                 PtoRunOptions options, Trace *trace, PtoError *error);

// Sets `check` or `no_check` from PTO_CHECK, if neither is set.
bool run_resolve_check(PtoRunOptions *options, PtoError *error);

// An observer's hooks for blocks. The first alone keeps a block of an unchecked run in bounds.
void watch_begin(Observer *observer, Core *core, const void *stack_top);
void watch_end(Observer *observer, Core *core);
void watch_stop(Observer *observer, Core *core);

#endif
