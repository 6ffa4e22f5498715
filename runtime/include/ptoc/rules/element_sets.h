// Short names for sets of element types, for the tables of instructions. It has no guard, since C++
// includes it inside a namespace.
enum {
#define PTO_DTYPE(id, code, ...) id = 1 << (code),
#include "ptoc/elements.def"
  B8 = I8 | U8,
  B16 = I16 | U16,
  B32 = I32 | U32,
  B64 = I64 | U64,
  F4 = F4E1M2 | F4E2M1,
  F8 = F8E4M3 | F8E5M2 | HIF8,
  FLOATS = F16 | F32,
  INTEGERS = B8 | B16 | B32,
  SIGNED_NUMBERS = I16 | I32 | FLOATS,
  WIDE_NUMBERS = B16 | B32 | FLOATS,
  NUMBERS = INTEGERS | FLOATS | BF16,
  LONG_NUMBERS = NUMBERS | B64,
  ANY_ELEMENT = (1 << PTO_DTYPE_COUNT) - 1,
};
