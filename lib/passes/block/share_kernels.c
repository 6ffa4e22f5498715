// Keeps one of each set of isomorphic kernels, so that the copies which unrolling made compile
// once.
#include "bridge/bridge.h"
#include "exec/exec.h"
#include "passes/passes.h"

typedef struct Kept {
  Op kernel;
  const struct Kept *next; // with the same hash
} Kept;

// Names, types and attributes are uniqued, so their addresses stand for them. Never null.
static const void *structural_hash(Op kernel) {
  uintptr_t hash = 0;
  FOR_NESTED(op, kernel) {
    hash = hash * 31 + (uintptr_t)op_name(op) + (uintptr_t)op_attr(op, "value").ptr;
    for (int i = 0; i < op_operand_count(op); i++)
      hash = hash * 31 + (uintptr_t)value_type(op_operand(op, i)).ptr;
  }
  return (const void *)(hash | 1); // NOLINT(performance-no-int-to-ptr): only a key
}

static bool isomorphic(Op a, Op b) {
  static const char *const attributes[] = {"core", "reads", "writes"};
  for (size_t i = 0; i < COUNT(attributes); i++)
    if (!SAME(op_attr(a, attributes[i]), op_attr(b, attributes[i]))) return false;
  return br_equivalent(a, b);
}

bool share_kernels(Pass *pass) {
  Builder *b = pass->builder;
  Map by_hash = {0}, renamed = {0};
  FOR_OPS(kernel, op_body(pass->module, 0)) {
    if (!is_block_kernel(kernel)) continue;
    const void *hash = structural_hash(kernel);
    const Kept *twin = map_get(&by_hash, hash);
    while (twin && !isomorphic(twin->kernel, kernel)) twin = twin->next;
    if (twin) {
      map_put(b->arena, &renamed, attr_symbol(b, op_string_attr(kernel, "sym_name")).ptr,
              attr_symbol(b, op_string_attr(twin->kernel, "sym_name")).ptr);
      erase_op(b, kernel);
      continue;
    }
    Kept *kept = ARENA_NEW(b->arena, Kept, 1);
    *kept = (Kept){kernel, map_get(&by_hash, hash)};
    map_put(b->arena, &by_hash, hash, kept);
  }
  FOR_NESTED(op, pass->module)
    for (Core core = 0; core <= CORE_COUNT; core++) {
      const char *name = core < CORE_COUNT ? core_attrs[core] : "callee";
      Attr callee = op_attr(op, name);
      if (callee.ptr && map_get(&renamed, callee.ptr))
        op_set_attr(op, name, (Attr){map_get(&renamed, callee.ptr)});
    }
  return true;
}
