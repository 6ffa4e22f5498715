// A softmax between two matmuls becomes loops over blocks of its rows and columns, which keep a
// running maximum, sum and product. The scores are never stored whole, and blocks that a causal
// mask hides are skipped.
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/passes.h"
#include "passes/tensor/diagonals.h"
#include <float.h>
#include <math.h>

enum {
  ROW_UNIT = 16,
  NARROW_ROWS = 32,     // see `narrow_tile`
  ROWS_OVERHEAD = 32,   // what a block of rows costs besides its rows, in rows
  UNKNOWN_SIZE = 4096,  // of a dynamic axis
  MOST_TUNED = 1 << 24, // scores that stay whole for the sake of a program's merge settings
};

// result = cast(matmul(cast(exp(scores - top) / total), values)), or with the division last.
typedef struct {
  Value scores, top, shifted, weights, total, result;
  Op product, division;
  Chain chain; // of the scores, and from the weights to the result
} Attention;

// ---- Recognising it ----

static bool is_plain_cast(Op op) {
  return is_tensor_cast(op) && !op_has_attr(op, "mode") && !tensor_cast_saturate(op) &&
         element_in(element_of(op_result(op, 0)), ELEMENTS_FLOATS);
}

static void include(Arena *arena, Attention *a, Op op) {
  map_put(arena, &a->chain.ops, op.ptr, op.ptr);
}

static Value after_casts(Arena *arena, Attention *a, Value tensor) {
  for (Op cast; is_plain_cast(cast = only_reader(tensor)) &&
                SAME(op_block(cast), op_block(value_def(tensor)));
       tensor = op_result(cast, 0))
    include(arena, a, cast);
  return tensor;
}

static bool reduces_rows(Op op, Value source) {
  return SAME(source_of(op), source) && axis_of(op) == last_axis(source) &&
         count_readers(op_result(op, 0)) == 1;
}

static bool match_softmax(Attention *a, Op sum) {
  a->total = op_result(sum, 0), a->weights = source_of(sum);
  Op exp = value_def(a->weights), sub = is_tensor_exp(exp) ? value_def(source_of(exp)) : (Op){0};
  if (!is_tensor_sub(sub) || dtype_id(a->weights) != PTO_F32) return false;
  a->shifted = source_of(exp), a->scores = tensor_binary_lhs(sub), a->top = tensor_binary_rhs(sub);
  a->division = only_reader(a->total);
  return is_tensor_amax(value_def(a->top)) && reduces_rows(value_def(a->top), a->scores) &&
         reduces_rows(sum, a->weights) && count_readers(a->scores) == 2 &&
         count_readers(a->shifted) == 1 && count_readers(a->weights) == 2 &&
         is_tensor_div(a->division) && SAME(tensor_binary_rhs(a->division), a->total);
}

static bool match_attention(Arena *arena, Attention *a, Op sum) {
  if (!match_softmax(a, sum)) return false;
  bool divides_first = SAME(tensor_binary_lhs(a->division), a->weights);
  Value left = divides_first ? op_result(a->division, 0) : a->weights;
  FOR_USES(use, a->weights)
    if (!divides_first && is_plain_cast(use_owner(use)))
      include(arena, a, use_owner(use)), left = op_result(use_owner(use), 0);
  left = after_casts(arena, a, left);
  FOR_USES(use, left)
    if (is_tensor_matmul(use_owner(use))) a->product = use_owner(use);
  if (!a->product.ptr || tensor_matmul_a_trans(a->product) || op_operand_count(a->product) > 2 ||
      SAME(tensor_matmul_rhs(a->product), left) ||
      count_readers(left) != 1 + SAME(left, a->weights))
    return false;
  Value mixed = op_result(a->product, 0);
  if (!divides_first && (!SAME(only_reader(mixed), a->division) || dtype_id(mixed) != PTO_F32))
    return false;
  a->result = after_casts(arena, a, divides_first ? mixed : op_result(a->division, 0));
  chain_back_from(arena, &a->chain, a->scores);
  Shape scores = value_shape(a->scores), result = value_shape(a->result);
  bool alike = SAME(op_block(value_def(a->result)), op_block(value_owner(a->scores)));
  for (int d = 0; d < scores.rank - 1; d++) alike &= scores.dims[d] != 1 || result.dims[d] == 1;
  return alike && a->chain.matmuls.len;
}

// ---- Sizes ----

static int64_t likely(int64_t size) { return size == DYNAMIC ? UNKNOWN_SIZE : size; }

// The rows that leave the busiest core the least to do.
// A block is taller than usual only so that a core has just one. Under a causal mask, that would
// waste more on the diagonal, and be shared less evenly.
static int64_t choose_rows(const Target *target, int64_t batch, int64_t rows, bool is_causal) {
  int64_t best = target->attention_block[ROWS], least = INT64_MAX;
  for (int64_t step = is_causal ? best : best * 3 / 2; target->staged && step >= ROW_UNIT;
       step -= ROW_UNIT) {
    int64_t rounds = ceil_div(batch * ceil_div(rows, step), chip_of(target)->clusters);
    if (rounds > 1 && step > target->attention_block[ROWS]) continue;
    if (rounds * (step + ROWS_OVERHEAD) < least)
      least = rounds * (step + ROWS_OVERHEAD), best = step;
  }
  return best;
}

// Where a core has several blocks of rows, those overlap in its pipeline if they have no loops.
static int64_t choose_columns(const Target *target, int64_t blocks, int64_t cols) {
  int64_t step = target->attention_block[COLS];
  return target->staged && blocks > 2L * chip_of(target)->clusters && cols <= 2 * step ? cols
                                                                                       : step;
}

// With few blocks of rows, it is better to share each matmul's columns among the cores.
static Value is_worth_it(Parts p, const Target *target, const Attention *a, int64_t rows) {
  Builder *b = p.b;
  int row = last_axis(a->result) - 1;
  Value blocks = index_ceil_div(b, part_size(p, a->result, row), index_const(b, rows));
  for (int d = 0; d < row; d++) blocks = index_mul(b, blocks, part_size(p, a->result, d));
  if (!target->staged) return index_is_at_least(b, part_size(p, a->result, row), ROW_UNIT);
  return index_either(b, index_is_at_least(b, blocks, chip_of(target)->clusters / 2),
                      index_is_le(b, part_size(p, a->scores, row + 1),
                                  index_const(b, target->attention_block[COLS])));
}

// ---- The loops ----

enum { TOP, TOTAL, MIXED, STATE };

typedef struct {
  Parts p;
  const Attention *a;
  Box rows; // of the result
  int64_t step;
  bool staged;
  Diagonal diagonal;
  Value state[STATE]; // null before the first block
} Online;

static Value unmasked(Blocker *blocker, Op op) { return chosen_beside(blocker->data, true, op); }

// The product of a block's weights and its values, in f32.
static Value mix(const Online *o, Blocker *blocker, Value weights) {
  const Attention *a = o->a;
  Arena *arena = o->p.b->arena;
  map_put(arena, &blocker->made, a->weights.ptr, weights.ptr);
  map_put(arena, &blocker->made, op_result(a->division, 0).ptr, weights.ptr);
  Box box = o->rows;
  int col = box.rank - 1, depth = matmul_axes(a->product).rhs_k;
  Value values = tensor_matmul_rhs(a->product), first = blocker->box.offsets[col];
  box.sizes[col - 1] = 0;
  if (blocker->box.sizes[col]) { // fewer values may be valid than scores
    Value stop = index_min(o->p.b, part_extent(o->p, values, depth),
                           index_add(o->p.b, first, blocker->box.extents[col]));
    box_step(o->p.b, &box, depth, first, blocker->box.sizes[col], index_max(o->p.b, stop, first));
  }
  Value left = block_of(blocker, tensor_matmul_lhs(a->product));
  Value right = slice_block(o->p, box, values);
  Value mixed = repeat_on(&(Blocker){o->p, .box = o->rows}, a->product, VALUES(left, right));
  Shape shape = value_shape(mixed);
  shape.elem = element_of(weights);
  mlirValueSetType(mixed, tensor_type(shape));
  return mixed;
}

// Where a block raises a row's maximum, the sums so far fade. The maximum is finite, so that a
// block without a visible score gives no NaN.
static void add_block(Online *o, Box box, bool masked) {
  const Attention *a = o->a;
  Parts p = o->p;
  Blocker blocker = {p, &a->chain, box, .stands_for = masked ? NULL : unmasked, &o->diagonal};
  Value scores = block_of(&blocker, a->scores), old = o->state[TOP];
  Value top = repeat_on(&blocker, value_def(a->top), VALUES(scores));
  top = part_math(p, "maximum", VALUES(top, old.ptr ? old : part_real(p, -FLT_MAX)));
  Value weights = repeat_on(&blocker, value_def(a->shifted), VALUES(scores, top));
  weights = repeat_on(&blocker, value_def(a->weights), VALUES(weights));
  Value fade = old.ptr ? EVAL(p, "exp(old - top)", old, top) : old;
  for (int i = TOTAL; i <= MIXED; i++) {
    Value before = o->state[i];
    Value more = i == MIXED ? mix(o, &blocker, weights)
                            : repeat_on(&blocker, value_def(a->total), VALUES(weights));
    o->state[i] = old.ptr ? EVAL(p, "before * fade + more", before, fade, more) : more;
  }
  o->state[TOP] = top;
}

static Box with_columns(const Online *o, Value first, int64_t size, Value stop) {
  Box box = o->rows;
  box_step(o->p.b, &box, box.rank - 1, first, size, stop);
  return box;
}

static void start_state(Online *o) {
  for (int i = 0; i < STATE; i++) {
    Value like = i == MIXED ? o->a->result : o->a->top;
    Shape shape = block_shape(o->rows, like);
    shape.elem = element_of(o->a->top);
    o->state[i] = part_full(o->p, part_real(o->p, i == TOP ? -FLT_MAX : 0), shape,
                            block_extents(o->p, o->rows, like));
  }
}

// Those before `stop`, which need no mask; or if that is null, all.
static void add_columns(Online *o, Value stop) {
  static const char *const names[] = {"top", "total", "mixed"};
  Builder *b = o->p.b;
  int col = o->rows.rank - 1;
  Value zero = index_const(b, 0);
  int64_t bound = value_shape(o->a->scores).dims[col];
  if (bound != DYNAMIC && bound <= o->step)
    return add_block(o, stop.ptr ? with_columns(o, zero, bound, stop) : o->rows, !stop.ptr);
  if (!o->state[TOP].ptr) start_state(o);
  Value end = stop.ptr ? stop : part_extent(o->p, o->a->scores, col);
  Op loop = build_added_loop(b, zero, end, o->step, values_at(o->state, STATE));
  value_set_name(for_index(loop), "col");
  for (int i = 0; i < STATE; i++) value_set_name(o->state[i] = for_carried(loop, i), names[i]);
  add_block(o, with_columns(o, for_index(loop), o->step, end), !stop.ptr);
  build_yield(b, values_at(o->state, STATE));
  for (int i = 0; i < STATE; i++) o->state[i] = op_result(loop, i);
}

// For work on few columns, which would otherwise get the few rows of the wider work's tiles.
static Attr narrow_tile(const Online *o, int64_t cols) {
  int64_t tile[PTO_MAX_RANK] = {1, 1, 1, 1, 1};
  int row = o->rows.rank - 2;
  int64_t half = vector_half(block_shape(o->rows, o->a->result).dims[row]);
  tile[row] = half > NARROW_ROWS ? half / 2 : half, tile[row + 1] = cols;
  return o->staged && half > 0 ? attr_ints(o->p.b, tile, o->rows.rank) : o->p.tile;
}

// Only the square on the diagonal needs its mask, and what follows that has no weight.
static void add_visible_columns(Online *o, Value cols) {
  Builder *b = o->p.b;
  int row = o->rows.rank - 2;
  Value edge = index_add(b, o->rows.offsets[row], o->diagonal.offset);
  Value clear = index_max(b, index_min(b, edge, cols), index_const(b, 0));
  int64_t side = o->rows.sizes[row];
  Attr given = o->p.tile;
  o->p.tile = narrow_tile(o, side);
  add_block(o, with_columns(o, clear, side, cols), true);
  o->p.tile = given;
  add_columns(o, clear);
}

static Value attend(Online *o) {
  Parts p = o->p;
  Builder *b = p.b;
  const Attention *a = o->a;
  int col = last_axis(a->scores);
  Value cols = part_extent(p, a->scores, col);
  o->diagonal = find_diagonal(b, &a->chain, a->scores);
  if (o->rows.sizes[col - 1] && vanishes_above(&o->diagonal, a->scores))
    add_visible_columns(o, cols);
  else add_columns(o, (Value){0});
  Value mixed = o->state[MIXED], total = o->state[TOTAL];
  if (SAME(tensor_binary_lhs(a->division), a->weights)) { // a product over no columns is 0
    Value none = BUILD_VALUE(
        b, ARITH_SELECT, element_of(total),
        .operands = VALUES(index_is_at_least(b, cols, 1), part_real(p, 0), part_real(p, 1)));
    total = part_math((Parts){b, p.whole, narrow_tile(o, 1)}, "add", VALUES(total, none));
  }
  return part_cast(p, EVAL(p, "mixed / total", mixed, total), dtype_id(a->result));
}

// A division takes four times as long, and the weights are already rounded differently.
static void multiply_by_reciprocal(Builder *b, Op op) {
  Op divisor = is_tensor_div(op) ? value_def(tensor_binary_rhs(op)) : (Op){0};
  if (!is_arith_constant(divisor) || dtype_id(op_result(op, 0)) != PTO_F32) return;
  double factor = 1 / mlirFloatAttrGetValueDouble(arith_constant_value(divisor));
  if (!isnormal((float)factor)) return;
  build_before(b, op);
  Parts p = {b, op, op_attr(op, "tile")};
  parts_finish(p, part_math(p, "mul", VALUES(tensor_binary_lhs(op), part_real(p, factor))));
}

static void rewrite_attention(Builder *b, const Target *target, Attention *a) {
  Shape shape = value_shape(a->result), scores = value_shape(a->scores);
  int row = shape.rank - 2;
  int64_t sizes[PTO_MAX_RANK] = {0}, batch = 1;
  for (int d = 0; d < row; d++) sizes[d] = 1, batch *= shape.dims[d] == DYNAMIC ? 1 : shape.dims[d];
  build_after(b, value_def(a->result));
  bool is_causal = find_diagonal(b, &a->chain, a->scores).choice.ptr;
  sizes[row] = shape_is_static(shape) ? choose_rows(target, batch, shape.dims[row], is_causal)
                                      : target->attention_block[ROWS];
  bool small = shape_is_static(scores) && shape_elements(scores) <= MOST_TUNED;
  if (shape.dims[row + 1] == DYNAMIC || (small && is_tuned_apart(a->product))) return;
  Value worth = is_worth_it((Parts){b, .whole = a->product}, target, a, sizes[row]);
  if (value_is(worth, false)) return;
  BlockLoops loops = open_blocks(b, a->result, sizes, worth);
  int64_t blocks = batch * ceil_div(likely(shape.dims[row]), sizes[row]);
  int64_t step = choose_columns(target, blocks, likely(scores.dims[row + 1]));
  Value block = attend(&(Online){loops.p, a, loops.box, .step = step, target->staged});
  Op whole[] = {value_def(a->top),   value_def(a->shifted), value_def(a->weights),
                value_def(a->total), a->division,           a->product};
  for (size_t i = 0; i < COUNT(whole); i++) include(b->arena, a, whole[i]);
  Op outer = op_ancestor_in(value_def(block), op_block(value_def(a->result)));
  close_blocks(&loops, block, &a->chain);
  OpVec divisions = ops_named(b->arena, outer, TENSOR_DIV);
  FOR_EACH(division, divisions) multiply_by_reciprocal(b, *division);
}

bool online_softmax(Pass *pass) {
  Builder *b = pass->builder;
  OpVec sums = ops_named(b->arena, pass->module, TENSOR_SUM);
  FOR_EACH(sum, sums) {
    Attention a = {0};
    if (match_attention(b->arena, &a, *sum)) rewrite_attention(b, pass->target, &a);
  }
  return true;
}
