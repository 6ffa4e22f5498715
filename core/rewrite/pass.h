// Passes and rewrite patterns. A pass is one function; lib/driver/registry.c lists them.
#ifndef PTO_REWRITE_PASS_H
#define PTO_REWRITE_PASS_H

#include "ir/build.h"
#include "target/target.h"

typedef struct {
  Op module;
  const Target *target;       // the module's
  const char *const *options; // in the order of the registry row
  Builder *builder;           // its arena dies with the pass
} Pass;

// What a pattern works with. The builder starts just before the matched op.
typedef struct {
  Builder *builder;
  const Target *target;
  void *data;
  bool failed;
} Rewrite;

// Returns whether it changed the IR. One that has reported an error returns `rewrite_fail(r)`.
typedef bool PatternFn(Rewrite *r, Op op);
static inline bool rewrite_fail(Rewrite *r) {
  r->failed = true;
  return false;
}

typedef struct {
  const char *root; // an op's name, or a whole dialect as "name.*"
  PatternFn *rewrite;
} Pattern;

// Applies the patterns from the top down until none matches, folding and dropping dead ops on the
// way. Earlier patterns are tried first. False once a pattern has failed.
bool apply_patterns(Pass *pass, const Pattern *patterns, size_t count, void *data);

// The same without folding or dropping anything, for IR that is to stay as its author wrote it. A
// pattern may erase only the op that it has matched, which has no region.
bool walk_patterns(Pass *pass, const Pattern *patterns, size_t count, void *data);

#endif
