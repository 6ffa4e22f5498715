// Feature maps and filters.
#include "tile/conv.h"

#include "tile/handlers.h"

#include <inttypes.h>
#include <string.h>

// An element's coordinates. Channels and filters may be cut into blocks, written c and n in a
// layout, and then C and N number the blocks.
static const char coordinates[] = "GNCDHWnc";
enum { G, N, C, D, H, W, N0, C0, COORDINATES };

static const char *const layouts[PTO_LAYOUT_COUNT] = {
    [PTO_LAYOUT_NCHW] = "NCHW",
    [PTO_LAYOUT_GNCHW] = "GNCHW",
    [PTO_LAYOUT_NHWC] = "NHWC",
    [PTO_LAYOUT_NCDHW] = "NCDHW",
    [PTO_LAYOUT_NC1HWC0] = "NCHWc",
    [PTO_LAYOUT_GNC1HWC0] = "GNCHWc",
    [PTO_LAYOUT_NDC1HWC0] = "NDCHWc",
    [PTO_LAYOUT_FRACTAL_Z] = "GCHWNnc",
    [PTO_LAYOUT_FRACTAL_Z_3D] = "DCHWNnc",
};

typedef struct {
  int64_t extent[COORDINATES], stride[COORDINATES], size;
} Geometry;

static int coordinate(char letter) { return (int)(strchr(coordinates, letter) - coordinates); }

static bool is_filter(PtoLayout layout) {
  return layout == PTO_LAYOUT_FRACTAL_Z || layout == PTO_LAYOUT_FRACTAL_Z_3D;
}

static int64_t block_of(const PtoConvTile *conv) {
  return 256 / pto_bits(conv->tile.type->element);
}

static void lay_out(Geometry *geometry, const char *order) {
  geometry->size = 1;
  for (size_t i = strlen(order); i--;) {
    geometry->stride[coordinate(order[i])] = geometry->size;
    geometry->size *= geometry->extent[coordinate(order[i])];
  }
}

static const PtoConvTile *conv_operand(PtoStep *step, int index) {
  const PtoConvTile *conv = step->operands[index];
  if (!conv->tile.type->is_conv) return pto_step_fault(step, "needs a ConvTile"), NULL;
  if (!layouts[conv->format])
    return pto_step_fault(step, "a ConvTile of layout %s is not supported",
                          pto_layout_name(conv->format)),
           NULL;
  for (int d = 0; d < conv->rank; d++)
    if (conv->shape[d] < 0 || conv->shape[d] > conv->tile.type->cols)
      return pto_step_fault(step, "dimension %d of a ConvTile is %" PRId64, d, conv->shape[d]),
             NULL;
  return conv;
}

// Of a feature map. Its shape may leave out a last dimension of 32 bytes.
static Geometry map_geometry(PtoStep *step, const PtoConvTile *conv) {
  Geometry geometry = {.extent = {1, 1, 1, 1, 1, 1, 1, 1}};
  const char *order = layouts[conv->format];
  int rank = (int)strlen(order);
  if (conv->rank != rank && (conv->rank != rank - 1 || order[rank - 1] != 'c')) {
    pto_step_fault(step, "a %s tile of %d dimensions is not supported",
                   pto_layout_name(conv->format), conv->rank);
    return geometry;
  }
  for (int d = 0; d < rank; d++)
    geometry.extent[coordinate(order[d])] = d < conv->rank ? conv->shape[d] : block_of(conv);
  lay_out(&geometry, order);
  return geometry;
}

// A filter's shape runs its leading dimensions together, so they come from the map it is made of.
static Geometry filter_geometry(PtoStep *step, const PtoConvTile *conv, Geometry geometry) {
  int64_t channels = geometry.extent[C] * geometry.extent[C0];
  if (conv->rank < 4 || conv->shape[conv->rank - 1] == 0)
    return pto_step_fault(step, "a filter's shape must end in N1, N0 and C0"), geometry;
  geometry.extent[C0] = conv->shape[conv->rank - 1];
  geometry.extent[N0] = conv->shape[conv->rank - 2];
  geometry.extent[N] = conv->shape[conv->rank - 3];
  geometry.extent[C] = pto_round_up(channels, geometry.extent[C0]) / geometry.extent[C0];
  lay_out(&geometry, layouts[conv->format]);
  return geometry;
}

// Where element (g, n, c, d, h, w) is, or -1 if there is none.
static int64_t locate(const Geometry *geometry, const int64_t element[N0]) {
  int64_t at[COORDINATES], offset = 0;
  memcpy(at, element, N0 * sizeof *at);
  at[N0] = at[N] % geometry->extent[N0], at[N] /= geometry->extent[N0];
  at[C0] = at[C] % geometry->extent[C0], at[C] /= geometry->extent[C0];
  for (int i = 0; i < COORDINATES; i++) {
    if (at[i] < 0 || at[i] >= geometry->extent[i]) return -1;
    offset += at[i] * geometry->stride[i];
  }
  return offset;
}

// Blocks are filled up with zeros.
void pto_conv_reorder(PtoStep *step) {
  const PtoConvTile *to = conv_operand(step, 0), *from = conv_operand(step, 1);
  if (!to || !from) return;
  Geometry in = map_geometry(step, from);
  Geometry out = is_filter(to->format) ? filter_geometry(step, to, in) : map_geometry(step, to);
  if (is_filter(to->format) && in.extent[G] > 1 && !pto_chips[from->tile.type->chip].is_host) {
    // A chip takes the source's groups to lie as far apart as padded ones would.
    int64_t pitch = pto_max(out.extent[N] * out.extent[N0], in.extent[N]) * in.stride[N];
    in.size += (in.extent[G] - 1) * (pitch - in.stride[G]);
    in.stride[G] = pitch;
  }
  PtoView *dst = pto_step_flat(step, 0, PTO_WRITE, out.size),
          *src = pto_step_flat(step, 1, PTO_READ, in.size);
  pto_step_same_element(step, dst, src);
  pto_step_scratch(step, 2);
  if (!pto_step_begin(step) || in.size == 0) return;
  PtoView saved = pto_temporary_copy(step->core, src->element, src);
  for (int64_t i = 0; i < out.size && saved.data; i++) {
    int64_t at[COORDINATES];
    for (int j = 0; j < COORDINATES; j++)
      at[j] = out.stride[j] ? i / out.stride[j] % out.extent[j] : 0;
    at[N] = at[N] * out.extent[N0] + at[N0];
    at[C] = at[C] * out.extent[C0] + at[C0];
    int64_t offset = locate(&in, at);
    pto_view_set(dst, 0, i, offset < 0 ? 0 : pto_view_get(&saved, 0, offset));
  }
}

// The elements keep their order. An NDC1HWC0 tensor has no room for C0 in its shape.
void pto_conv_transfer(PtoStep *step, int tile_index, int global_index) {
  const PtoConvTile *conv = conv_operand(step, tile_index);
  const PtoGlobal *global = step->operands[global_index];
  if (!conv) return;
  bool loads = tile_index == 0, six = global->format == PTO_LAYOUT_NDC1HWC0;
  PtoView *outer = pto_step_add_global(step, global_index, loads ? PTO_READ : PTO_WRITE);
  pto_view_init_dimensions(outer, global, six ? "43210" : "3210", six ? "" : "4");
  if (six) outer->cols = block_of(conv);
  if (global->format != conv->format)
    pto_step_fault(step, "a move between layouts %s and %s is not supported",
                   pto_layout_name(global->format), pto_layout_name(conv->format));
  if (step->call->options[0]) pto_step_fault(step, "a ConvTile can only be stored as it is");
  if (!outer->data) pto_step_fault(step, "the global tensor is null");
  pto_step_recast(step, tile_index, conv->tile.type->element, outer->rows, outer->cols);
  PtoView *inner = pto_step_valid(step, tile_index, loads ? PTO_WRITE : PTO_READ);
  pto_step_same_element(step, inner, outer);
  if (pto_step_begin(step))
    pto_copy(step->core, loads ? inner : outer, loads ? outer : inner, (PtoCast){0});
}

// The shape is [C1 H W, N1, N0, C0] or [C1, H, W, N, C0].
void pto_conv_as_matrix(PtoStep *step, int index) {
  const PtoConvTile *conv = conv_operand(step, index);
  if (!conv) return;
  const int64_t *shape = conv->shape;
  if (!is_filter(conv->format) || conv->rank < 4 || conv->rank > 5 ||
      shape[conv->rank - 1] != block_of(conv))
    return (void)pto_step_fault(step, "needs a FRACTAL_Z filter of four or five dimensions");
  int64_t blocks = conv->rank == 4 ? shape[0] : shape[0] * shape[1] * shape[2];
  int64_t filters = conv->rank == 4 ? shape[1] * shape[2] : shape[3];
  PtoTileType *type =
      pto_step_recast(step, index, conv->tile.type->element, blocks * block_of(conv), filters);
  type->box = PTO_BOX_COL_MAJOR, type->box_rows = (int32_t)block_of(conv), type->box_cols = 16;
}

static int64_t outputs(int64_t size, int before, int after, int filter, int dilation, int stride) {
  int64_t room = size + before + after - dilation * (filter - 1) - 1;
  return room < 0 || stride == 0 || filter == 0 ? 0 : room / stride + 1;
}

// A row for each output pixel; a column for each channel block, filter position and channel in it.
void pto_run_image_to_columns(PtoStep *step) {
  const PtoConvTile *conv = conv_operand(step, 1);
  if (!conv) return;
  Geometry in = map_geometry(step, conv);
  PtoView *dst = pto_step_valid(step, 0, PTO_WRITE),
          *src = pto_step_flat(step, 1, PTO_READ | PTO_SOME, in.size);
  const uint8_t *pad = conv->padding;
  int64_t width =
      outputs(in.extent[W], pad[0], pad[1], conv->filter_w, conv->dilation_w, conv->stride_w);
  int64_t height =
      outputs(in.extent[H], pad[2], pad[3], conv->filter_h, conv->dilation_h, conv->stride_h);
  pto_step_same_element(step, dst, src);
  if (width == 0 || height == 0 || in.size == 0)
    pto_step_fault(step, "the filter does not fit the padded map");
  if (conv->transpose) pto_step_fault(step, "SetTranspose is not supported");
  if ((conv->height && conv->height != in.extent[H]) ||
      (conv->width && conv->width != in.extent[W]))
    pto_step_fault(step, "the map is set to %dx%d, but its shape says %" PRId64 "x%" PRId64,
                   conv->height, conv->width, in.extent[H], in.extent[W]);
  if (!pto_step_begin(step)) return;

  int64_t block = in.extent[C0], taps = (int64_t)conv->filter_h * conv->filter_w;
  // A pixel's block of channels moves at once, where it lies in one run and is taken whole.
  bool by_blocks = in.stride[C0] == 1 && pto_bits(dst->element) >= 8 &&
                   step->call->options[1] % block == 0 && dst->cols % block == 0;
  int64_t run = by_blocks ? block : 1;
  PtoView made = pto_temporary(step->core, dst->element, dst->rows, dst->cols);
  for (int64_t r = 0; r < made.rows; r++) {
    for (int64_t c = 0; c < made.cols; c += run) {
      int64_t pixel = step->call->options[0] + r, k = step->call->options[1] + c;
      int64_t tap = k / block % taps, plane = k / block / taps;
      int64_t at[N0] = {
          [N] = pixel / width / height,
          [C] = plane % in.extent[C] * block + k % block,
          [D] = plane / in.extent[C],
          [H] = pixel / width % height * conv->stride_h + tap / conv->filter_w * conv->dilation_h -
                pad[2],
          [W] = pixel % width * conv->stride_w + tap % conv->filter_w * conv->dilation_w - pad[0],
      };
      int64_t offset = locate(&in, at);
      if (by_blocks && offset >= 0)
        memcpy(pto_view_address(&made, r * made.cols + c),
               pto_view_address(src, src->start + offset),
               (size_t)(run * pto_bits(dst->element) / 8));
      else
        for (int64_t i = 0; i < run; i++)
          pto_view_set(&made, r, c + i, offset < 0 ? conv->pad_bits : pto_view_get(src, 0, offset));
    }
  }
  pto_copy(step->core, dst, &made, (PtoCast){0});
}
