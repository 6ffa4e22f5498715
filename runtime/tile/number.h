// Element formats: reading, writing and rounding single values.
#ifndef PTO_TILE_NUMBER_H
#define PTO_TILE_NUMBER_H

#include "ptoc/tile.h"

#include <string.h>

static inline int pto_bits(PtoElement element) { return pto_formats[element].bits; }
static inline const char *pto_element_name(PtoElement element) { return pto_formats[element].name; }
static inline bool pto_is_integer(PtoElement element) { return PTO_INTEGERS >> element & 1; }

// How a value that the destination cannot hold is converted. All zeros is IEEE 754's default.
typedef struct {
  PtoRound round;
  bool saturate; // clamp, rather than wrap or overflow to infinity
} PtoCast;

// The bits of element `index`. Of two 4-bit elements in a byte, the first is the low one.
static inline uint64_t pto_bits_load(PtoElement element, const void *data, int64_t index) {
  const uint8_t *bytes = data;
  uint64_t bits = 0;
  switch (pto_bits(element)) {
  case 4: return bytes[index >> 1] >> (index & 1) * 4 & 15;
  case 8: return bytes[index];
  case 16: memcpy(&bits, bytes + 2 * index, 2); return bits;
  case 32: memcpy(&bits, bytes + 4 * index, 4); return bits;
  default: memcpy(&bits, bytes + 8 * index, 8); return bits;
  }
}

static inline void pto_bits_store(PtoElement element, void *data, int64_t index, uint64_t bits) {
  uint8_t *bytes = data;
  int shift = (int)(index & 1) * 4;
  switch (pto_bits(element)) {
  case 4: bytes[index >> 1] = (bytes[index >> 1] & ~(15 << shift)) | (bits & 15) << shift; break;
  case 8: bytes[index] = (uint8_t)bits; break;
  case 16: memcpy(bytes + 2 * index, &bits, 2); break;
  case 32: memcpy(bytes + 4 * index, &bits, 4); break;
  default: memcpy(bytes + 8 * index, &bits, 8); break;
  }
}

uint64_t pto_bits_from_real(PtoElement to, double value, PtoCast cast);
uint64_t pto_bits_from_scalar(PtoElement to, PtoScalar scalar);
uint64_t pto_bits_convert(PtoElement to, PtoElement from, uint64_t bits, PtoCast cast);
int64_t pto_bits_to_integer(PtoElement from, uint64_t bits);

// To an integral value.
double pto_round(double value, PtoRound mode);

// An f32 factor as the cube takes it in TF32 mode. `control` is the core's register.
double pto_round_factor(double value, PtoChip chip, uint64_t control);

#endif
