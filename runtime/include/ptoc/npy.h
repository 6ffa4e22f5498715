// NumPy's .npy files, to and from a program's arguments.
#ifndef PTOC_NPY_H
#define PTOC_NPY_H

#include "ptoc/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reads a little-endian array of rank 1 to 5, in C or Fortran order, as a row-major tensor whose
// `data` the caller frees with free(). A rank-0 array of f32, i32 or i64 becomes a scalar, which
// owns nothing. Two-byte opaque elements are bf16, as ml_dtypes saves it.
PTO_API bool pto_npy_read(const char *path, PtoArgument *out_argument, PtoError *error);

// A regular file at `path` is replaced only once the new one is whole.
PTO_API bool pto_npy_write(const char *path, const PtoArgument *argument, PtoError *error);

#ifdef __cplusplus
}
#endif
#endif
