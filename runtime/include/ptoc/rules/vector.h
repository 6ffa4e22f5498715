// The rules of elementwise instructions, reductions, broadcasts, gathers and sorts.

// Elementwise

// Rows are taken as runs of memory, so a column-major tile has to be one run.
PTO_RULE PtoBreach check_one_run(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  bool whole = may_be(dst->valid_rows, dst->rows) && may_be(dst->valid_cols, dst->cols);
  return first(unless(dst->col_major == src_of(use)->col_major, PTO_BREACH_LAYOUT, PTO_SRC0,
                      "have the layout of dst"),
               unless(!dst->col_major || dst->cols == 1 || whole, PTO_BREACH_LAYOUT, PTO_DST,
                      "be row-major, one column, or valid throughout"));
}

// With its scalar first, a division fills dst with the scalar.
PTO_RULE PtoBreach check_quotient(const PtoUsage *use) {
  bool in_place =
      dst_of(use)->address != PTO_UNKNOWN && dst_of(use)->address == src_of(use)->address;
  return first(unless(use->options[0] != 1 || !in_place || holds(dst_of(use), PTO_INTEGERS),
                      PTO_BREACH_OVERLAP, PTO_SRC0, "not be where dst is"),
               check_one_run(use));
}

// A fill takes a valid length that is part of the type for the length of a line, and so fills
// several short lines as one run.
PTO_RULE PtoBreach check_fill_of(const PtoUsage *use, PtoPart part) {
  const PtoOperand *x = &use->parts[part];
  bool is_short = x->col_major ? x->fixed_rows && x->valid_rows != x->rows && most_cols(x) > 1
                               : x->fixed_cols && x->valid_cols != x->cols && most_rows(x) > 1;
  return unless(x->space != PTO_VEC || !is_short, PTO_BREACH_FIXED, part,
                "be valid along all of each line, or have DYNAMIC valid extents,");
}
PTO_RULE PtoBreach check_fill(const PtoUsage *use) { return check_fill_of(use, PTO_DST); }

// The template has one parameter for the types of dst and both sources.
PTO_RULE PtoBreach check_type_of_dst(const PtoUsage *use, PtoPart part) {
  const PtoOperand *dst = dst_of(use), *x = &use->parts[part];
  bool same = x->pad == dst->pad && x->fixed_rows == dst->fixed_rows &&
              x->fixed_cols == dst->fixed_cols &&
              (!x->fixed_rows || x->valid_rows == dst->valid_rows) &&
              (!x->fixed_cols || x->valid_cols == dst->valid_cols);
  return first3(exactly(part, "have # rows, as dst has,", x->rows, dst->rows),
                exactly(part, "have # columns, as dst has,", x->cols, dst->cols),
                unless(same, PTO_BREACH_FIXED,
                       x->fixed_rows || x->fixed_cols || x->pad ? part : PTO_DST,
                       "have the type of the other operands"));
}
PTO_RULE PtoBreach check_one_type(const PtoUsage *use) {
  PtoBreach a = check_type_of_dst(use, PTO_SRC0), b = check_type_of_dst(use, PTO_SRC1);
  return b.kind == PTO_BREACH_EXTENT ? b : first(a, b);
}

PTO_RULE PtoBreach check_tmp_as_valid(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *tmp = tmp_of(use);
  return !tmp->given || is_empty(dst)
             ? kept()
             : first(exactly(PTO_TMP, "have # valid rows", tmp->valid_rows, dst->valid_rows),
                     exactly(PTO_TMP, "have # valid columns", tmp->valid_cols, dst->valid_cols));
}
PTO_RULE PtoBreach check_tmp_alike(const PtoUsage *use) {
  return first(like(use, PTO_TMP, PTO_DST), by_rows(use, PTO_TMP));
}

// Only the first row of tmp counts.
PTO_RULE PtoBreach check_tmp_cols(const PtoUsage *use, int64_t least) {
  int64_t cols = tmp_of(use)->given ? tmp_of(use)->valid_cols : PTO_UNKNOWN;
  return cols == PTO_UNKNOWN || cols >= least
             ? kept()
             : breach(PTO_BREACH_SCRATCH, PTO_TMP, "have at least # valid columns", least, cols);
}
PTO_RULE PtoBreach check_tmp_row(const PtoUsage *use) {
  return first(unless(!tmp_of(use)->given || tmp_of(use)->valid_rows || is_empty(dst_of(use)),
                      PTO_BREACH_SCRATCH, PTO_TMP, "have a valid row"),
               check_tmp_cols(use, dst_of(use)->valid_cols));
}
PTO_RULE PtoBreach check_tmp_row_and_mask(const PtoUsage *use) {
  return check_tmp_cols(use, dst_of(use)->cols + 2 * units(dst_of(use)->cols, 64));
}
PTO_RULE PtoBreach check_two_fills(const PtoUsage *use) {
  return first3(check_tmp_alike(use), check_fill(use), check_fill_of(use, PTO_TMP));
}
PTO_RULE PtoBreach check_tmp_bytes(const PtoUsage *use) {
  return first(among(use, PTO_TMP, U8), by_rows(use, PTO_TMP));
}

PTO_RULE PtoScratch like_dst(const PtoUsage *use) {
  return scratch(most_rows(dst_of(use)), most_cols(dst_of(use)) * size_of(dst_of(use)));
}
PTO_RULE PtoScratch like_real_dst(const PtoUsage *use) {
  return holds(dst_of(use), PTO_INTEGERS) ? scratch(0, 0) : like_dst(use);
}
PTO_RULE PtoScratch like_src(const PtoUsage *use) {
  return scratch(most_rows(src_of(use)), most_cols(src_of(use)) * size_of(src_of(use)));
}
PTO_RULE PtoScratch one_row(const PtoUsage *use) { return scratch(1, like_dst(use).bytes); }

// The mask follows a whole row of dst, and is written a repeat at a time.
PTO_RULE PtoScratch row_and_mask(const PtoUsage *use) {
  int64_t cols = dst_of(use)->cols;
  return scratch(1, cols * 4 + padded(units(cols, 8), REPEAT_BYTES));
}

// A bit for each element, and then one more row.
PTO_RULE PtoScratch mask_and_row(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  return scratch(most_rows(dst) + 1, padded(most_cols(dst), REPEAT_BYTES / size_of(dst)) / 8);
}

PTO_RULE PtoBreach check_one_covers(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *a = src_of(use), *b = src1_of(use);
  return unless(
      is_empty(dst) || is_empty(a) || is_empty(b) ||
          (may_be(a->valid_rows, dst->valid_rows) && may_be(a->valid_cols, dst->valid_cols)) ||
          (may_be(b->valid_rows, dst->valid_rows) && may_be(b->valid_cols, dst->valid_cols)),
      PTO_BREACH_EXTENT, PTO_DST, "have the valid extents of one of its sources");
}

// Conversions and comparisons

PTO_RULE_DATA struct {
  PtoDType from;
  PtoElements to[PTO_DEVICE_COUNT];
} conversions[] = {
    {PTO_I4, {F16, 0}},
    {PTO_I8, {F16, I16 | I32 | F16}},
    {PTO_U8, {F16, U16 | F16}},
    {PTO_I16, {FLOATS, U8 | B32 | FLOATS}},
    {PTO_I32, {I16 | I64 | FLOATS, U8 | B16 | I64 | F32}},
    {PTO_U32, {0, U8 | B16}},
    {PTO_I64, {I32 | F32, I32 | F32}},
    {PTO_F4E1M2, {0, BF16}},
    {PTO_F4E2M1, {0, BF16}},
    {PTO_F8E4M3, {0, F32}},
    {PTO_F8E5M2, {0, F32}},
    {PTO_HIF8, {0, F32}},
    {PTO_F16, {I4 | B8 | I16 | I32 | F32, B8 | I16 | I32 | HIF8 | F32}},
    {PTO_BF16, {I32 | F32, I32 | F4 | FLOATS}},
    {PTO_F32, {I16 | I32 | I64 | FLOATS | BF16, I16 | I32 | I64 | F8 | FLOATS | BF16}},
};

PTO_RULE PtoElements conversions_of(PtoDType from, PtoChip chip) {
  for (size_t i = 0; i < sizeof conversions / sizeof *conversions; i++)
    if (conversions[i].from == from) return conversions[i].to[chip];
  return 0;
}

PTO_RULE PtoBreach check_conversion(const PtoUsage *use) {
  PtoElements sources = 0;
  for (size_t i = 0; i < sizeof conversions / sizeof *conversions; i++)
    if (conversions[i].to[use->chip]) sources |= 1U << conversions[i].from;
  return first3(among(use, PTO_SRC0, sources),
                among(use, PTO_DST, conversions_of(src_of(use)->element, use->chip)),
                first(by_rows(use, PTO_SRC0), by_rows(use, PTO_DST)));
}

PTO_RULE PtoBreach check_widening(const PtoUsage *use) {
  return among(use, PTO_DST, F32 | 1U << src_of(use)->element);
}
PTO_RULE PtoBreach check_narrowing(const PtoUsage *use) {
  return first(like(use, PTO_SRC1, PTO_SRC0),
               among(use, PTO_DST, size_of(src_of(use)) == 4 ? F16 : I8));
}
PTO_RULE PtoBreach check_quantisation(const PtoUsage *use) {
  return first3(among(use, PTO_DST, B8),
                unless(src1_of(use)->col_major, PTO_BREACH_LAYOUT, PTO_SRC1, "be column-major"),
                unless(tmp_of(use)->given, PTO_BREACH_SCRATCH, PTO_TMP, "be given"));
}
// Only the MX forms, which have exponents in place of scales, take narrow floats.
PTO_RULE PtoBreach check_scaled_source(const PtoUsage *use) {
  bool has_scales = src1_of(use)->given && holds(src1_of(use), FLOATS | BF16);
  return has_scales ? among(use, PTO_SRC0, F32) : kept();
}
PTO_RULE PtoBreach check_real_dst(const PtoUsage *use) {
  return first3(among(use, PTO_DST, F32), by_rows(use, PTO_DST), by_rows(use, PTO_SRC0));
}

enum { EQUAL_MODE, UNEQUAL_MODE, GREATER_MODE = 4 }; // of CmpMode

PTO_RULE PtoBreach check_comparison(const PtoUsage *use) {
  return first(like(use, PTO_SRC1, PTO_SRC0),
               unless(!holds(src_of(use), I32) || use->options[0] <= UNEQUAL_MODE, PTO_BREACH_MODE,
                      PTO_SRC0, "be compared only for equality while it holds i32"));
}

// The compare mask is loaded from tmp: a bit for each element of a repeat.
PTO_RULE PtoBreach check_mask_room(const PtoUsage *use) {
  const PtoOperand *tmp = tmp_of(use);
  int64_t least = REPEAT_BYTES / size_of(dst_of(use)) / 8;
  return !tmp->given || tmp->rows * tmp->cols * size_of(tmp) >= least
             ? kept()
             : breach(PTO_BREACH_SCRATCH, PTO_TMP, "have at least # bytes", least,
                      tmp->rows * tmp->cols * size_of(tmp));
}

// Its limit may be the first element of a tile.
PTO_RULE PtoEvents reads_a_limit(const PtoUsage *use) {
  return !src1_of(use)->given
             ? 0
             : PTO_EVENT(PTO_PIPE_V, PTO_PIPE_S) | PTO_EVENT(PTO_PIPE_MTE1, PTO_PIPE_S) |
                   PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_S);
}

// Reductions

PTO_RULE PtoBreach check_column(const PtoUsage *use) {
  return first(by_rows(use, PTO_SRC0),
               unless(!dst_of(use)->col_major || dst_of(use)->cols == 1, PTO_BREACH_LAYOUT, PTO_DST,
                      "be row-major, or one column"));
}

// Four shapes of f32 are reduced a block at a time, if their types say that they are whole.
PTO_RULE bool folds_by_blocks(const PtoUsage *use) {
  const PtoOperand *src = src_of(use), *dst = dst_of(use);
  return holds(src, F32) && dst->col_major && dst->fixed_cols && src->fixed_rows &&
         src->fixed_cols && src->valid_rows == src->rows && src->valid_cols == src->cols &&
         src->rows * src->cols == 8192 && src->rows >= 8 && src->rows <= 64;
}

// A row of floats that is longer than a repeat is first folded into so many repeats.
PTO_RULE PtoScratch folded_rows(const PtoUsage *use, int64_t repeats) {
  const PtoOperand *src = src_of(use);
  if (holds(src, PTO_INTEGERS) || most_cols(src) * size_of(src) <= REPEAT_BYTES)
    return scratch(0, 0);
  return folds_by_blocks(use) ? scratch(1, 4096) : scratch(most_rows(src), repeats * REPEAT_BYTES);
}
PTO_RULE PtoScratch repeat_of_rows(const PtoUsage *use) { return folded_rows(use, 1); }
PTO_RULE PtoScratch halved_rows(const PtoUsage *use) {
  int64_t pairs = most_cols(src_of(use)) * size_of(src_of(use)) / REPEAT_BYTES / 2;
  return folded_rows(use, pairs ? pairs : 1);
}

PTO_RULE PtoScratch paired_rows(const PtoUsage *use) {
  return scratch(use->options[0] == 1 ? most_rows(src_of(use)) / 2 : 0, like_src(use).bytes);
}

PTO_RULE PtoBreach check_short_pairs(const PtoUsage *use) {
  return tmp_of(use)->given ? among(use, PTO_SRC0, ANY_ELEMENT & ~B64) : kept();
}

// With the values as well, positions may be as narrow as they.
PTO_RULE PtoBreach check_positions(const PtoUsage *use) {
  bool with_values = src1_of(use)->given && use->opcode != PTO_OP_TGATHER_CMP;
  return among(use, PTO_DST, with_values && size_of(src_of(use)) == 2 ? B16 | B32 : B32);
}
PTO_RULE PtoBreach check_row_positions(const PtoUsage *use) {
  return first(check_positions(use), check_column(use));
}

// The best of each repeat and its position; and then, apart, those values alone.
PTO_RULE PtoScratch row_candidates(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  int64_t size = size_of(src), repeats = units(most_cols(src) * size, REPEAT_BYTES);
  if (repeats <= 1) return scratch(src1_of(use)->given, 2 * most_rows(src) * size);
  return scratch(most_rows(src),
                 padded(2 * repeats * size, BLOCK_BYTES) + padded(repeats * size, BLOCK_BYTES));
}
PTO_RULE PtoEvents long_rows_by_scalars(const PtoUsage *use) {
  return by_scalars_if(row_candidates(use).rows);
}

// Positions among 16-bit elements pass through f16.
PTO_RULE PtoBreach check_col_search(const PtoUsage *use) {
  bool via_f16 = size_of(src_of(use)) == 2 && !src1_of(use)->given;
  return first3(
      check_positions(use), like(use, PTO_TMP, PTO_SRC0),
      at_most(PTO_SRC0, "have at most # valid rows", via_f16 ? src_of(use)->valid_rows : 0, 2049));
}

// A repeat each for the row's number and the best so far, and one for narrow positions.
PTO_RULE PtoScratch col_candidates(const PtoUsage *use) {
  int64_t bytes = padded(like_src(use).bytes, BLOCK_BYTES);
  return scratch(1, (size_of(src_of(use)) == 2 && !src1_of(use)->given ? 3 : 2) *
                        (bytes < REPEAT_BYTES ? bytes : REPEAT_BYTES));
}

// Broadcasts

// Unless it spreads a column over one block, with all shapes whole in their types.
PTO_RULE PtoEvents rows_by_scalars(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *src = src_of(use);
  bool is_whole = dst->fixed_rows && dst->fixed_cols && src->fixed_rows && src->fixed_cols &&
                  dst->valid_rows == dst->rows && dst->valid_cols == dst->cols;
  return by_scalars_if(!is_whole || size_of(dst) == 1 || dst->cols * size_of(dst) != BLOCK_BYTES ||
                       (src->col_major ? src->cols : src->rows) != 1 ||
                       src->rows * src->cols != dst->rows);
}

PTO_RULE PtoBreach check_one_column(const PtoUsage *use) {
  return unless(!src_of(use)->fixed_cols || src_of(use)->valid_cols == 1, PTO_BREACH_FIXED,
                PTO_SRC0, "have 1 valid column, or DYNAMIC valid columns,");
}

// Whichever source lacks the valid extents of dst is the one that is repeated.
PTO_RULE PtoPart repeated_part(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *a = src_of(use), *b = src1_of(use);
  bool is_short =
      differs(a->valid_cols, dst->valid_cols) ||
      (a->cols * size_of(a) == BLOCK_BYTES && b->cols > a->cols && dst->valid_cols == PTO_UNKNOWN);
  return a->col_major || (is_short && !b->col_major && may_be(b->valid_cols, dst->valid_cols))
             ? PTO_SRC0
             : PTO_SRC1;
}

PTO_RULE PtoBreach check_like_dst(const PtoUsage *use, PtoPart part) {
  const PtoOperand *x = &use->parts[part], *dst = dst_of(use);
  return is_empty(dst)
             ? kept()
             : first3(by_rows(use, part),
                      exactly(part, "have # valid rows", x->valid_rows, dst->valid_rows),
                      exactly(part, "have # valid columns", x->valid_cols, dst->valid_cols));
}

// Each row's operand is one value of a column-major tile, or a block of a row-major one.
PTO_RULE PtoBreach check_repeated(const PtoUsage *use) {
  PtoPart part = repeated_part(use);
  const PtoOperand *x = &use->parts[part];
  return first3(by_rows(use, PTO_DST), check_like_dst(use, part == PTO_SRC0 ? PTO_SRC1 : PTO_SRC0),
                x->col_major || is_empty(dst_of(use))
                    ? kept()
                    : exactly(part, "be column-major, or have # valid columns,", x->valid_cols,
                              BLOCK_BYTES / size_of(x)));
}

// The blocks must also follow each other.
PTO_RULE PtoBreach check_blocks(const PtoUsage *use) {
  PtoPart part = repeated_part(use);
  const PtoOperand *x = &use->parts[part];
  if (x->col_major) return check_repeated(use);
  return first3(
      check_repeated(use),
      unless(!tmp_of(use)->given, PTO_BREACH_LAYOUT, part, "be column-major, with a tmp,"),
      exactly(part, "be column-major, or # columns wide,", most_rows(x) > 1 ? x->cols : PTO_UNKNOWN,
              BLOCK_BYTES / size_of(x)));
}

// A column is first spread into a block for each row: all at once, or from 256 rows on 240 at a
// time.
PTO_RULE PtoScratch block_a_row(const PtoUsage *use) {
  int64_t rows = dst_of(use)->valid_rows > MOST_REPEATS ? 240 : padded(most_rows(dst_of(use)), 8);
  return scratch(use->parts[repeated_part(use)].col_major, (rows < 256 ? rows : 256) * BLOCK_BYTES);
}

// Where the type says that rows are whole, each is one repeat, whose count and stride have 8 bits.
PTO_RULE PtoBreach check_repeats(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *a = src_of(use);
  PtoPart whole =
      differs(a->valid_rows, dst->valid_rows) && may_be(src1_of(use)->valid_rows, dst->valid_rows)
          ? PTO_SRC1
          : PTO_SRC0;
  int64_t pitch = use->parts[whole].cols > dst->cols ? use->parts[whole].cols : dst->cols;
  bool fits = most_rows(dst) <= 1 || (most_rows(dst) <= MOST_REPEATS &&
                                      pitch * size_of(dst) <= MOST_REPEATS * BLOCK_BYTES);
  return first(check_like_dst(use, whole),
               unless(fits || !dst->fixed_cols || dst->valid_cols != dst->cols, PTO_BREACH_FIXED,
                      PTO_DST,
                      "have at most 255 rows of at most 8160 bytes, or DYNAMIC valid columns,"));
}

// Gathering and sorting

PTO_RULE PtoBreach check_indices(const PtoUsage *use) {
  return first(like(use, PTO_DST, PTO_SRC0),
               among(use, PTO_SRC1, size_of(src_of(use)) == 8 ? B32 : B16 | B32));
}
PTO_RULE PtoBreach check_word_indices(const PtoUsage *use) {
  return first3(among(use, PTO_SRC1, B32), check_indices(use), like(use, PTO_TMP, PTO_SRC1));
}

// Words are looked up through offsets kept in dst. These lie as dst's elements do.
PTO_RULE PtoScratch offsets_of_shorts(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  return scratch(size_of(dst) == 2 && !is_empty(dst),
                 ((most_rows(dst) - 1) * dst->cols + most_cols(dst)) * 4);
}

// Blocks are gathered a whole repeat at a time.
PTO_RULE PtoBreach check_whole_repeats(const PtoUsage *use) {
  return multiple(PTO_DST, "have a multiple of # valid columns", dst_of(use)->valid_cols,
                  REPEAT_BYTES / size_of(dst_of(use)));
}

// What is picked along the rows is packed into one run.
PTO_RULE PtoBreach check_packed(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  return first(check_same_size(use), exactly(PTO_DST, "have all its # columns valid",
                                             use->options[1] == 0 && !is_empty(dst) &&
                                                     dst->rows > 1 && dst->valid_rows != 1
                                                 ? dst->valid_cols
                                                 : PTO_UNKNOWN,
                                             dst->cols));
}

// The elements of tmp are taken for bytes, which hold a bit for each element of src. After them
// come the position of every element, and then the limits, converted a repeat at a time.
PTO_RULE int64_t spill_of_matches(const PtoUsage *use) {
  const PtoOperand *src = src_of(use), *tmp = tmp_of(use);
  int64_t limits = padded(src->rows * size_of(src), holds(src, I32) ? BLOCK_BYTES : REPEAT_BYTES);
  int64_t past = src->rows * src->cols * 4 + limits - tmp->rows * tmp->cols * (size_of(tmp) - 1);
  return past > 0 ? past : 0;
}

PTO_RULE PtoBreach check_clear_of_spill(const PtoUsage *use, PtoPart part) {
  const PtoOperand *x = &use->parts[part], *tmp = tmp_of(use);
  int64_t end = tmp->address + tmp->rows * tmp->cols * size_of(tmp), spill = spill_of_matches(use);
  return tmp->address == PTO_UNKNOWN || x->address < end || x->address >= end + spill
             ? kept()
             : breach(PTO_BREACH_OVERLAP, part, "begin at least # bytes after the end of tmp",
                      spill, x->address - end);
}

PTO_RULE PtoBreach check_match_scratch(const PtoUsage *use) {
  const PtoOperand *src = src_of(use), *tmp = tmp_of(use);
  int64_t bytes =
      src->valid_cols > 0 ? padded(src->valid_cols, REPEAT_BYTES / size_of(src)) / 8 : 0;
  if (tmp->rows < src->valid_rows)
    return breach(PTO_BREACH_SCRATCH, PTO_TMP, "have at least # rows", src->valid_rows, tmp->rows);
  if (tmp->cols < bytes)
    return breach(PTO_BREACH_SCRATCH, PTO_TMP, "have at least # columns", bytes, tmp->cols);
  return first(multiple(PTO_TMP, "have a multiple of # columns", tmp->cols, BLOCK_BYTES),
               first3(check_clear_of_spill(use, PTO_DST), check_clear_of_spill(use, PTO_SRC0),
                      check_clear_of_spill(use, PTO_SRC1)));
}

// The limits are integers, as wide as the elements.
PTO_RULE PtoBreach check_matches(const PtoUsage *use) {
  if (!src1_of(use)->given)
    return unless(false, PTO_BREACH_MODE, PTO_SRC0, "be compared with a tile");
  return first3(
      first(check_positions(use), among(use, PTO_SRC1, holds(src_of(use), F16) ? B16 : B32)),
      unless(!holds(src_of(use), I32) || use->options[1] != GREATER_MODE, PTO_BREACH_MODE, PTO_SRC0,
             "be compared only for equality while it holds i32"),
      check_match_scratch(use));
}

PTO_RULE PtoBreach check_unsigned_matches(const PtoUsage *use) {
  return first3(check_positions(use),
                unless(src1_of(use)->given, PTO_BREACH_MODE, PTO_SRC0, "be compared with a tile"),
                among(use, PTO_SRC1, U16 | U32));
}

PTO_RULE PtoBreach check_places(const PtoUsage *use) {
  return first(like(use, PTO_DST, PTO_SRC0),
               among(use, PTO_SRC1, size_of(src_of(use)) >= 4 ? B32 : B16));
}

PTO_RULE PtoBreach check_table_indices(const PtoUsage *use) {
  return first(like(use, PTO_DST, PTO_SRC0), among(use, PTO_SRC1, B32));
}

PTO_RULE int64_t written_rows(const PtoOperand *x) { return x->fixed_rows ? x->valid_rows : -1; }
PTO_RULE int64_t written_cols(const PtoOperand *x) { return x->fixed_cols ? x->valid_cols : -1; }

// Where the types tell, the indices of rows are one row.
PTO_RULE PtoBreach check_index_row(const PtoUsage *use) {
  const PtoOperand *indices = src1_of(use);
  bool is_told = use->options[0] == 0 && indices->given && indices->space == PTO_VEC &&
                 written_cols(indices) > 0 &&
                 written_rows(&use->parts[use->opcode == PTO_OP_MGATHER ? PTO_DST : PTO_SRC0]) > 0;
  return first(check_table_indices(use), at_most(PTO_SRC1, "have at most # valid row",
                                                 is_told ? written_rows(indices) : 0, 1));
}

// The types must say that there is an index for each row or element; DYNAMIC matches only itself.
PTO_RULE PtoBreach check_written_indices(const PtoUsage *use) {
  enum { BY_ROW, BY_ELEMENT }; // of Coalesce
  PtoPart part = use->opcode == PTO_OP_MGATHER ? PTO_DST : PTO_SRC0;
  const PtoOperand *x = &use->parts[part], *indices = src1_of(use);
  int64_t rows = written_rows(indices), cols = written_cols(indices), wanted = written_rows(x);
  if (!indices->given || indices->space != PTO_VEC || x->space != PTO_VEC)
    return check_table_indices(use);
  return first3(
      check_table_indices(use),
      unless(use->options[0] != BY_ROW || (rows == 1 && cols == wanted) ||
                 (cols == 1 && rows == wanted),
             PTO_BREACH_EXTENT, PTO_SRC1,
             "have a static valid extent of 1, and the other as the data's rows are written,"),
      unless(use->options[0] != BY_ELEMENT || (rows == wanted && cols == written_cols(x)),
             PTO_BREACH_FIXED, indices->fixed_rows || indices->fixed_cols ? PTO_SRC1 : part,
             "have its valid extents written as the other tile's are"));
}

// The scalar unit reads the indices and starts each copy.
PTO_RULE PtoEvents around_copies(const PtoUsage *use) {
  return by_scalars(use) | PTO_EVENT(PTO_PIPE_S, PTO_PIPE_MTE2) |
         PTO_EVENT(PTO_PIPE_S, PTO_PIPE_MTE3) | PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_S) |
         PTO_EVENT(PTO_PIPE_MTE3, PTO_PIPE_S) |
         (use->opcode == PTO_OP_MGATHER
              ? PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_V) | PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_MTE3)
              : PTO_EVENT(PTO_PIPE_MTE3, PTO_PIPE_V) | PTO_EVENT(PTO_PIPE_MTE3, PTO_PIPE_MTE2));
}

PTO_RULE PtoBreach check_sort(const PtoUsage *use) {
  return first(like(use, PTO_DST, PTO_SRC0), among(use, PTO_SRC1, U32));
}

// A row that ends in part of a group is padded in a copy; of a very long row, only that group is.
PTO_RULE PtoScratch sorted_tail(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  int64_t cols = src->valid_cols > 32 * MOST_REPEATS ? 32 : padded(most_cols(src), 32);
  return scratch(src->valid_cols % 32 != 0, cols * size_of(src));
}

PTO_RULE PtoBreach check_one_row(const PtoUsage *use) {
  return exactly(PTO_DST, "have # row", dst_of(use)->rows, 1);
}
PTO_RULE PtoBreach check_count(const PtoUsage *use) { // only the scalar loop counts in floats
  return first(check_one_row(use), tmp_of(use)->given ? among(use, PTO_DST, B16 | B32) : kept());
}
PTO_RULE PtoBreach check_merge(const PtoUsage *use) {
  return first3(check_one_row(use), exactly(PTO_SRC0, "have # row", src_of(use)->rows, 1),
                like(use, PTO_TMP, PTO_DST));
}
PTO_RULE PtoEvents counts_lists(const PtoUsage *use) {
  return tmp_of(use)->given && use->options[1] ? PTO_EVENT(PTO_PIPE_V, PTO_PIPE_S) : 0;
}

PTO_RULE PtoBreach check_histogram(const PtoUsage *use) {
  return first(among(use, PTO_DST, U32), among(use, PTO_SRC1, U8));
}
