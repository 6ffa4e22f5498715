// Instructions whose data say which elements move. An index outside its table is a fault.
#include "tile/handlers.h"

#include <inttypes.h>

static bool in_range(PtoStep *step, int64_t index, int64_t limit) {
  return (index >= 0 && index < limit) ||
         pto_step_fault(step, "index %" PRId64 " is outside 0 to %" PRId64, index, limit - 1);
}

static PtoView *indices_like(PtoStep *step, int index, int64_t rows, int64_t cols) {
  PtoView *indices = pto_step_window(step, index, PTO_READ, 0, 0, rows, cols);
  pto_step_integers(step, indices);
  return indices;
}

// The storage of a tile up to the end of its valid region, which indices count along.
static PtoView *table_of(PtoStep *step, int index) {
  const PtoTile *tile = pto_step_tile(step, index);
  return pto_step_flat(step, index, PTO_READ | PTO_SOME,
                       tile->valid_rows && tile->valid_cols ? PTO_WHOLE : 0);
}

static void check_sizes(PtoStep *step, const PtoView *dst, PtoView *src) {
  if (pto_bits(dst->element) == pto_bits(src->element)) src->element = dst->element;
  pto_step_same_element(step, dst, src);
}

__attribute__((always_inline)) static inline void pick(size_t size, char *to, const char *table,
                                                       const int64_t *places, int64_t count) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * size, table + places[i] * size, size);
}

void pto_run_gather(PtoStep *step) {
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE), *table = table_of(step, 1);
  PtoView *indices = indices_like(step, 2, dst->rows, dst->cols);
  pto_step_scratch(step, 3);
  check_sizes(step, dst, table);
  if (!pto_step_begin(step)) return;
  PtoView wide = pto_temporary_copy(step->core, PTO_I64, indices);
  PtoView result = pto_temporary(step->core, dst->element, wide.rows, wide.cols);
  const int64_t *places = (const int64_t *)wide.data, count = result.rows * result.cols;
  const int64_t limit = table->cols;
  for (int64_t i = 0; i < count; i++)
    if ((uint64_t)places[i] >= (uint64_t)limit) return (void)in_range(step, places[i], limit);
  switch (pto_bits(dst->element)) { // a constant width makes each a plain loop
  case 32: pick(4, result.data, table->data, places, count); break;
  case 16: pick(2, result.data, table->data, places, count); break;
  default:
    for (int64_t i = 0; i < count; i++)
      pto_bits_store(dst->element, result.data, i,
                     pto_bits_load(dst->element, table->data, places[i]));
  }
  pto_copy(step->core, dst, &result, (PtoCast){0});
}

// The part of a view that a MaskPattern picks along the rows or, on axis 1, down the columns.
static PtoView picked(const PtoView *view, const int64_t options[2]) {
  static const int first[] = {0, 0, 1, 0, 1, 2, 3, 0}, period[] = {1, 2, 2, 4, 4, 4, 4, 1};
  PtoView turned = options[1] ? pto_view_transposed(view) : *view;
  turned = pto_view_every(&turned, first[options[0]], period[options[0]]);
  return options[1] ? pto_view_transposed(&turned) : turned;
}

// The results are packed, unless they are whole rows or the destination's valid rows are as long.
void pto_run_gather_pattern(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 0);
  pto_step_unboxed(step, 1);
  PtoView src = picked(pto_step_valid(step, 1, PTO_READ), step->call->options);
  int64_t capacity = (int64_t)tile->type->rows * tile->type->cols;
  bool as_rows =
      step->call->options[1] ? tile->valid_cols >= src.cols : tile->valid_cols == src.cols;
  if (!as_rows || tile->type->rows < src.rows) {
    if (src.rows == 1) src.cols = pto_min(src.cols, capacity);
    pto_step_recast(step, 0, tile->type->element, src.rows, src.cols);
  }
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, src.rows, src.cols);
  check_sizes(step, dst, &src);
  if (pto_step_begin(step)) pto_move(step->core, dst, &src, (PtoCast){0});
}

// Lists the positions, counted through the valid region from option 2, of each row's elements that
// compare as option 1 says with that row's limit, or with the scalar if there are no limits.
// A chip counts positions as it reads them: by whole rows, or by registers of 64.
static int64_t positions_a_row(const PtoStep *step, int64_t cols) {
  const PtoTileType *type = ((const PtoTile *)step->operands[1])->type;
  if (!step->traits) return cols;
  return pto_chips[type->chip].has_registers ? pto_round_up(cols, 64) : type->cols;
}

void pto_run_gather_matches(PtoStep *step) {
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE | PTO_SOME, 0, 0, src->rows,
                                 pto_step_tile(step, 0)->valid_cols);
  uint64_t bits = 0;
  PtoView limits = step->operands[2]
                       ? *pto_step_flat(step, 2, PTO_READ, src->rows)
                       : pto_constant(&bits, src->element, step->call->scalar, 1, src->rows);
  PtoView *counts = pto_step_flat(step, 4, PTO_WRITE, src->rows);
  pto_step_scratch(step, 3);
  pto_step_spill(step, 5);
  pto_step_integers(step, dst);
  if (!pto_step_begin(step) || pto_view_empty(src)) return;
  const int64_t *options = step->call->options;
  int64_t pitch = positions_a_row(step, src->cols);
  // In registers, words are rounded to integers and compared without their signs.
  bool as_words = step->traits && pto_bits(src->element) == 32 &&
                  pto_chips[pto_step_tile(step, 1)->type->chip].has_registers;
  PtoElement compared = as_words ? PTO_U32 : src->element;
  for (int64_t r = 0; r < src->rows; r++) {
    uint64_t limit =
        pto_bits_convert(compared, limits.element, pto_view_get(&limits, 0, r), (PtoCast){0});
    int64_t count = 0;
    for (int64_t c = 0; c < src->cols; c++) {
      uint64_t value = pto_view_get(src, r, c);
      if (as_words && src->element == PTO_F32)
        value = pto_bits_convert(PTO_I32, PTO_F32, value, (PtoCast){.round = PTO_ROUND_EVEN});
      if (!pto_compare((PtoComparison)options[1], compared, value, limit)) continue;
      if (count < dst->cols) pto_view_set(dst, r, count, (uint64_t)(options[2] + r * pitch + c));
      count++;
    }
    pto_view_set(counts, 0, r, (uint64_t)count);
  }
}

// Each offset brings 32 bytes.
void pto_run_gather_blocks(PtoStep *step) {
  const PtoTile *tile = pto_step_tile(step, 0);
  const PtoTileType *source = pto_step_tile(step, 1)->type;
  int64_t bytes = tile->valid_cols * pto_bits(tile->type->element) / 8;
  pto_step_recast_rows(step, 0, PTO_U8);
  pto_step_recast(step, 1, PTO_U8, 1,
                  (int64_t)source->rows * source->cols * pto_bits(source->element) / 8);
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, tile->valid_rows, bytes),
          *table = table_of(step, 1);
  PtoView *offsets = indices_like(step, 2, dst->rows, pto_round_up(bytes, 32) / 32);
  if (!pto_step_begin(step)) return;
  for (int64_t r = 0; r < dst->rows; r++) {
    for (int64_t c = 0; c < bytes; c += 32) {
      int64_t offset = pto_view_integer(offsets, r, c / 32), size = pto_min(32, bytes - c);
      if (!in_range(step, offset, table->cols - size + 1)) return;
      memmove(dst->data + pto_view_offset(dst, r, c), table->data + offset, (size_t)size);
    }
  }
}

// All of the destination is cleared first. Of elements with one index, the last stays.
void pto_run_scatter(PtoStep *step) {
  const PtoTileType *type = pto_step_tile(step, 0)->type;
  PtoView *dst = pto_step_window(step, 0, PTO_WRITE, 0, 0, type->rows, type->cols), *indices = NULL;
  PtoView *src, places = *dst;
  pto_step_unboxed(step, 0);
  if (step->operands[2]) {
    indices = pto_step_valid(step, 2, PTO_READ);
    pto_step_integers(step, indices);
    src = pto_step_window(step, 1, PTO_READ, 0, 0, indices->rows, indices->cols);
  } else {
    src = pto_step_valid(step, 1, PTO_READ);
    places = picked(dst, step->call->options);
    if (src->rows > places.rows || src->cols > places.cols)
      pto_step_fault(step,
                     "the pattern leaves %" PRId64 "x%" PRId64 " places for %" PRId64 "x%" PRId64
                     " elements",
                     places.rows, places.cols, src->rows, src->cols);
    places.rows = src->rows, places.cols = src->cols;
  }
  pto_step_same_element(step, dst, src);
  if (!pto_step_begin(step) || pto_view_empty(src)) return;
  PtoView values = pto_temporary_copy(step->core, src->element, src);
  PtoView wide = indices ? pto_temporary_copy(step->core, PTO_I64, indices) : values;
  if (pto_core_failed(step->core)) return;
  pto_fill(step->core, dst, 0);
  if (!indices) return pto_copy(step->core, &places, &values, (PtoCast){0});
  for (int64_t i = 0; i < values.rows * values.cols; i++) {
    int64_t index = ((const int64_t *)wide.data)[i];
    if (!in_range(step, index, dst->rows * dst->cols)) return;
    pto_bits_store(dst->element, dst->data, index, pto_bits_load(dst->element, values.data, i));
  }
}

// Global tables

typedef enum { FAULT, CLAMP, WRAP, SKIP } Outside;

// A tile, a table, and an index for each row or each element of the tile.
typedef struct {
  PtoView *tile, *table, indices;
  bool by_rows;
} Lookup;

static Lookup lookup_plan(PtoStep *step, int tile_role, int table_role) {
  Lookup lookup = {.tile = pto_step_valid(step, 0, tile_role)};
  lookup.table = pto_step_global(step, 1, table_role | PTO_SOME, INT64_MAX, INT64_MAX);
  lookup.indices = step->operands[2] ? *pto_step_valid(step, 2, PTO_READ)
                                     : *pto_step_global(step, 3, PTO_READ, INT64_MAX, INT64_MAX);
  const PtoView *tile = lookup.tile;
  PtoView *indices = &lookup.indices;
  int64_t unit = step->call->options[0];
  lookup.by_rows = unit < 0 ? indices->rows < tile->rows || indices->cols < tile->cols : unit == 0;
  if (lookup.by_rows && indices->rows == 1) *indices = pto_view_transposed(indices);
  int64_t cols = lookup.by_rows ? tile->cols > 0 : tile->cols;
  if (!pto_view_empty(tile) && (indices->rows < tile->rows || indices->cols < cols))
    pto_step_fault(step, "needs %" PRId64 "x%" PRId64 " indices, but has %" PRId64 "x%" PRId64,
                   tile->rows, cols, indices->rows, indices->cols);
  if (lookup.by_rows && tile->rows && lookup.table->cols < tile->cols)
    pto_step_fault(step, "the tile's rows have %" PRId64 " elements, but the table's have %" PRId64,
                   tile->cols, lookup.table->cols);
  indices->rows = tile->rows, indices->cols = cols;
  pto_step_integers(step, indices);
  check_sizes(step, tile, lookup.table);
  return lookup;
}

// Finds what index (r, c) pairs up. False if nothing of the table is meant.
static bool lookup_find(PtoStep *step, const Lookup *lookup, Outside outside, int64_t r, int64_t c,
                        PtoView *out_tile, PtoView *out_table) {
  const PtoView *table = lookup->table;
  int64_t limit = lookup->by_rows ? table->rows : table->rows * table->cols;
  int64_t width = lookup->by_rows ? lookup->tile->cols : 1,
          index = pto_view_integer(&lookup->indices, r, c);
  *out_tile = pto_view_window(lookup->tile, r, c, 1, width);
  if (index < 0 || index >= limit) {
    if (outside == SKIP) return false;
    if (outside == FAULT || limit == 0) return in_range(step, index, limit);
    index =
        outside == CLAMP ? limit - 1 : (uint32_t)index % limit; // the chip's indices are unsigned
  }
  *out_table = lookup->by_rows
                   ? pto_view_window(table, index, 0, 1, width)
                   : pto_view_window(table, index / table->cols, index % table->cols, 1, 1);
  return pto_step_part(step, out_table, out_tile);
}

void pto_run_gather_global(PtoStep *step) {
  Lookup lookup = lookup_plan(step, PTO_WRITE, PTO_READ);
  if (!pto_step_begin(step)) return;
  Outside outside = (Outside[]){FAULT, CLAMP, WRAP, SKIP}[step->call->options[1]];
  for (int64_t r = 0; r < lookup.indices.rows; r++) {
    for (int64_t c = 0; c < lookup.indices.cols; c++) {
      PtoView dst, src;
      if (lookup_find(step, &lookup, outside, r, c, &dst, &src))
        pto_copy(step->core, &dst, &src, (PtoCast){0});
      else pto_fill(step->core, &dst, 0);
    }
  }
}

void pto_run_scatter_global(PtoStep *step) {
  int64_t atomic = step->call->options[2];
  Lookup lookup = lookup_plan(step, PTO_READ, atomic ? PTO_UPDATE : PTO_WRITE);
  if (!pto_step_begin(step)) return;
  Outside outside = (Outside[]){FAULT, SKIP, CLAMP, WRAP}[step->call->options[1]];
  PtoFunction f = (PtoFunction[]){PTO_FN_ADD, PTO_FN_ADD, PTO_FN_MAX, PTO_FN_MIN}[atomic];
  for (int64_t r = 0; r < lookup.indices.rows; r++) {
    for (int64_t c = 0; c < lookup.indices.cols && !pto_core_failed(step->core); c++) {
      PtoView src, dst;
      if (!lookup_find(step, &lookup, outside, r, c, &src, &dst)) continue;
      if (atomic) pto_update_atomically(step->core, f, &dst, &src);
      else pto_copy(step->core, &dst, &src, (PtoCast){0});
    }
  }
}
