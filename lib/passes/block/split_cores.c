// Makes three kernels of each mixed one, for a block's cube core and its two vector cores.
#include "index/index.h"
#include "passes/block/cores.h"
#include "passes/block/stages.h"
#include "passes/passes.h"
#include "passes/pipelines.h"

// Gives the name of the new kernel, or null after an error.
static Attr make_share(Pass *pass, MlirSymbolTable symbols, Op mixed, Core core) {
  Builder *b = pass->builder;
  build_before(b, mixed);
  Op kernel = mlirRewriterBaseClone(b->rewriter, mixed);
  if (has_stages(kernel)) keep_stages(b, kernel, core);
  else if (!keep_share(b, pass->target, kernel_task(kernel), core)) return (Attr){0};
  const char *name =
      arena_printf(b->arena, "%s_%s", block_kernel_sym_name(mixed), core_attrs[core]);
  op_set_attr(kernel, "sym_name", attr_string(b, name));
  op_set_attr(kernel, "core", attr_string(b, for_words[core == CORE_CUBE ? FOR_CUBE : FOR_VECTOR]));
  mlirSymbolTableInsert(symbols, kernel); // renames it if the name is taken
  OpVec lanes = ops_named(b->arena, kernel, TILE_LANE);
  FOR_EACH(lane, lanes) {
    build_before(b, *lane);
    replace_op(b, *lane, VALUES(index_const(b, core == CORE_SECOND_VECTOR)));
  }
  return attr_symbol(b, block_kernel_sym_name(kernel));
}

// `shares` gets the names of the new kernels, under the old one's.
static bool split(Pass *pass, MlirSymbolTable symbols, Op kernel, Map *shares) {
  Builder *b = pass->builder;
  Op task = kernel_task(kernel);
  Cores cores = block_kernel_core(kernel);
  if (!task.ptr) {
    if (cores != FOR_MIXED) return true;
    build_at_end(b, op_body(kernel, 0));
    task = build_grid(b, NO_VALUES, NULL);
  }
  if (cores != FOR_MIXED) keep_stages(b, kernel, CORE_COUNT);
  if (cores != FOR_MIXED)
    return !pass->target->staged || !tile_task_fixed(task) ||
           keep_share(b, pass->target, task, cores == FOR_CUBE ? CORE_CUBE : CORE_VECTOR);
  if (!has_stages(kernel)) order_cores(b, pass->target, task);
  Attr *names = ARENA_NEW(b->arena, Attr, CORE_COUNT);
  for (Core core = 0; core < CORE_COUNT; core++)
    if (!(names[core] = make_share(pass, symbols, kernel, core)).ptr) return false;
  map_put(b->arena, shares, attr_symbol(b, block_kernel_sym_name(kernel)).ptr, names);
  mlirSymbolTableErase(symbols, kernel);
  return true;
}

bool split_cores(Pass *pass) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(pass->module);
  Map shares = {0};
  bool ok = true;
  FOR_OPS(op, op_body(pass->module, 0))
    if (ok && is_block_kernel(op)) ok = split(pass, symbols, op, &shares);
  mlirSymbolTableDestroy(symbols);
  if (!ok || !shares.len) return ok;
  FOR_NESTED(op, pass->module)
    for (Core core = 0; is_exec_submit(op) && core < CORE_COUNT; core++) {
      Attr callee = op_attr(op, core_attrs[core]);
      const Attr *names = callee.ptr ? map_get(&shares, callee.ptr) : NULL;
      if (names) op_set_attr(op, core_attrs[core], names[core]);
    }
  return run_pipeline(pass->module, "canonicalize,cse") && share_kernels(pass);
}
