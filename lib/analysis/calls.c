#include "analysis/calls.h"
#include "analysis/overlap.h"

static Function *visit(Arena *arena, CallGraph *graph, MlirSymbolTable symbols, Op func) {
  Function *function = map_get(&graph->by_op, func.ptr);
  if (function) return function;
  function = ARENA_NEW(arena, Function, 1);
  function->op = func;
  map_put(arena, &graph->by_op, func.ptr, function);
  FOR_NESTED(op, func) {
    function->has_pto_ops |= op_in_dialect(op, "pto");
    if (!is_func_call(op)) continue;
    Op target = mlirSymbolTableLookup(symbols, string_ref(op_string_attr(op, "callee")));
    Function *callee = visit(arena, graph, symbols, target);
    map_put(arena, &graph->by_op, op.ptr, callee);
    function->has_pto_ops |= callee->has_pto_ops;
    function->calls = callee->is_called = true;
  }
  if (function->has_pto_ops) VEC_PUSH(arena, &graph->functions, function);
  return function;
}

static void visit_module(Arena *arena, CallGraph *graph, Op module) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  FOR_OPS(op, op_body(module, 0)) {
    if (is_func_func(op)) visit(arena, graph, symbols, op);
    else if (op_is(op, "builtin.module")) visit_module(arena, graph, op);
  }
  mlirSymbolTableDestroy(symbols);
}

static bool operands_overlap(const Places *places, Op call) {
  for (int i = 0; i < op_operand_count(call); i++) {
    const Place *a = place_of(places, op_operand(call, i));
    for (int j = 0; a && j < i; j++) {
      const Place *b = place_of(places, op_operand(call, j));
      if (b && (a->choice || b->choice || places_overlap(a, b, (Apart){0}))) return true;
    }
  }
  return false;
}

CallGraph calls_analyse(Arena *arena, Op module) {
  CallGraph graph = {0};
  visit_module(arena, &graph, module);
  for (size_t i = graph.functions.len; i--;) {
    const Function *caller = graph.functions.at[i];
    if (!caller->calls) continue;
    const Places *places = places_analyse(arena, caller->op, caller->arguments_overlap);
    FOR_NESTED(op, caller->op) {
      Function *callee = is_func_call(op) ? map_get(&graph.by_op, op.ptr) : NULL;
      if (callee) callee->arguments_overlap |= operands_overlap(places, op);
    }
  }
  return graph;
}
