// Instructions that compute each element of the destination's valid region on its own.
#include "tile/handlers.h"
#include "tile/remainder.h"

// These work on the bits of floats as well.
static bool takes_any_bits(const PtoStep *step) {
  return step->call->opcode == PTO_OP_TAND || step->call->opcode == PTO_OP_TOR;
}

static PtoView *destination(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  pto_step_in_space(step, 0, PTO_VEC);
  if (!pto_function_accepts(step->variant, dst->element) && !takes_any_bits(step))
    pto_step_refuse(step, dst->element);
  return dst;
}

static PtoView *source(PtoStep *step, int index, const PtoView *dst) {
  PtoView *view = pto_step_source(step, index, dst);
  PtoUsage use;
  if (step->traits & PTO_SPOILS_SRC0 && pto_step_use(step, &use) &&
      pto_use_spoils(&use, (PtoPart)index))
    step->accesses[step->access_count - 1].role = PTO_UPDATE;
  return view;
}

static void apply(PtoStep *step, const PtoView *dst, const PtoView *a, const PtoView *b) {
  bool shifts = step->variant == PTO_FN_SHL || step->variant == PTO_FN_SHR;
  PtoView counts;
  if (shifts && step->traits & PTO_ON_DEVICE && pto_bits(dst->element) == 64) { // six bits count
    PtoView mask = pto_view_strided(&(uint64_t){63}, dst->element, dst->rows, dst->cols, 0, 0);
    counts = pto_temporary(step->core, dst->element, dst->rows, dst->cols);
    pto_map(step->core, PTO_FN_AND, &counts, b, &mask);
    b = &counts;
  }
  if (step->traits & PTO_BY_QUOTIENT) pto_chip_remainder(step, dst, a, b);
  else pto_map(step->core, step->variant, dst, a, b);
}

void pto_run_elementwise(PtoStep *step) {
  bool unary = pto_function_is_unary(step->variant);
  PtoView *dst = destination(step), *a = source(step, 1, dst);
  PtoView *b = unary ? a : source(step, 2, dst);
  bool ignores_tmp = step->call->opcode == PTO_OP_TPRELU && !(step->traits & PTO_TMP_APART); // a5
  if (!ignores_tmp) pto_step_scratch(step, unary ? 2 : 3);
  if (!pto_step_begin(step)) return;
  if (takes_any_bits(step) && !pto_is_integer(dst->element)) {
    int bits = pto_bits(dst->element);
    dst->element = a->element = b->element = bits == 32 ? PTO_U32 : bits == 16 ? PTO_U16 : PTO_U8;
  }
  apply(step, dst, a, b);
}

void pto_run_with_scalar(PtoStep *step) {
  PtoView *dst = destination(step), *src = source(step, 1, dst);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step)) return;
  uint64_t bits = 0;
  PtoElement element = dst->element;
  PtoView scalar = pto_constant(&bits, element, step->call->scalar, dst->rows, dst->cols);
  bool first = step->call->options[0], real = !pto_is_integer(element);
  if (step->traits & PTO_INVERTS_IN_PLACE && real && !first && dst->data == src->data) {
    bits = pto_element_encode(element, 1 / (float)pto_element_decode(element, bits));
    pto_map(step->core, PTO_FN_MUL, dst, src, &scalar);
  } else if (step->traits & PTO_VIA_F32 && !real && step->variant == PTO_FN_SUB) {
    float negated = -(float)pto_bits_to_integer(element, bits);
    bits = pto_bits_from_real(element, negated, (PtoCast){0});
    pto_map(step->core, PTO_FN_ADD, dst, src, &scalar);
  } else {
    apply(step, dst, first ? &scalar : src, first ? src : &scalar);
  }
}

// Either source may be the one that is repeated, whose view is `small`.
static void with_repeated(PtoStep *step, const PtoView *dst, int repeated, const PtoView *small) {
  PtoView *full = pto_step_source(step, 3 - repeated, dst);
  pto_step_same_element(step, dst, small);
  pto_step_scratch(step, 3);
  PtoView *hidden = pto_step_hidden_scratch(step, 3, dst->element);
  if (!pto_step_begin(step) || pto_view_empty(dst)) return;
  if (hidden) {
    PtoView spread = pto_view_repeated(small, small->rows, hidden->cols);
    hidden->rows = pto_min(hidden->rows, small->rows);
    pto_copy(step->core, hidden, &spread, (PtoCast){0});
  }
  PtoView wide = pto_view_repeated(small, dst->rows, dst->cols);
  pto_map(step->core, step->variant, dst, repeated == 1 ? &wide : full,
          repeated == 1 ? full : &wide);
}

// Whether each row, which is 32 adjacent bytes at most, holds a single value.
static bool rows_are_uniform(const PtoView *view) {
  size_t size = (size_t)pto_bits(view->element) / 8;
  for (int64_t r = 0; r < view->rows; r++) {
    const char *row = pto_view_address(view, pto_view_offset(view, r, 0));
    if (memcmp(row, row + size, (size_t)(view->cols - 1) * size) != 0) return false;
  }
  return true;
}

// A row's operand is one value, or a block of 32 bytes that repeats along the row.
void pto_run_with_column(PtoStep *step) {
  PtoView *dst = destination(step);
  const PtoTile *a = pto_step_tile(step, 1), *b = pto_step_tile(step, 2);
  int repeated = a->valid_cols != dst->cols && b->valid_cols == dst->cols ? 1 : 2;
  const PtoTile *tile = repeated == 1 ? a : b;
  int64_t block = 256 / pto_bits(dst->element);
  bool blocks =
      !tile->type->col_major && !tile->type->box && block <= 32 && tile->valid_cols >= block;
  PtoView small = *pto_step_window(step, repeated, PTO_READ, 0, 0, dst->rows,
                                   pto_min(dst->cols, blocks ? block : 1));
  if (blocks && small.cols && !pto_core_failed(step->core) && rows_are_uniform(&small))
    small.cols = 1;
  with_repeated(step, dst, repeated, &small);
}

void pto_run_with_row(PtoStep *step) {
  PtoView *dst = destination(step);
  const PtoTile *a = pto_step_tile(step, 1), *b = pto_step_tile(step, 2);
  int repeated = a->valid_rows == 1 && dst->rows > 1 && b->valid_rows == dst->rows ? 1 : 2;
  with_repeated(step, dst, repeated,
                pto_step_window(step, repeated, PTO_READ, 0, 0, dst->rows > 0, dst->cols));
}

void pto_run_expand(PtoStep *step) {
  bool along_rows = step->variant == PTO_ALONG_ROWS;
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, along_rows ? dst->rows : dst->rows > 0,
                                 along_rows ? dst->cols > 0 : dst->cols);
  pto_step_same_element(step, dst, src);
  if (!pto_step_begin(step) || pto_view_empty(dst)) return;
  PtoView saved = pto_temporary_copy(step->core, src->element, src); // dst may cover src
  if (pto_view_empty(&saved)) return;
  PtoView wide = pto_view_repeated(&saved, dst->rows, dst->cols);
  pto_copy(step->core, dst, &wide, (PtoCast){0});
}

// A formula is a few functions, each of the result so far and one more term. It starts
// from the first source, and rounds after each function unless it narrows.
typedef enum { NONE, A, B, C, DST, SCALAR } Term;
typedef struct {
  struct {
    PtoFunction f;
    Term term; // a function of one number names any
  } then[3];
  bool narrows; // into another type, saturating
} Formula;

static const Formula formulas[PTO_OPCODE_COUNT] = {
    [PTO_OP_TADDC] = {{{PTO_FN_ADD, B}, {PTO_FN_ADD, C}}, false},
    [PTO_OP_TSUBC] = {{{PTO_FN_SUB, B}, {PTO_FN_ADD, C}}, false},
    [PTO_OP_TADDSC] = {{{PTO_FN_ADD, SCALAR}, {PTO_FN_ADD, B}}, false},
    [PTO_OP_TSUBSC] = {{{PTO_FN_SUB, SCALAR}, {PTO_FN_ADD, B}}, false},
    [PTO_OP_TAXPY] = {{{PTO_FN_MUL, SCALAR}, {PTO_FN_ADD, DST}}, false},
    [PTO_OP_TMULADDDST] = {{{PTO_FN_MUL, B}, {PTO_FN_ADD, DST}}, false},
    [PTO_OP_TFUSEDMULADD] = {{{PTO_FN_MUL, DST}, {PTO_FN_ADD, B}}, false},
    [PTO_OP_TFUSEDMULADDRELU] = {{{PTO_FN_MUL, DST}, {PTO_FN_ADD, B}, {PTO_FN_RELU, A}}, false},
    [PTO_OP_TSUBRELU] = {{{PTO_FN_SUB, B}, {PTO_FN_RELU, A}}, false},
    [PTO_OP_TADDRELUCONV] = {{{PTO_FN_ADD, B}, {PTO_FN_RELU, A}}, true},
    [PTO_OP_TSUBRELUCONV] = {{{PTO_FN_SUB, B}, {PTO_FN_RELU, A}}, true},
    [PTO_OP_TADDDEQRELU] = {{{PTO_FN_ADD, B}, {PTO_FN_MUL, SCALAR}, {PTO_FN_RELU, A}}, true},
};

static bool uses(const Formula *formula, Term term) {
  return formula->then[0].term == term || formula->then[1].term == term;
}

void pto_run_formula(PtoStep *step) {
  const Formula *formula = &formulas[step->call->opcode];
  PtoView *dst = pto_step_valid(step, 0, uses(formula, DST) ? PTO_UPDATE : PTO_WRITE);
  PtoView *terms[] = {[A] = pto_step_window(step, A, PTO_READ, 0, 0, dst->rows, dst->cols),
                      [DST] = dst,
                      [SCALAR] = NULL};
  if (uses(formula, B)) terms[B] = pto_step_source(step, B, terms[A]);
  if (uses(formula, C)) terms[C] = pto_step_source(step, C, terms[A]);
  else pto_step_scratch(step, C);
  if (!formula->narrows && step->call->opcode != PTO_OP_TAXPY)
    pto_step_same_element(step, dst, terms[A]);
  if (!pto_step_begin(step)) return;

  uint64_t bits = 0;
  PtoView scalar = pto_constant(&bits, formula->narrows ? PTO_F32 : terms[A]->element,
                                step->call->scalar, dst->rows, dst->cols);
  terms[SCALAR] = &scalar;
  PtoView result = *terms[A];
  for (int i = 0; i < 3 && formula->then[i].term; i++) {
    PtoFunction f = formula->then[i].f;
    PtoView a = result, *b = pto_function_is_unary(f) ? &a : terms[formula->then[i].term];
    PtoElement element = formula->narrows ? pto_working_element(b->element) : dst->element;
    result = pto_temporary(step->core, element, dst->rows, dst->cols);
    pto_map(step->core, f, &result, &a, b);
  }
  pto_copy(step->core, dst, &result, (PtoCast){.saturate = formula->narrows});
}

// Whether a kernel can write dst as rows while it reads a source, element for element.
static bool may_write_over(const PtoView *dst, const PtoView *src) {
  return pto_view_is_rows(dst, dst->element) &&
         (!pto_views_overlap(dst, src) || (pto_view_is_rows(src, dst->element) &&
                                           pto_view_rows(src).data == pto_view_rows(dst).data &&
                                           src->down.stride[0] == dst->down.stride[0]));
}

static void round_to_integral(PtoCore *core, const PtoView *dst, const PtoView *src,
                              PtoRound mode) {
  if (pto_view_empty(dst)) return;
  bool direct = dst->element == PTO_F32 && may_write_over(dst, src);
  PtoView copy = direct ? *dst : pto_temporary(core, PTO_F32, src->rows, src->cols);
  PtoRows to = pto_view_rows(&copy), from = pto_source_rows(core, src, PTO_F32);
  if (pto_core_failed(core)) return;
  core->kernels->round(&to, &from, copy.rows, copy.cols, mode);
  if (!direct) pto_copy(core, dst, &copy, (PtoCast){0});
}

// The valid columns of an operand, which is from now on seen as values rather than bytes.
static int64_t unpack(PtoStep *step, int index) {
  const PtoTile *tile = pto_step_tile(step, index);
  if (tile->type->nibbles) pto_step_recast_rows(step, index, PTO_I4);
  return tile->type->nibbles ? 2 * tile->valid_cols : tile->valid_cols;
}

static PtoElement plain_bits(PtoElement element) {
  int bits = pto_bits(element);
  return bits < 8 ? PTO_I4 : pto_integer_type(bits, PTO_KIND_UNSIGNED);
}

// What the chip makes of the modes that were asked for.
static PtoCast cast_of(const PtoStep *step, PtoElement to, PtoElement from) {
  PtoSaturate saturate = (PtoSaturate)step->call->options[1];
  bool usually = pto_saturates_by_default(to, from), whole = pto_is_integer(to);
  PtoCast cast = {(PtoRound)step->call->options[0],
                  saturate == PTO_SATURATE_DEFAULT ? usually : saturate == PTO_SATURATE_ON};
  if (to == from && !cast.round && step->traits & PTO_ON_DEVICE) cast.round = PTO_ROUND_EVEN;
  if (!(step->traits & PTO_FEW_MODES)) return cast;
  if (!whole || (usually && !step->operands[2])) cast.saturate = usually;
  bool is_absent = cast.round == PTO_ROUND_ODD ? to != PTO_F16 || from != PTO_F32 : !cast.round;
  if (is_absent || (to == PTO_F16 && from == PTO_I32))
    cast.round = whole && to != PTO_I4 ? PTO_ROUND_TRUNC : PTO_ROUND_EVEN;
  return cast;
}

void pto_run_convert(PtoStep *step) {
  const PtoTile *to = pto_step_tile(step, 0), *from = pto_step_tile(step, 1);
  int64_t rows = pto_min(to->valid_rows, from->valid_rows);
  int64_t cols = pto_min(unpack(step, 0), unpack(step, 1));
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, rows, cols);
  PtoView *src = pto_step_window(step, 1, PTO_READ, 0, 0, rows, cols);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step)) return;
  if (step->variant)
    dst->element = plain_bits(dst->element), src->element = plain_bits(src->element);
  PtoCast cast = cast_of(step, dst->element, src->element);
  if (dst->element == src->element && !pto_is_integer(dst->element) &&
      cast.round != PTO_ROUND_DEFAULT)
    round_to_integral(step->core, dst, src, cast.round);
  else pto_move(step->core, dst, src, cast);
}

// One bit for each element of `like`, in whole elements of the mask's own type.
static PtoView *mask_of(PtoStep *step, int index, int role, const PtoView *like) {
  int bits = pto_bits(pto_step_tile(step, index)->type->element);
  pto_step_recast_rows(step, index, PTO_U8);
  return pto_step_window(step, index, role, 0, 0, like->rows,
                         pto_round_up(like->cols, pto_max(bits, 8)) / 8);
}

void pto_run_compare(PtoStep *step) {
  PtoView *a = pto_step_valid(step, 1, PTO_READ), *mask = mask_of(step, 0, PTO_WRITE, a), b;
  uint64_t bits = 0;
  bool any = !pto_view_empty(a);
  if (!step->operands[2]) b = pto_constant(&bits, a->element, step->call->scalar, a->rows, a->cols);
  else if (step->variant) b = *pto_step_window(step, 2, PTO_READ, 0, 0, any, any);
  else b = *pto_step_source(step, 2, a);
  pto_step_same_element(step, a, &b);
  if (!pto_step_begin(step) || !any) return;

  PtoCore *core = step->core;
  b = pto_view_repeated(&b, a->rows, a->cols);
  PtoElement element = pto_wrapping_element(a->element);
  PtoRows x = pto_source_rows(core, a, element), y = pto_source_rows(core, &b, element);
  PtoView result = pto_temporary(core, PTO_U8, mask->rows, mask->cols); // the mask may cover a
  if (pto_core_failed(core)) return;
  pto_fill(core, &result, 0);
  PtoRows out = pto_view_rows(&result);
  core->kernels->compare((PtoComparison)step->call->options[0], &out, &x, &y, a->rows, a->cols);
  pto_copy(core, mask, &result, (PtoCast){0});
}

void pto_run_select(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE), *mask = mask_of(step, 1, PTO_READ, dst);
  PtoView *a = pto_step_source(step, 2, dst);
  uint64_t bits = 0;
  PtoView b = step->variant
                  ? pto_constant(&bits, dst->element, step->call->scalar, dst->rows, dst->cols)
                  : *pto_step_source(step, 3, dst);
  pto_step_scratch(step, 4);
  if (pto_bits(dst->element) < 8) pto_step_refuse(step, dst->element);
  if (!pto_step_begin(step) || pto_view_empty(dst)) return;

  PtoCore *core = step->core;
  bool direct = may_write_over(dst, a) && may_write_over(dst, &b) && !pto_views_overlap(dst, mask);
  PtoView result = direct ? *dst : pto_temporary(core, dst->element, dst->rows, dst->cols);
  PtoRows x = pto_source_rows(core, a, dst->element), y = pto_source_rows(core, &b, dst->element);
  if (pto_core_failed(core)) return;
  PtoRows out = pto_view_rows(&result), choice = pto_view_rows(mask);
  core->kernels->select(&out, &choice, &x, &y, dst->rows, dst->cols);
  if (!direct) pto_copy(core, dst, &result, (PtoCast){0});
}
