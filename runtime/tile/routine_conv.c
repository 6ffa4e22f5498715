// A convolution, as a matmul whose right factor never exists whole. Each block of it goes from the
// image straight into the panels that the kernel reads, by a table of where each tap falls.
#include "tile/gemm.h"
#include "tile/routine.h"

enum {
  AXES = 3,               // an image with fewer has 1 for the first
  BLOCK_WORDS = 64 << 10, // of the right factor, which stays in L2
  DEEPEST = 768,          // rows of a block, unless one channel has more taps
  MOST_TAPS = 256,        // in the table, which should stay in L1
};

typedef struct {
  const PtoGlobal *dst, *image, *filters;
  const int64_t *options;
  int axes;
  int64_t window[AXES], sizes[AXES], strides[AXES]; // the last two are the image's
  int64_t tap_count, channels;                      // of a group
} Conv;

// A tensor's channels are the axis before the spatial ones.
static int channel_axis(const Conv *c) { return PTO_LAST_AXIS - c->axes; }

static void finish_tap(PtoTap *tap) {
  uint32_t least = UINT32_MAX;
  int32_t most = -1, first = INT32_MIN, others = 0;
  for (int32_t lane = 0; lane < PTO_PANEL; lane++) {
    int32_t offset = tap->offsets[lane];
    least = (uint32_t)offset < least ? (uint32_t)offset : least,
    most = offset > most ? offset : most;
    first = offset >= 0 && offset - lane > first ? offset - lane : first;
  }
  first = most < 0 ? 0 : first;
  for (int32_t lane = 0; lane < PTO_PANEL; lane++)
    others |= tap->offsets[lane] >= 0 && tap->offsets[lane] - lane != first;
  tap->adjacent = !others, tap->first = first, tap->least = (int32_t)least;
  tap->reach = (uint32_t)most - least < 32 ? UINT32_MAX >> (31 - ((uint32_t)most - least)) : 0;
}

// The taps of one panel, of which `count` outputs from `first` on exist.
static void find_taps(const Conv *c, int64_t first, int64_t count, PtoTap *taps) {
  const int64_t *outputs = c->options + PTO_CONV_OUTPUTS;
  int64_t at[AXES] = {first / outputs[2] / outputs[1], first / outputs[2] % outputs[1],
                      first % outputs[2]};
  uint32_t corners[AXES][PTO_PANEL], starts[PTO_PANEL] = {0}; // these wrap in the padding
  for (int lane = 0; lane < PTO_PANEL; lane++) {
    for (int d = 0; d < AXES; d++) {
      corners[d][lane] =
          (uint32_t)(at[d] * c->options[PTO_CONV_STRIDES + d] - c->options[PTO_CONV_PADDINGS + d]);
      starts[lane] += corners[d][lane] * (uint32_t)c->strides[d];
    }
    for (int d = AXES - 1; ++at[d] == outputs[d] && d; d--) at[d] = 0;
  }
  int64_t place[AXES] = {0};
  for (PtoTap *tap = taps; tap < taps + c->tap_count; tap++) {
    uint32_t shifts[AXES], sizes[AXES], shift = 0, exist = (uint32_t)pto_min(count, PTO_PANEL);
    for (int d = 0; d < AXES; d++) {
      shifts[d] = (uint32_t)(place[d] * c->options[PTO_CONV_DILATIONS + d]),
      sizes[d] = (uint32_t)c->sizes[d];
      shift += shifts[d] * (uint32_t)c->strides[d];
    }
    for (uint32_t lane = 0; lane < PTO_PANEL; lane++) {
      bool inside = lane < exist;
      for (int d = 0; d < AXES; d++) inside &= corners[d][lane] + shifts[d] < sizes[d];
      tap->offsets[lane] = inside ? (int32_t)(starts[lane] + shift) : -1;
    }
    finish_tap(tap);
    for (int d = AXES - 1; ++place[d] == c->window[d] && d; d--) place[d] = 0;
  }
}

// Some filters of one group, for the outputs that `block` has the taps of.
static void convolve_group(PtoCore *core, const Conv *c, PtoUnfold block, const PtoView *filters,
                           PtoGemm gemm) {
  const int64_t step = block.channels;
  for (int64_t channel = 0; channel < c->channels; channel += step) {
    block.channels = pto_min(step, c->channels - channel);
    core->kernels->unfold(&block);
    PtoGemm part = gemm;
    part.k = block.channels * c->tap_count, part.accumulate = channel;
    PtoView left = pto_view_window(filters, 0, channel * c->tap_count, filters->rows, part.k);
    pto_multiply_packed(core, &part, &left);
    block.planes += step * block.plane_stride;
  }
}

// A group with one filter, as in a depthwise convolution, would use each panel only once.
static void filter_once(PtoCore *core, const Conv *c, PtoUnfold block, const PtoView *filter,
                        PtoGemm gemm) {
  int mark = core->scratch_used;
  PtoView dense =
      pto_view_is_rows(filter, PTO_F32) ? *filter : pto_temporary_copy(core, PTO_F32, filter);
  block.channels = c->channels;
  if (!pto_core_failed(core))
    core->kernels->filter(&block, pto_row(pto_view_rows(&dense), 0), gemm.c.data, gemm.n);
  core->scratch_used = mark;
}

static void convolve(PtoCore *core, const Conv *c) {
  static const char *const window_axes[] = {"43", "432", "4321"};
  const int64_t filters = c->dst->extents[PTO_LAST_AXIS - 1],
                outputs = c->dst->extents[PTO_LAST_AXIS];
  const int64_t group_filters = c->options[PTO_CONV_GROUP_FILTERS];
  PtoView weights;
  pto_view_init_dimensions(&weights, c->filters, (char[]){(char)('0' + channel_axis(c) - 1), 0},
                           window_axes[c->axes - 1]);
  int64_t parts = (c->channels * c->tap_count + DEEPEST - 1) / DEEPEST;
  PtoUnfold block = {.plane_stride = c->image->strides[channel_axis(c)],
                     .channels = (c->channels + parts - 1) / parts,
                     .tap_count = c->tap_count};
  int64_t depth = block.channels * c->tap_count;
  int64_t width = pto_min(BLOCK_WORDS / depth, MOST_TAPS * PTO_PANEL / c->tap_count);
  width = pto_round_up(pto_max(width, 1), 64);
  PtoTap *taps = pto_core_scratch(core, (size_t)(width / PTO_PANEL * c->tap_count) * sizeof *taps);
  block.taps = taps;
  block.dst = (PtoPanels){pto_core_scratch(core, (size_t)(depth * width) * sizeof(float)),
                          PTO_PANEL, depth * PTO_PANEL};
  for (int64_t col = 0; col < outputs && !pto_core_failed(core); col += width) {
    PtoGemm gemm = {.b = block.dst, .n = pto_min(width, outputs - col)};
    block.panels = pto_round_up(gemm.n, PTO_PANEL) / PTO_PANEL;
    for (int64_t i = 0; i < block.panels; i++)
      find_taps(c, c->options[PTO_CONV_FIRST_OUTPUT] + col + i * PTO_PANEL, gemm.n - i * PTO_PANEL,
                taps + i * c->tap_count);
    for (int64_t row = 0, rows; row < filters; row += rows) {
      int64_t filter = c->options[PTO_CONV_FIRST_FILTER] + row,
              pitch = c->dst->strides[PTO_LAST_AXIS - 1];
      rows = pto_min(group_filters - filter % group_filters, filters - row);
      block.planes =
          (float *)c->image->address + filter / group_filters * c->channels * block.plane_stride;
      gemm.c = (PtoPanels){(float *)c->dst->address + row * pitch + col, pitch, PTO_PANEL};
      PtoView own = pto_view_window(&weights, row, 0, rows, weights.cols);
      if (group_filters > 1) convolve_group(core, c, block, &own, gemm);
      else filter_once(core, c, block, &own, gemm);
    }
  }
}

static bool options_are_valid(const int64_t *options) {
  bool valid = options[PTO_CONV_AXES] <= AXES;
  for (int i = 0; i < PTO_CONV_OPTIONS; i++) {
    bool may_be_zero =
        i == PTO_CONV_FIRST_FILTER || i == PTO_CONV_FIRST_OUTPUT || i >= PTO_CONV_PADDINGS;
    valid &= options[i] >= !may_be_zero && options[i] <= INT32_MAX;
  }
  return valid;
}

void pto_routine_conv(const PtoRoutine *r) {
  if (!pto_routine_expects(r, options_are_valid(r->options), "sizes in range")) return;
  Conv c = {
      &r->tensors[0], &r->tensors[1], &r->tensors[2], r->options, (int)r->options[PTO_CONV_AXES],
      .tap_count = 1};
  int64_t span = 0; // of a plane
  for (int d = 0; d < AXES; d++) {
    int axis = PTO_MAX_RANK - AXES + d;
    bool exists = axis > channel_axis(&c);
    c.tap_count *= c.window[d] = exists ? c.filters->extents[axis] : 1;
    c.sizes[d] = exists ? c.image->extents[axis] : 1, c.strides[d] = c.image->strides[axis];
    span += (c.sizes[d] - 1) * c.strides[d];
  }
  c.channels = c.filters->extents[channel_axis(&c)];
  int64_t filters = c.dst->extents[PTO_LAST_AXIS - 1],
          group_filters = r->options[PTO_CONV_GROUP_FILTERS];
  int64_t groups =
      (r->options[PTO_CONV_FIRST_FILTER] + filters + group_filters - 1) / group_filters;
  bool reals = c.dst->element == PTO_F32 && c.image->element == PTO_F32 &&
               !pto_is_integer(c.filters->element);
  pto_routine_expects(r, reals && span <= INT32_MAX,
                      "an image of f32, with planes of less than 8 GiB");
  if (!c.tap_count || !c.channels) return (void)pto_step_fault(r->step, "expects weights");
  pto_routine_expects(r,
                      filters == c.filters->extents[channel_axis(&c) - 1] &&
                          c.image->extents[channel_axis(&c) - 1] == 1 &&
                          groups * c.channels <= c.image->extents[channel_axis(&c)],
                      "shapes that agree");
  if (pto_step_begin(r->step)) convolve(r->step->core, &c);
}
