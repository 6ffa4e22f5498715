// A convolution whose patches the cube makes as it reads the image, so that they are never stored.
// The image is first put into blocks of channels, and the filters into the order of the patches.
// Loops then take a few rows of outputs and some filters at a time, and turn each block of sums.
#include "ir/names.h"
#include "passes/hints.h"
#include "passes/tensor/blocks.h"
#include "passes/tensor/composites.h"
#include "passes/tensor/tiling.h"
#include "ptoc/timing.h"
#include <math.h>

enum {
  BYTES = 2,          // of an element
  LONGEST_SIDE = 256, // of a block of sums
  LONGEST_RUN = 8192, // of weights that are put in order together
  SQUARE = 64,        // sums that are turned together, each way
  TURNED_ROWS = 512,  // pixels of the image that are turned together
};

static int64_t outputs_of(const PatchPlan *plan) {
  return patch_outputs(&plan->patches, 0) * patch_outputs(&plan->patches, 1);
}

static void take_rows(Patches *p, int64_t rows) {
  p->sizes[0] = (rows - 1) * p->strides[0] + (p->filter[0] - 1) * p->dilations[0] + 1;
}

// ---- Choosing ----

// Of the busiest core. 0 if the tiles do not fit.
static double loop_cycles(const Target *target, const PatchPlan *plan, Shape in, Shape out) {
  const PtoTiming *t = pto_timing(target->chip);
  const Patches *p = &plan->patches;
  int64_t m = round_up(outputs_of(plan), PATCH_CHANNELS), n = plan->filters;
  int64_t blocks = in.dims[1] / PATCH_CHANNELS;
  PatchSteps steps = patch_steps(target, p, blocks, n);
  if (!steps.blocks || 4 * m * n > space_usable(&target->spaces[PTO_ACC])) return 0;
  int64_t k1 = steps.blocks * patch_depth(p), pixels = p->sizes[0] * p->sizes[1];
  const PtoWork works[] = {
      {PTO_COST_LOAD, PTO_GLOBAL, PTO_MAT, steps.blocks,
       .line_bytes = pixels * PATCH_CHANNELS * BYTES},
      {PTO_COST_LOAD, PTO_GLOBAL, PTO_MAT, n, .line_bytes = k1 * BYTES},
      {PTO_COST_MOVE, PTO_MAT, PTO_LEFT, 1, .line_bytes = m * steps.depth * BYTES},
      {PTO_COST_MOVE, PTO_MAT, PTO_RIGHT, 1, .line_bytes = n * steps.depth * BYTES},
      {PTO_COST_MATMUL, .lines = m, steps.depth * BYTES, .columns = n},
      {PTO_COST_STORE, PTO_ACC, PTO_GLOBAL, m, .line_bytes = n * BYTES}};
  double busy[COUNT(works)];
  for (size_t i = 0; i < COUNT(works); i++) busy[i] = pto_work_cycles(t, &works[i]).busy;
  double step =
      fmax(busy[0] + busy[1], fmax(busy[2] + busy[3], busy[4]) * (double)k1 / (double)steps.depth);
  int64_t count =
      out.dims[0] * ceil_div(out.dims[2], patch_outputs(p, 0)) * ceil_div(out.dims[1], n);
  return (double)ceil_div(count, chip_of(target)->clusters) *
             (step * (double)blocks / (double)steps.blocks + busy[5] + t->hit_latency) +
         busy[0] + busy[1] + 4 * busy[5];
}

// The same with the patches stored: those are written and read again, and the matmul loads more.
static double stored_cycles(const Target *target, Shape weight, Shape out) {
  MatmulSize size = {out.dims[1],
                     shape_elements(weight) / weight.dims[0],
                     out.dims[2] * out.dims[3],
                     out.dims[0],
                     BYTES,
                     .result_bytes = BYTES};
  const PtoTiming *t = pto_timing(target->chip);
  return chip_matmul_cycles(target, size) +
         (double)(size.batch * size.k * size.n * BYTES) * 3 / t->l2_write_rate;
}

// Besides the loops, the weights and the image each pass through the vector cores once more, and
// there is one task more in their way.
static double preparation_cycles(const Target *target, Shape in, Shape weight) {
  const PtoTiming *t = pto_timing(target->chip);
  return (double)((shape_elements(weight) + shape_elements(in)) * BYTES) / t->hbm_rate +
         (t->start_us + t->resolve_us) * t->clock_ghz * 1000;
}

bool plan_patches(Op conv, PatchPlan *best) {
  const Target *target = target_of(conv);
  Shape in = value_shape(source_of(conv)), weight = value_shape(tensor_conv_weight(conv));
  Shape out = value_shape(op_result(conv, 0));
  if (!target->staged || in.rank != 4 || tensor_conv_groups(conv) != 1 ||
      !element_in(in.elem, 1 << PTO_F16 | 1 << PTO_BF16) || !SAME(in.elem, weight.elem) ||
      !shape_is_static(in) || !shape_is_static(weight) || !shape_elements(in) ||
      !shape_elements(out) || in.dims[1] % PATCH_CHANNELS || tensor_conv_scales(conv).ptr ||
      op_has_attr(conv, "cube_tile") || is_tuned_apart(conv))
    return false;
  int64_t pads[4];
  PatchPlan plan = {.patches = {{1, in.dims[3]}, .filter = {weight.dims[2], weight.dims[3]}}};
  op_ints_attr(conv, "strides", plan.patches.strides, 2);
  op_ints_attr(conv, "dilations", plan.patches.dilations, 2);
  op_ints_attr(conv, "padding", pads, 4);
  plan.top = pads[0], plan.patches.left = pads[2], plan.patches.right = pads[3];
  double limit = stored_cycles(target, weight, out) - preparation_cycles(target, in, weight);
  double least = limit;
  for (int64_t rows = MIN(out.dims[2], LONGEST_SIDE / out.dims[3]); rows; rows--)
    for (plan.filters = MIN(round_up(out.dims[1], PATCH_CHANNELS), LONGEST_SIDE); plan.filters;
         plan.filters -= PATCH_CHANNELS) {
      take_rows(&plan.patches, rows);
      bool possible =
          patches_are_possible(&plan.patches) && patch_depth(&plan.patches) <= LONGEST_RUN;
      double cycles = possible ? loop_cycles(target, &plan, in, out) : 0;
      if (cycles && cycles < least) least = cycles, *best = plan;
    }
  return least < limit;
}

// ---- Building ----

static Value open_loop(Builder *b, int64_t stop, int64_t step, const char *name) {
  Value index =
      for_index(build_added_loop(b, index_const(b, 0), index_const(b, stop), step, NO_VALUES));
  value_set_name(index, name);
  return index;
}

// As [images * blocks, height * width * channels], with rows of zeros above and below.
static Value blocked_image(Parts p, Value x, int64_t top, int64_t height) {
  Builder *b = p.b;
  Shape in = value_shape(x);
  int64_t blocks = in.dims[0] * in.dims[1] / PATCH_CHANNELS, width = in.dims[3];
  Shape shape = {3, {blocks, height * width, PATCH_CHANNELS}, in.elem};
  Value buffer = build_tensor_declare(b, buffer_type(shape), NO_VALUES), zero = index_const(b, 0);
  p.tile = attr_ints(b, (int64_t[]){1, TURNED_ROWS, PATCH_CHANNELS}, 3);
  x = part_reshape(p, x, (Shape){3, .dims = {blocks, PATCH_CHANNELS, in.dims[2] * width}},
                   NO_VALUES);
  // With enough blocks, or small ones, a loop makes one task of the three bands.
  int64_t step =
      blocks >= chip_of(target_of(p.whole))->clusters / 2 || shape.dims[1] <= 4L * TURNED_ROWS
          ? 1
          : blocks;
  Value first = step < blocks ? open_loop(b, blocks, step, "block") : zero;
  Box box = {.rank = 3};
  box_step(b, &box, 0, first, step, index_const(b, blocks));
  const int64_t edges[] = {0, top, top + in.dims[2], height};
  for (int i = 0; i < 3; i++) {
    Shape band = {3, {step, (edges[i + 1] - edges[i]) * width, PATCH_CHANNELS}, in.elem};
    if (!band.dims[1]) continue;
    Values valid =
        VALUES(box.extents[0], index_const(b, band.dims[1]), index_const(b, PATCH_CHANNELS));
    build_tensor_assemble(b,
                          i == 1 ? part_transpose(p, slice_block(p, box, x), 1, 2)
                                 : part_full(p, part_real(p, 0), band, valid),
                          buffer, .offsets = VALUES(first, index_const(b, edges[i] * width), zero));
  }
  if (step < blocks) build_yield(b, NO_VALUES);
  x = build_tensor_view(b, tensor_type(shape), buffer, NO_VALUES, NO_VALUES, false);
  return part_reshape(p, x, (Shape){2, .dims = {blocks, shape.dims[1] * PATCH_CHANNELS}},
                      NO_VALUES);
}

// Where each of a run of weights comes from. Only the order within each block of channels changes.
static Value weight_order(Parts p, Shape weight, int64_t depth) {
  int64_t all = shape_elements(weight) / depth, together = MIN(LONGEST_RUN / 2 / depth + 1, all);
  while (all % together || together * depth > LONGEST_RUN) together--;
  // `run` is below 512, so the multiplication divides it exactly.
  int64_t taps = depth / PATCH_CHANNELS, inverse = (1 << 20) / taps + 1;
  Value at = part_iota(p, together * depth, (Value){0});
  return EVAL(p,
              "run = at >> 4; block = run * inverse >> 20;"
              "block * depth + (at & 15) * taps + (run - block * taps)",
              at, inverse, depth, taps);
}

// As [filters, the patches' columns].
static Value ordered_weights(Parts p, Value weight, Value order) {
  Shape shape = value_shape(weight);
  int64_t all = shape_elements(shape), run = value_shape(order).dims[0];
  weight = part_reshape(p, weight, (Shape){2, .dims = {all / run, run}}, NO_VALUES);
  p.tile = attr_ints(p.b, (int64_t[]){1, run}, 2);
  return part_reshape(p, part_lookup(p, weight, order, 1),
                      (Shape){2, .dims = {shape.dims[0], all / shape.dims[0]}}, NO_VALUES);
}

// The filters are outermost, so that each is fetched from HBM once.
Value convolve_by_patches(Parts p, const PatchPlan *plan, FinishSums *finish) {
  Builder *b = p.b;
  p.tile = (Attr){0};
  const Patches *g = &plan->patches;
  Value x = source_of(p.whole), bias = tensor_conv_bias(p.whole);
  Shape in = value_shape(x), out = result_shape(p);
  int64_t rows = patch_outputs(g, 0), blocks = in.dims[1] / PATCH_CHANNELS, m = outputs_of(plan);
  int64_t last = (ceil_div(out.dims[2], rows) - 1) * rows, line = in.dims[3] * PATCH_CHANNELS;
  Value order = weight_order(p, value_shape(tensor_conv_weight(p.whole)), patch_depth(g));
  Value image = blocked_image(p, x, plan->top,
                              MAX(plan->top + in.dims[2], last * g->strides[0] + g->sizes[0]));
  Value weights = ordered_weights(p, tensor_conv_weight(p.whole), order);
  if (bias.ptr) bias = part_reshape(p, bias, (Shape){2, .dims = {out.dims[1], 1}}, NO_VALUES);
  Shape all = {3, {out.dims[0], out.dims[1], out.dims[2] * out.dims[3]}, out.elem};
  Value buffer = build_tensor_declare(b, buffer_type(all), NO_VALUES);

  int64_t n = MIN(plan->filters, out.dims[1]);
  Value filter = open_loop(b, out.dims[1], n, "filter");
  Value item = open_loop(b, out.dims[0], 1, "batch"), row = open_loop(b, out.dims[2], rows, "row");
  Box own = {.rank = 2};
  box_step(b, &own, ROWS, filter, n, index_const(b, out.dims[1]));
  Box slab = {2,
              {blocks, g->sizes[0] * line},
              {index_mul(b, item, index_const(b, blocks)),
               index_mul(b, row, index_const(b, g->strides[0] * line))},
              {index_const(b, blocks), index_const(b, g->sizes[0] * line)}};
  bool is_plain = !bias.ptr && !op_has_attr(p.whole, "relu") && !op_has_attr(p.whole, "scale") &&
                  element_in(out.elem, ELEMENTS_FLOATS);
  Value sums =
      part(p, "patch_matmul", VALUES(slice_block(p, slab, image), slice_block(p, own, weights)),
           is_plain ? dtype_of(out.elem)->id : PTO_F32, ATTRS({"geometry", attr_patches(b, *g)}));
  Value first = index_mul(b, row, index_const(b, out.dims[3]));
  Box made = {.rank = 2};
  box_step(b, &made, ROWS, first, m, index_const(b, all.dims[2]));
  sums = part_corner(p, sums, value_shape(sums), VALUES(made.extents[ROWS], own.extents[ROWS]));
  p.tile =
      attr_ints(b, (int64_t[]){1, even_rows(n, SQUARE), SQUARE}, 3); // so that all of this fuses
  sums = part_transpose(p, part_unsqueeze(p, sums, 0), 1, 2);
  build_tensor_assemble(b, finish(p, sums, bias.ptr ? slice_block(p, own, bias) : bias), buffer,
                        .offsets = VALUES(item, filter, first));
  for (int i = 0; i < 3; i++) build_yield(b, NO_VALUES);
  return part_reshape(p,
                      build_tensor_view(b, tensor_type(all), buffer, NO_VALUES, NO_VALUES, false),
                      out, NO_VALUES);
}
