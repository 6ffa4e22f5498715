// NumPy's .npy files.
#ifndef PTOC_NPY_H
#define PTOC_NPY_H

#include "ptoc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PTO_NPY_MAX_RANK = 64 }; // NumPy's own limit

// Dense and row-major. With rank 0 it has one element.
typedef struct {
  PtoDType dtype;
  int rank;
  int64_t shape[PTO_NPY_MAX_RANK];
  void *data;
  size_t size; // in bytes
} PtoArray;

// Gives an array with a dtype and a shape its zeroed data. Arrays lie far apart, so that an access
// that strays from one does not land in another.
PTO_API bool pto_array_allocate(PtoArray *array, PtoError *error);
PTO_API void pto_array_free(PtoArray *array); // a zeroed one too

// Reads a little-endian array in C or Fortran order. Opaque elements are as ml_dtypes saves them:
// bf16 if they have two bytes, and if one, any smaller float, which is read as f8e4m3.
PTO_API bool pto_npy_read(const char *path, PtoArray *out_array, PtoError *error);

// A regular file at `path` is replaced only once the new one is whole.
PTO_API bool pto_npy_write(const char *path, const PtoArray *array, PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
