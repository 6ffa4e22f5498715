#include "rewrite/pass.h"
#include "bridge/bridge.h"
#include <string.h>

typedef struct {
  Rewrite rewrite;
  const Pattern *patterns;
  size_t count;
} Driver;

static bool matches(const Pattern *pattern, Op op) {
  const char *star = strchr(pattern->root, '*');
  return star ? strncmp(op_name(op), pattern->root, (size_t)(star - pattern->root)) == 0
              : op_is(op, pattern->root);
}

static bool try_patterns(Op op, MlirRewriterBase rewriter, void *data) {
  Driver *driver = data;
  Rewrite *r = &driver->rewrite;
  r->builder->rewriter = rewriter;
  for (size_t i = 0; i < driver->count && !r->failed; i++) {
    if (!matches(&driver->patterns[i], op)) continue;
    build_before(r->builder, op);
    if (driver->patterns[i].rewrite(r, op)) return true;
  }
  return false;
}

bool apply_patterns(Pass *pass, const Pattern *patterns, size_t count, void *data) {
  Builder builder = *pass->builder;
  Driver driver = {{&builder, pass->target, data, false}, patterns, count};
  MlirRewritePatternSet set = mlirRewritePatternSetCreate(builder.context);
  br_add_pattern(set, try_patterns, &driver);
  MlirFrozenRewritePatternSet frozen = mlirFreezeRewritePattern(set);
  mlirRewritePatternSetDestroy(set);

  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  mlirGreedyRewriteDriverConfigSetUseTopDownTraversal(config, true);
  mlirGreedyRewriteDriverConfigSetMaxIterations(config, -1); // every pattern makes progress
  mlirApplyPatternsAndFoldGreedilyWithOp(pass->module, frozen, config);
  mlirGreedyRewriteDriverConfigDestroy(config);
  mlirFrozenRewritePatternSetDestroy(frozen);
  return !driver.rewrite.failed;
}

bool walk_patterns(Pass *pass, const Pattern *patterns, size_t count, void *data) {
  Driver driver = {{pass->builder, pass->target, data, false}, patterns, count};
  for (bool changed = true; changed && !driver.rewrite.failed;) {
    changed = false;
    OpVec ops = ops_named(pass->builder->arena, pass->module, NULL);
    FOR_EACH(op, ops) changed |= try_patterns(*op, pass->builder->rewriter, &driver);
  }
  return !driver.rewrite.failed;
}
