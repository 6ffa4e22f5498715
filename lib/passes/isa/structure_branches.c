// Rebuilds a function of several blocks as one, with an scf.if for each cf.cond_br. The two sides
// of a branch end where they must meet again; a block that both reach before that is copied.
#include "ops/cf.h"
#include "ops/func.h"
#include "ops/scf.h"
#include "passes/passes.h"

enum { MOST_COPIES = 1 << 14, DEEPEST = 200 };

typedef struct Node {
  Block block;             // null for the exit, which every return leads to
  int height;              // the longest way to the exit; -1 while that is being found
  const struct Node *join; // the first that every way from here passes
  const struct Node *next[2];
} Node;

typedef struct {
  Builder *b;
  Map nodes, values; // a block -> its Node; an old value -> its latest copy
  Node exit;
  Types results;
  int copies;
} Graph;

static const Node *meeting_of(const Node *a, const Node *b) {
  while (a != b) {
    if (a->height > b->height) a = a->join;
    else b = b->join;
  }
  return a;
}

static const Node *survey(Graph *g, Block block, int depth) {
  Node *node = map_get(&g->nodes, block.ptr);
  Op end = block_terminator(block);
  if (node && node->height >= 0) return node;
  if (node)
    return op_error(end, "is part of a loop of blocks; write that with scf.for or scf.while"), NULL;
  if (depth > DEEPEST) return op_error(end, "follows more than %d branches", DEEPEST), NULL;
  if (!is_func_return(end) && !is_cf_br(end) && !is_cf_cond_br(end))
    return op_error(end, "cannot end a block of a kernel; use cf.br, cf.cond_br or scf"), NULL;
  node = ARENA_NEW(g->b->arena, Node, 1);
  *node = (Node){block, -1, NULL, {&g->exit, &g->exit}};
  map_put(g->b->arena, &g->nodes, block.ptr, node);
  for (int i = 0; i < mlirOperationGetNumSuccessors(end); i++)
    if (!(node->next[1] = node->next[i] = survey(g, mlirOperationGetSuccessor(end, i), depth + 1)))
      return NULL;
  node->join = meeting_of(node->next[0], node->next[1]);
  node->height = 1 + MAX(node->next[0]->height, node->next[1]->height);
  return node;
}

static Value copy_of(const Graph *g, Value value) {
  void *copy = map_get(&g->values, value.ptr);
  return copy ? (Value){copy} : value;
}

static Values copies_of(const Graph *g, Group group) {
  ValueVec copies = {0};
  for (int i = 0; i < group.count; i++)
    VEC_PUSH(g->b->arena, &copies, copy_of(g, group_at(group, i)));
  return VALUES_OF(copies);
}

static void copy_op(Graph *g, Op op) {
  Op copy = mlirRewriterBaseClone(g->b->rewriter, op);
  for (Op part = copy; part.ptr; part = op_next_nested(copy, part))
    for (int i = 0; i < op_operand_count(part); i++)
      mlirOperationSetOperand(part, i, copy_of(g, op_operand(part, i)));
  for (int i = 0; i < op_result_count(op); i++)
    map_put(g->b->arena, &g->values, op_result(op, i).ptr, op_result(copy, i).ptr);
}

static Types types_taken(const Graph *g, const Node *node) {
  if (!node->block.ptr) return g->results;
  TypeVec types = {0};
  for (int i = 0; i < block_arg_count(node->block); i++)
    VEC_PUSH(g->b->arena, &types, value_type(block_arg(node->block, i)));
  return TYPES_OF(types);
}

// Copies the blocks from `node` up to `stop`. `passed` holds the arguments of the first, and
// afterwards those of `stop`.
static bool copy_path(Graph *g, const Node *node, const Node *stop, Values *passed) {
  Builder *b = g->b;
  for (; node != stop; node = node->join) {
    Op end = block_terminator(node->block);
    if (++g->copies > MOST_COPIES) return op_error(end, "is too tangled to be written with scf.if");
    for (size_t i = 0; i < passed->len; i++)
      map_put(b->arena, &g->values, block_arg(node->block, (int)i).ptr, passed->at[i].ptr);
    FOR_OPS(op, node->block)
      if (!SAME(op, end)) copy_op(g, op);
    if (!is_cf_cond_br(end)) {
      *passed = copies_of(g, (Group){end, 0, op_operand_count(end)});
      continue;
    }
    build_like(b, end);
    Op branch =
        build_if(b, copy_of(g, cf_cond_br_condition(end)), types_taken(g, node->join), true);
    for (int side = 0; side < 2; side++) {
      Values given =
          copies_of(g, side ? cf_cond_br_falseDestOperands(end) : cf_cond_br_trueDestOperands(end));
      build_at_end(b, op_body(branch, side));
      if (!copy_path(g, node->next[side], node->join, &given)) return false;
      BUILD(b, SCF_YIELD, .operands = given);
    }
    build_after(b, branch);
    ValueVec results = {0};
    for (int i = 0; i < op_result_count(branch); i++)
      VEC_PUSH(b->arena, &results, op_result(branch, i));
    *passed = VALUES_OF(results);
  }
  return true;
}

static bool structure(Builder *b, Op func) {
  Graph g = {.b = b};
  Type signature = mlirTypeAttrGetValue(op_attr(func, "function_type"));
  TypeVec results = {0};
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(signature); i++)
    VEC_PUSH(b->arena, &results, mlirFunctionTypeGetResult(signature, i));
  g.results = TYPES_OF(results);
  const Node *entry = survey(&g, op_body(func, 0), 0);
  if (!entry) return false;

  build_before(b, func);
  Op copy = mlirRewriterBaseCloneWithoutRegions(b->rewriter, func);
  Block body = build_block(b, copy, 0, types_taken(&g, entry));
  ValueVec arguments = {0};
  for (int i = 0; i < block_arg_count(body); i++) {
    mlirBlockArgumentSetLocation(block_arg(body, i), value_loc(block_arg(entry->block, i)));
    VEC_PUSH(b->arena, &arguments, block_arg(body, i));
  }
  build_at_end(b, body);
  Values passed = VALUES_OF(arguments);
  bool ok = copy_path(&g, entry, &g.exit, &passed);
  if (ok) BUILD(b, FUNC_RETURN, .operands = passed);
  if (ok) {
    // Callers may hold the function, so only its body is replaced.
    mlirRegionTakeBody(mlirOperationGetRegion(func, 0), mlirOperationGetRegion(copy, 0));
  }
  erase_op(b, copy);
  return ok;
}

bool structure_branches(Pass *pass) {
  FOR_OPS(func, op_body(pass->module, 0)) {
    Block entry = is_func_func(func) ? op_body(func, 0) : (Block){0};
    if (entry.ptr && mlirBlockGetNextInRegion(entry).ptr && !structure(pass->builder, func))
      return false;
  }
  return true;
}
