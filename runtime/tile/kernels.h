// The loops that instructions spend their time in. There is one plain set, and sets built from one
// vector source, which leave to the plain set whatever they do not speed up. Kernels neither
// allocate nor keep state, and touch nothing outside the rectangles that they are given.
#ifndef PTO_TILE_KERNELS_H
#define PTO_TILE_KERNELS_H

#include "tile/fused.h"

// Rows of adjacent elements, `stride` bytes apart.
typedef struct {
  char *data;
  ptrdiff_t stride;
  PtoElement element;
  bool splat; // only for a and b of `map`, b of `compare` and `select`: each row is its first
              // element, repeated
  // Only for dst of `map`: memory, as long as the rows, that an exponential fetches meanwhile.
  const char *ahead;
} PtoRows;

static inline void *pto_row(PtoRows rows, int64_t index) { return rows.data + index * rows.stride; }

enum { PTO_PANEL = 16 };

// A matrix of 32-bit elements, cut into panels of PTO_PANEL columns. Strides count elements.
typedef struct {
  float *data;
  ptrdiff_t row_stride, panel_stride;
} PtoPanels;

// Memory to prefetch: `rows` runs of `bytes`, of which the first has `done` behind it.
typedef struct {
  const char *row;
  ptrdiff_t stride;
  int64_t bytes, rows, done;
} PtoAhead;

// What a 32-bit lane of a factor holds: one f32, or else neighbours along k. The sums of integers
// are i32. Only some processors multiply the last two; bf16 then takes subnormals for zeros.
typedef enum { PTO_LANE_F32, PTO_LANE_I16, PTO_LANE_BF16, PTO_LANE_I8 } PtoLane;
static inline bool pto_lane_has_integers(PtoLane lane) {
  return lane == PTO_LANE_I16 || lane == PTO_LANE_I8;
}
static inline int pto_lane_terms(PtoLane lane) {
  return lane == PTO_LANE_F32 ? 1 : lane == PTO_LANE_I8 ? 4 : 2;
}

// c = a b, or c += a b. Each product is summed over ascending k from zero before c is added.
// The rows of b's panels adjoin, and the last may be read to its full width. Multiples of PTO_STRIP
// rows go fastest.
enum { PTO_STRIP = 6 };
typedef struct {
  PtoPanels c, b;
  const float *a;
  ptrdiff_t a_stride;
  int64_t m, n, k;
  bool accumulate;
  PtoLane lane;
  PtoAhead ahead[2]; // the kernel may work through these meanwhile
} PtoGemm;

// What `pack` and `thin` take as a right factor.
static inline bool pto_is_plain_factor(PtoElement element) {
  return element == PTO_F32 || element == PTO_F16 || element == PTO_BF16 || element == PTO_I8;
}

// c = a b, summed in any order. For floats, a and c are f32. For bytes, c is i32 and a has an i16
// and a zero for each. The rows of both are padded to a multiple of 32 elements, a's with zeros.
enum { PTO_THIN_ROWS = 12 };
typedef struct {
  PtoRows c, a, b;
  int64_t m, n, k; // m is at most PTO_THIN_ROWS
  bool transposed; // the rows of b run along k
  void *spare;     // otherwise, aligned room for m + 1 rows of c
} PtoThin;

// `count` rectangles of `rows` by `cols` in src, each a step in bytes from the last.
typedef struct {
  PtoRows dst, src;
  ptrdiff_t dst_step, src_step;
  int64_t rows, cols, count;
  bool transposed;
} PtoBoxes;

// Where one tap of a convolution's window falls, for each of a panel's outputs.
typedef struct {
  int32_t offsets[PTO_PANEL]; // in a channel's plane; negative in the padding
  bool adjacent;              // the others are each `first` plus its lane
  int32_t first, least;
  uint32_t
      reach; // a bit for each element from the least offset to the greatest; 0 if they are more
} PtoTap;

// An image as the right factor of a matmul, with a row for each tap of each channel.
typedef struct {
  PtoPanels dst;
  const float *planes;
  ptrdiff_t plane_stride; // in elements
  const PtoTap *taps;     // for each panel, each of its taps
  int64_t channels, panels, tap_count;
} PtoUnfold;

// The positions of the first `wanted` of `count` keys, in a stable order. The keys are f32, among
// which NaN is the greatest, or i32.
typedef struct {
  int32_t *positions;
  const void *keys;
  int64_t count, wanted; // both are positive
  bool integers, descending;
  int32_t *spare; // room for pto_sort_spare of them
} PtoSort;
static inline int64_t pto_sort_spare(int64_t count) { return 4 * (count + PTO_PANEL); }

typedef struct {
  const char *name;
  // dst = src, whose elements are whole bytes. They are apart, or else the same.
  void (*convert)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols, PtoCast cast);
  // The same where src has `rows` rows and dst has `cols`.
  void (*transpose)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast);
  // dst = src, both f32, rounded to whole numbers.
  void (*round)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols, PtoRound mode);
  // Fills each row of dst with the first element of a row of src, which is of the same type.
  void (*spread)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols);
  // A copy that goes around the cache.
  void (*stream)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t bytes);
  // dst = f(a, b), all f32, all i32 or all 64-bit integers. dst may be a or b.
  void (*map)(PtoFunction f, const PtoRows *dst, const PtoRows *a, const PtoRows *b, int64_t rows,
              int64_t cols);
  // Folds each row of src, in any order, into the first element of a row of dst.
  void (*fold)(PtoFunction f, const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols);
  // Sets a bit of `mask` for each element, from the lowest, and clears the rest of the last byte.
  void (*compare)(PtoComparison how, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                  int64_t rows, int64_t cols);
  // dst = mask ? a : b, for elements of any one type.
  void (*select)(const PtoRows *dst, const PtoRows *mask, const PtoRows *a, const PtoRows *b,
                 int64_t rows, int64_t cols);
  // Does as `convert` or `transpose` for each box, exactly; or does nothing, and returns false.
  bool (*boxes)(const PtoBoxes *boxes);
  // Makes a row of lanes from as many rows of src as a lane has terms, the last with zeros.
  void (*pack)(PtoLane lane, const PtoPanels *dst, const PtoRows *src, int64_t rows, int64_t cols);
  void (*unfold)(const PtoUnfold *unfold);
  // The first `count` columns of a row of weights times that factor, which is not stored.
  void (*filter)(const PtoUnfold *unfold, const float *weights, float *dst, int64_t count);
  bool (*multiplies)(PtoLane lane); // whether `pack` and `gemm` take such lanes on this processor
  void (*thin)(const PtoThin *thin);
  void (*gemm)(PtoGemm *gemm);
  void (*sort)(const PtoSort *sort);
  void (*fused)(const PtoFusedLoop *loop);
} PtoKernels;

extern const PtoKernels pto_kernels_reference, pto_kernels_portable, pto_kernels_avx2,
    pto_kernels_avx512;

// The set that PTO_KERNELS names, or else the best that this processor runs. NULL if it names none
// that this processor runs.
const PtoKernels *pto_kernels_choose(const char *name);

#endif
