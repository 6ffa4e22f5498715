// The loops that instructions spend their time in. There is one plain set, and sets built from one
// vector source, which leave to the plain set whatever they do not speed up. Kernels neither
// allocate nor keep state, and touch nothing outside the rectangles that they are given.
#ifndef PTO_TILE_KERNELS_H
#define PTO_TILE_KERNELS_H

#include "tile/function.h"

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

// An f32 matrix cut into panels of PTO_PANEL columns. Strides count elements.
typedef struct {
  float *data;
  ptrdiff_t row_stride, panel_stride;
} PtoPanels;

// c = a b, or c += a b. Each product is summed over ascending k from zero before c is added.
// The last panel of b may be read to its full width.
typedef struct {
  PtoPanels c, b;
  const float *a;
  ptrdiff_t a_stride;
  int64_t m, n, k;
  bool accumulate;
} PtoGemm;

typedef struct {
  const char *name;
  // dst = src, whose elements are whole bytes.
  void (*convert)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols, PtoCast cast);
  // The same where src has `rows` rows and dst has `cols`.
  void (*transpose)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols,
                    PtoCast cast);
  // Fills each row of dst with the first element of a row of src, which is of the same type.
  void (*spread)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t cols);
  // A copy that goes around the cache.
  void (*stream)(const PtoRows *dst, const PtoRows *src, int64_t rows, int64_t bytes);
  // dst = f(a, b), all f32 or all 64-bit integers. dst may be a or b.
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
  void (*gemm)(const PtoGemm *gemm);
} PtoKernels;

extern const PtoKernels pto_kernels_reference, pto_kernels_portable, pto_kernels_avx2,
    pto_kernels_avx512;

// The set that PTO_KERNELS names, or else the best that this processor runs. NULL if it names none
// that this processor runs.
const PtoKernels *pto_kernels_choose(const char *name);

#endif
