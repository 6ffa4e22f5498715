// The rows of ptoc/elements.def, as C sees them.
#ifndef PTOC_ELEMENTS_H
#define PTOC_ELEMENTS_H

#include "ptoc/base.h"
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  PTO_KIND_IEEE,        // with infinities and NaNs
  PTO_KIND_NO_INFINITY, // all ones is NaN
  PTO_KIND_FINITE,      // every code is a number
  PTO_KIND_POWER,       // an unsigned power of two; all ones is NaN
  PTO_KIND_TAPERED,     // HiFloat8: a prefix says how the bits are divided
  PTO_KIND_SIGNED,
  PTO_KIND_UNSIGNED
} PtoKind;

typedef struct {
  PtoDType id;
  int bits;
  int bytes; // of an element of a tensor
  PtoKind kind;
  int exponent_bits, mantissa_bits;
  const char *name, *cpp, *member, *mlir, *numpy; // "f16", "half", "FLOAT16", "f16", "float16"
} PtoFormat;

PTO_API extern const PtoFormat pto_formats[PTO_DTYPE_COUNT];

// A set of element types has the bit 1 << PtoDType for each.
typedef uint32_t PtoElements;

enum {
  PTO_INTEGERS = 0
#define PTO_DTYPE(id, code, name, bits, kind, ...) | (PTO_KIND_##kind >= PTO_KIND_SIGNED) << (code)
#include "ptoc/elements.def"
};

// The integer type of 8, 16, 32 or 64 bits and of that kind; PTO_DTYPE_COUNT if there is none.
PTO_API PtoDType pto_integer_type(int bits, PtoKind kind);

typedef struct {
  char text[192];
} PtoElementsText;
PTO_API PtoElementsText pto_elements_text(PtoElements elements); // "i32, f16 or f32"

#ifdef __cplusplus
}
#endif
#endif
