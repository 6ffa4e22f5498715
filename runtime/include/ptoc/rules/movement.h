// The rules of matmuls, and of the instructions that move data.

typedef enum { ROWS_ND, COLS_DN, BOXES_NZ, BOXES_ZN, BOXES_ZZ, BOXES_NN } Arrangement;

PTO_RULE Arrangement arrangement_of(const PtoOperand *x) {
  if (x->box == PTO_BOX_NONE) return x->col_major ? COLS_DN : ROWS_ND;
  if (x->box == PTO_BOX_ROW_MAJOR) return x->col_major ? BOXES_NZ : BOXES_ZZ;
  return x->col_major ? BOXES_NN : BOXES_ZN;
}

PTO_RULE PtoBreach arranged(const PtoUsage *use, PtoPart part, Arrangement wanted) {
  const char *musts[] = {
      "be row-major, without boxes,",         "be column-major, without boxes,",
      "be column-major, in row-major boxes,", "be row-major, in column-major boxes,",
      "be row-major, in row-major boxes,",    "be column-major, in column-major boxes,"};
  return unless(arrangement_of(&use->parts[part]) == wanted, PTO_BREACH_LAYOUT, part,
                musts[wanted]);
}

// Matmuls

enum { FACTORS = I8 | FLOATS | BF16, LONGEST_SIDE = 4095 };

// The cube has no strides: it finds boxes from M, K and N. So each line of boxes must be as long as
// those say, unless there is only one line, or the tile is compact. A box is `height` by `width`.
// A convolution packs a factor of any type, so only its address can tell.
PTO_RULE PtoBreach check_dense(const PtoUsage *use, PtoPart part, int64_t rows, int64_t cols,
                               int64_t height, int64_t width) {
  const PtoOperand *x = &use->parts[part];
  int64_t length = x->col_major ? rows : cols, unit = x->col_major ? height : width;
  int64_t stored = x->col_major ? x->rows : x->cols;
  bool has_lines = x->col_major ? cols > width : rows > height;
  bool may_be_packed = x->compact || (part != PTO_DST && x->address == PTO_UNKNOWN);
  return unless(may_be_packed || !has_lines || length <= 0 || padded(length, unit) == stored ||
                    padded(length, 16) == stored,
                PTO_BREACH_LAYOUT, part,
                x->col_major
                    ? "be compact, or have no more boxes of rows than the matmul uses,"
                    : "be compact, or have no more boxes of columns than the matmul uses,");
}

PTO_RULE PtoBreach check_strides(const PtoUsage *use) {
  const PtoOperand *a = src_of(use);
  int64_t m = a->valid_rows, k = a->valid_cols, n = src1_of(use)->valid_cols;
  int64_t line = BLOCK_BYTES / size_of(a) * (holds(a, F4) ? 2 : 1);
  return !m || !k || !n
             ? kept()
             : first3(a->rows == 1 ? kept() : check_dense(use, PTO_SRC0, m, k, 16, line),
                      check_dense(use, PTO_SRC1, k, n, line, 16),
                      dst_of(use)->rows == 1 ? kept() : check_dense(use, PTO_DST, m, n, 16, 16));
}

PTO_RULE PtoBreach check_product(const PtoUsage *use) {
  const PtoOperand *a = src_of(use);
  PtoElements mixed = holds(a, F4) ? F4 : holds(a, F8E4M3 | F8E5M2) ? F8E4M3 | F8E5M2 : 0;
  return first3(
      among(use, PTO_SRC1, mixed | 1U << a->element),
      first(among(use, PTO_DST, holds(a, I8) ? I32 : F32), check_strides(use)),
      first3(at_most(PTO_SRC0, "have at most # valid rows", a->valid_rows, LONGEST_SIDE),
             at_most(PTO_SRC0, "have at most # valid columns", a->valid_cols, LONGEST_SIDE),
             at_most(PTO_SRC1, "have at most # valid columns", src1_of(use)->valid_cols,
                     LONGEST_SIDE)));
}
// Some moves out of acc take DYNAMIC valid rows to be packed, so the move is left to be judged.
PTO_RULE PtoBreach check_boxed_product(const PtoUsage *use) {
  PtoUsage packed = *use;
  packed.parts[PTO_DST].compact |= !dst_of(use)->fixed_rows;
  return first(check_product(&packed),
               first3(arranged(use, PTO_SRC0, BOXES_NZ), arranged(use, PTO_SRC1, BOXES_ZN),
                      arranged(use, PTO_DST, BOXES_NZ)));
}
PTO_RULE PtoBreach check_scaled_product(const PtoUsage *use) {
  return first(check_boxed_product(use),
               multiple(PTO_SRC0, "have a multiple of # columns", src_of(use)->cols, 64));
}

// Between global memory and tiles

enum { MOST_BURSTS = 4095, LONGEST_BOXED_STRIDE = 65535 };

// The layout of a tensor that lies as the tile does.
PTO_RULE int64_t layout_like(const PtoOperand *tile) {
  const int64_t layouts[] = {PTO_LAYOUT_ND, PTO_LAYOUT_DN, PTO_LAYOUT_NZ, -2, -2, -2};
  return layouts[arrangement_of(tile)];
}

PTO_RULE int64_t lines_of(const PtoOperand *x) {
  return x->layout == PTO_LAYOUT_DN ? x->cols : x->rows;
}
PTO_RULE int64_t length_of(const PtoOperand *x) {
  return x->layout == PTO_LAYOUT_DN ? x->rows : x->cols;
}
PTO_RULE int64_t pitch_of(const PtoOperand *x) {
  return x->layout == PTO_LAYOUT_DN ? x->col_stride : x->row_stride;
}
PTO_RULE bool has_lines(const PtoOperand *x) {
  return x->layout == PTO_LAYOUT_ND || x->layout == PTO_LAYOUT_DN;
}

// A line is copied as one run, whatever its stride says.
PTO_RULE PtoBreach check_runs(const PtoUsage *use, PtoPart part) {
  const PtoOperand *x = &use->parts[part];
  int64_t step = x->layout == PTO_LAYOUT_DN ? x->row_stride : x->col_stride;
  return has_lines(x) && length_of(x) > 1
             ? exactly(part, "have a stride of # along its lines", step, 1)
             : kept();
}

// A burst for each line, with the gap between two as an unsigned number.
PTO_RULE PtoBreach check_bursts(const PtoUsage *use, PtoPart part, const PtoOperand *tile) {
  const PtoOperand *x = &use->parts[part];
  if (!has_lines(x) || x->layout != layout_like(tile)) return kept();
  if (lines_of(x) > 1 && pitch_of(x) != PTO_UNKNOWN && pitch_of(x) < length_of(x))
    return breach(PTO_BREACH_EXTENT, part, "have its lines at least # elements apart", length_of(x),
                  pitch_of(x));
  return first(
      at_most(part, "have at most # lines", lines_of(x), MOST_BURSTS),
      multiple(part, "have lines of a multiple of # elements",
               tile->space == PTO_MAT && tile->rows > 1 && tile->cols > 1 ? length_of(x) : 0,
               BLOCK_BYTES / size_of(x)));
}

// A load into mat can put lines into boxes. `turned` lets it take columns for rows too.
PTO_RULE PtoBreach check_loaded_layout(const PtoUsage *use, bool turned) {
  const PtoOperand *tile = dst_of(use);
  int64_t layout = src_of(use)->layout;
  Arrangement made = arrangement_of(tile);
  bool boxes = made == BOXES_NZ ? layout == PTO_LAYOUT_ND || (turned && layout == PTO_LAYOUT_DN)
                                : made == BOXES_ZN && layout == PTO_LAYOUT_DN;
  return first3(check_same_size(use),
                unless(may_be(layout, layout_like(tile)) || (boxes && tile->space == PTO_MAT),
                       PTO_BREACH_LAYOUT, PTO_DST, "have a layout that matches the tensor's"),
                check_runs(use, PTO_SRC0));
}

// The scales of an MX matmul have layouts of their own.
PTO_RULE PtoBreach check_load(const PtoUsage *use) {
  bool scales = dst_of(use)->space == PTO_MAT && arrangement_of(dst_of(use)) >= BOXES_ZZ;
  return scales ? among(use, PTO_DST, F8E8M0) : check_loaded_layout(use, true);
}

PTO_RULE PtoBreach check_burst_load(const PtoUsage *use) {
  const PtoOperand *tile = dst_of(use), *tensor = src_of(use);
  bool boxes = tile->box && has_lines(tensor), is_rows = arrangement_of(tile) == ROWS_ND;
  return first3(check_loaded_layout(use, false), check_bursts(use, PTO_SRC0, tile),
                first(at_most(PTO_SRC0, "have its lines at most # elements apart",
                              boxes ? pitch_of(tensor) : 0, LONGEST_BOXED_STRIDE),
                      at_most(PTO_DST, "have at most # rows",
                              is_rows && tile->space == PTO_VEC ? tile->rows : 0, MOST_BURSTS)));
}

// A matmul packs its result to the boxes of its M rows. A way out of acc steps from one column of
// boxes to the next by the valid rows, if it `packs`, or else by all the tile's rows.
PTO_RULE PtoBreach check_pitch(const PtoUsage *use, bool packs) {
  const PtoOperand *src = src_of(use);
  if (src->space != PTO_ACC || src->valid_cols <= 16 || src->valid_rows <= 0) return kept();
  int64_t packed = padded(src->valid_rows, 16);
  int64_t pitch = src->pitch ? src->pitch : src->compact ? packed : 0;
  if (!pitch || pitch == (packs ? packed : padded(src->rows, 16))) return kept();
  return breach(PTO_BREACH_LAYOUT, PTO_SRC0,
                packs ? "have valid rows that round up to the # of the matmul that filled it"
                      : "have the # rows to which the matmul has packed it, for this way out,",
                pitch, packs ? src->valid_rows : src->rows);
}
PTO_RULE PtoBreach check_stored_pitch(const PtoUsage *use) {
  return check_pitch(use, src_of(use)->compact);
}

// A move into lines packs, whatever the type says, unless that has fewer valid rows than rows.
PTO_RULE PtoBreach check_moved_pitch(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  bool is_short = src->fixed_rows && src->valid_rows < src->rows;
  if (is_short && src->space == PTO_ACC && src->compact && most_cols(src) > 16 &&
      src->valid_rows > 0 && padded(src->valid_rows, 16) < src->rows)
    return unless(false, PTO_BREACH_FIXED, PTO_SRC0, "have DYNAMIC valid rows, as it is compact,");
  return check_pitch(use, !is_short);
}
PTO_RULE PtoBreach check_pushed_pitch(const PtoUsage *use) {
  return use->is_direct ? check_moved_pitch(use) : check_stored_pitch(use);
}

// What the way out of acc may make, given what it may make with factors and without.
PTO_RULE PtoBreach check_drained(const PtoUsage *use, PtoElements plain, PtoElements scaled) {
  int64_t how = use->options[0];
  PtoElements made = how == PTO_UNKNOWN ? plain | scaled : how & PTO_MOVE_SCALED ? scaled : plain;
  return first(among(use, PTO_SRC0, made ? I32 | F32 : F32), among(use, PTO_DST, made));
}

PTO_RULE PtoBreach check_store_of(const PtoUsage *use, PtoElements scaled) {
  const PtoOperand *tile = src_of(use);
  int64_t layout = dst_of(use)->layout;
  if (use->options[0] != PTO_UNKNOWN && use->options[0] & PTO_MOVE_ADD &&
      !holds(dst_of(use), I8 | SIGNED_NUMBERS | BF16))
    return among(use, PTO_DST, I8 | SIGNED_NUMBERS | BF16);
  if (tile->space == PTO_ACC)
    return first3(first(check_drained(use, I32 | FLOATS | BF16, scaled), check_stored_pitch(use)),
                  unless(layout != PTO_LAYOUT_DN, PTO_BREACH_LAYOUT, PTO_DST, "not have layout DN"),
                  at_most(PTO_SRC0, "have at most # columns", tile->cols, LONGEST_SIDE));
  bool matches = may_be(layout, layout_like(tile));
  return first3(check_same_size(use),
                unless(matches || tile->rows == 1 || tile->cols == 1, PTO_BREACH_LAYOUT, PTO_SRC0,
                       "have a layout that matches the tensor's"),
                matches ? check_runs(use, PTO_DST) : kept());
}

PTO_RULE PtoElements scaled_widely(const PtoUsage *use) {
  return B8 | F16 | BF16 | (holds(src_of(use), F32) ? F8E4M3 | HIF8 | F32 : 0);
}
PTO_RULE PtoBreach check_store(const PtoUsage *use) {
  return check_store_of(use, scaled_widely(use));
}
PTO_RULE PtoBreach check_burst_store(const PtoUsage *use) {
  return first(check_store_of(use, B8 | (holds(src_of(use), I32) ? F16 : 0)),
               check_bursts(use, PTO_DST, src_of(use)));
}

// Between tiles

PTO_RULE PtoBreach check_drain(const PtoUsage *use) {
  bool real = holds(src_of(use), F32);
  return first3(check_drained(use, real ? F16 | BF16 : 0, real ? I8 : B8 | I16 | F16),
                arranged(use, PTO_DST, BOXES_NZ), check_pitch(use, false));
}

PTO_RULE PtoBreach check_wide_drain(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  bool extracts = use->opcode == PTO_OP_TEXTRACT || use->opcode == PTO_OP_TEXTRACT_FP;
  bool moves = use->opcode == PTO_OP_TMOV || use->opcode == PTO_OP_TMOV_FP;
  return first(
      check_drained(use, holds(src_of(use), F32) ? FLOATS | BF16 : I32, scaled_widely(use)),
      dst->box || (dst->space == PTO_MAT && !moves) ? check_pitch(use, false)
      : moves ? check_moved_pitch(use)
              : check_pitch(use, !extracts || src_of(use)->compact));
}

// One row goes to left in pieces the size of a box.
PTO_RULE PtoBreach check_staged_row(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *src = src_of(use);
  if (dst->space != PTO_LEFT || src->rows != 1 || src->col_major) return kept();
  int64_t unit = 16 * BLOCK_BYTES / size_of(src) * (holds(src, F4) ? 2 : 1);
  return first3(
      multiple(PTO_SRC0, "have a multiple of # columns, as it has one row,", src->cols, unit),
      multiple(PTO_DST, "have a multiple of # columns", dst->cols, unit),
      multiple(PTO_SRC0, "be cut at a multiple of # columns", use->options[3], unit));
}

// Factors are words of 64 bits.
PTO_RULE PtoBreach check_move(const PtoUsage *use) {
  return dst_of(use)->space == PTO_SCALING ? among(use, PTO_DST, B64) : check_staged_row(use);
}

PTO_RULE PtoBreach check_register_move(const PtoUsage *use) {
  if (src_of(use)->space == PTO_ACC) return check_wide_drain(use);
  bool in_vec = src_of(use)->space == PTO_VEC && dst_of(use)->space == PTO_VEC;
  return in_vec ? among(use, PTO_SRC0, ANY_ELEMENT & ~B64) : check_move(use);
}

PTO_RULE PtoBreach check_whole_move(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use), *src = src_of(use);
  PtoBreach shape = first(exactly(PTO_DST, "have # rows", dst->rows, src->rows),
                          exactly(PTO_DST, "have # columns", dst->cols, src->cols));
  if (src->space == PTO_ACC) return first(use->options[0] ? kept() : shape, check_drain(use));
  if (src->space != PTO_VEC) return first(shape, check_move(use));
  return first3(shape, arranged(use, PTO_DST, arrangement_of(src)), check_one_run(use));
}

// A rectangle of mat begins with a box.
PTO_RULE PtoBreach check_extraction(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  PtoElements packed = F4 | F8E8M0;
  if (src->space != PTO_MAT || !src->box || src->rows == 1 || holds(src, packed))
    return check_staged_row(use);
  int64_t line = BLOCK_BYTES / size_of(src);
  bool in_rows = src->box == PTO_BOX_ROW_MAJOR;
  return first(
      multiple(PTO_SRC0, "be cut at a multiple of # rows", use->options[2], in_rows ? 16 : line),
      multiple(PTO_SRC0, "be cut at a multiple of # columns", use->options[3],
               in_rows ? line : 16));
}

enum { CUT_ELEMENTS = I8 | I32 | FLOATS | BF16 | F8 | F8E8M0 | F4 };

// From vec into mat, the bytes of plain rows are copied as they lie. They fit a boxed matrix only
// if it is one block wide.
PTO_RULE PtoBreach check_plain_rows(const PtoUsage *use) {
  const PtoOperand *dst = dst_of(use);
  return unless(dst->space != PTO_MAT || !dst->box || src_of(use)->box ||
                    (dst->box == PTO_BOX_ROW_MAJOR && dst->cols * size_of(dst) == BLOCK_BYTES),
                PTO_BREACH_LAYOUT, PTO_SRC0, "have the boxed layout of dst, which tmov gives it");
}

PTO_RULE PtoBreach check_register_insertion(const PtoUsage *use) {
  if (src_of(use)->space == PTO_ACC) return check_wide_drain(use);
  return src_of(use)->space == PTO_VEC ? first3(among(use, PTO_SRC0, CUT_ELEMENTS),
                                                like(use, PTO_DST, PTO_SRC0), check_plain_rows(use))
                                       : kept();
}
PTO_RULE PtoBreach check_register_extraction(const PtoUsage *use) {
  bool is_alike = dst_of(use)->space == PTO_VEC || src_of(use)->space == PTO_ACC;
  return is_alike ? check_register_insertion(use) : check_extraction(use);
}

PTO_RULE bool is_one_element(const PtoOperand *x) {
  return x->fixed_rows && x->fixed_cols && x->valid_rows == 1 && x->valid_cols == 1;
}
PTO_RULE PtoPart smaller_part(const PtoUsage *use) {
  return use->opcode == PTO_OP_TEXTRACT ? PTO_DST : PTO_SRC0;
}
PTO_RULE PtoEvents one_element(const PtoUsage *use) {
  return by_scalars_if(src_of(use)->space == PTO_VEC &&
                       is_one_element(&use->parts[smaller_part(use)]));
}

// Within vec, a rectangle begins with a block, and is copied two bytes at a time.
PTO_RULE PtoBreach check_block_insertion(const PtoUsage *use) {
  if (src_of(use)->space == PTO_ACC) return check_drain(use);
  PtoPart small = smaller_part(use), large = small == PTO_DST ? PTO_SRC0 : PTO_DST;
  const PtoOperand *x = &use->parts[small];
  if (is_one_element(x) || src_of(use)->box != dst_of(use)->box)
    return like(use, PTO_DST, PTO_SRC0);
  return first3(like(use, PTO_DST, PTO_SRC0),
                multiple(large, "be cut at a multiple of # columns", use->options[3],
                         BLOCK_BYTES / size_of(x)),
                unless(size_of(x) > 1 || (x->fixed_cols && x->valid_cols % 2 == 0),
                       PTO_BREACH_EXTENT, small,
                       "have an even, static number of valid columns of bytes"));
}

PTO_RULE PtoBreach check_block_extraction(const PtoUsage *use) {
  return src_of(use)->space == PTO_MAT ? first(among(use, PTO_SRC0, FACTORS), check_extraction(use))
                                       : check_block_insertion(use);
}

// A transposition goes by boxes of so many rows and one block, if those fit the rows of dst.
PTO_RULE int64_t transposed_rows(const PtoUsage *use) {
  int64_t rows = size_of(src_of(use)) == 1 ? 32 : 16;
  return dst_of(use)->cols % rows ? 0 : rows;
}
PTO_RULE PtoEvents odd_pitch_by_scalars(const PtoUsage *use) {
  return by_scalars_if(!transposed_rows(use));
}
PTO_RULE PtoScratch transposed_boxes(const PtoUsage *use) {
  int64_t rows = transposed_rows(use);
  return scratch(1, rows ? padded(most_rows(src_of(use)), rows) *
                               padded(like_src(use).bytes, BLOCK_BYTES)
                         : 0);
}

// Each box is a repeat: down the whole boxes, and across the last, partial ones.
PTO_RULE PtoBreach check_transposition(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  int64_t rows = transposed_rows(use);
  bool has_rest = rows && src->valid_rows > 0 && src->valid_rows % rows;
  bool in_place = src->address != PTO_UNKNOWN && src->address == dst_of(use)->address;
  return first3(
      first(check_same_size(use), by_rows(use, PTO_SRC0)),
      unless(rows || !in_place, PTO_BREACH_OVERLAP, PTO_SRC0, "not be where dst is"),
      first(at_most(PTO_SRC0, "have at most # valid rows", rows ? src->valid_rows : 0,
                    (MOST_REPEATS + 1) * (rows ? rows : 1) - 1),
            at_most(PTO_SRC0, "have at most # valid columns", has_rest ? src->valid_cols : 0,
                    MOST_REPEATS * BLOCK_BYTES / size_of(src))));
}

PTO_RULE PtoEvents odd_joint_by_scalars(const PtoUsage *use) {
  const PtoOperand *a = src_of(use);
  return a->valid_cols * size_of(a) % BLOCK_BYTES == 0
             ? 0
             : by_scalars(use) | PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_S);
}

// The rest of a row's last block is filled by at most two runs of repeats.
PTO_RULE PtoBreach check_padding(const PtoUsage *use) {
  const PtoOperand *src = src_of(use);
  if (src->space != PTO_VEC) return kept();
  bool has_rest =
      size_of(src) > 1 && src->valid_cols > 0 && src->valid_cols * size_of(src) % BLOCK_BYTES;
  return first3(check_same_size(use), first(by_rows(use, PTO_SRC0), by_rows(use, PTO_DST)),
                at_most(PTO_SRC0, "have at most # valid rows, if they end within a block,",
                        has_rest ? src->valid_rows : 0, 2 * MOST_REPEATS));
}
PTO_RULE PtoEvents bytes_by_scalars(const PtoUsage *use) {
  return by_scalars_if(src_of(use)->space == PTO_VEC && size_of(src_of(use)) == 1);
}

// Between devices: loads, sums and stores take turns with the staging tiles.
PTO_RULE PtoEvents in_turns(const PtoUsage *use) {
  PtoEvents sums = PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_V) | PTO_EVENT(PTO_PIPE_V, PTO_PIPE_MTE2) |
                   PTO_EVENT(PTO_PIPE_V, PTO_PIPE_MTE3);
  return PTO_EVENT(PTO_PIPE_MTE2, PTO_PIPE_MTE3) | PTO_EVENT(PTO_PIPE_MTE3, PTO_PIPE_MTE2) |
         (use->opcode == PTO_OP_TREDUCE ? sums : 0);
}
