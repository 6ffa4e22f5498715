// Ops that only group others give way to them: a fusion_region, which merely permits fusion; an
// scf.execute_region of one block; and a module within the module.
#include "ops/func.h"
#include "ops/scf.h"
#include "passes/passes.h"
#include "pto/isa.h"
#include "pto/names.h"
#include <string.h>

static void inline_region(Builder *b, Op op) {
  Op yield = block_terminator(op_body(op, 0));
  Values results = op_operands(b->arena, yield);
  erase_op(b, yield);
  build_before(b, op);
  move_contents(b, op_body(op, 0));
  replace_op(b, op, results);
}

static bool inline_module(Pass *pass, Op module) {
  const char *backend = op_string_attr(module, "pto.backend");
  if (backend && strcmp(backend, "emitc") != 0 && strcmp(backend, "vpto") != 0)
    return op_error(module, "is for the back end %s, which is not supported", backend);
  if (target_of(module) != pass->target)
    return op_error(module, "must be for %s too", pass->target->name);
  FOR_OPS(func, op_body(module, 0))
    if (!op_has_attr(func, KERNEL_KIND_ATTR))
      op_set_attr(func, KERNEL_KIND_ATTR, op_attr(module, KERNEL_KIND_ATTR));
  build_before(pass->builder, module);
  move_contents(pass->builder, op_body(module, 0));
  erase_op(pass->builder, module);
  return true;
}

// One module may declare what another defines.
static bool link_functions(Builder *b, Op module) {
  Map named = {0};
  OpVec functions = ops_named(b->arena, module, FUNC_FUNC);
  FOR_EACH(func, functions) {
    const void *name = op_attr(*func, "sym_name").ptr;
    Op kept = *func, other = {map_get(&named, name)};
    if (other.ptr && op_body(other, 0).ptr) SWAP(kept, other);
    if (other.ptr && (op_body(other, 0).ptr ||
                      !SAME(op_attr(kept, "function_type"), op_attr(other, "function_type"))))
      return op_error(*func, "has the name of another function, in another module");
    if (other.ptr) erase_op(b, other);
    map_put(b->arena, &named, name, kept.ptr);
  }
  return true;
}

bool inline_regions(Pass *pass) {
  OpVec groups = {0};
  bool has_modules = false;
  FOR_NESTED(op, pass->module)
    if (op_region_count(op)) VEC_PUSH(pass->builder->arena, &groups, op);
  FOR_EACH(op, groups) {
    bool is_module = op_is(*op, "builtin.module");
    has_modules |= is_module;
    if (is_module && !inline_module(pass, *op)) return false;
    if (!is_module &&
        (is_pto_fusion_region(*op) ||
         (is_scf_execute_region(*op) && !mlirBlockGetNextInRegion(op_body(*op, 0)).ptr)))
      inline_region(pass->builder, *op);
  }
  return !has_modules || link_functions(pass->builder, pass->module);
}
