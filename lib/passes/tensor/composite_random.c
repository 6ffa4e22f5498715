// Random tensors from Philox4x32-10 (Salmon et al., 2011), computed in i32 that wraps around.
#include "passes/tensor/composites.h"
#include <math.h>

enum { ROUNDS = 10, TILE = 2048 }; // a tile small enough for the many words that a round keeps live

// The upper 32 bits of the unsigned product.
static Value multiply_high(Parts p, Value x, uint32_t factor) {
  uint32_t upper = factor >> 16, lower = factor & 0xffff;
  return EVAL(p,
              "high = x >> 16 & 65535; low = x & 65535;"
              "t = high * lower + (low * lower >> 16 & 65535); carry = t >> 16 & 65535;"
              "middle = t & 65535; high * upper + carry + (low * upper + middle >> 16 & 65535)",
              x, upper, lower);
}

// Four words for each of so many consecutive counters.
static void philox(Parts p, int64_t blocks, Value words[4]) {
  static const uint32_t factors[] = {0xCD9E8D57, 0xD2511F53},
                        key_steps[] = {0x9E3779B9, 0xBB67AE85};
  p.tile = attr_ints(p.b, (int64_t[]){TILE}, 1);
  int64_t halves[2];
  op_ints_attr(p.whole, "counter", halves, 2);
  uint64_t key = (uint64_t)tensor_random_key(p.whole);
  unsigned __int128 counter = (unsigned __int128)halves[1] << 64 | (uint64_t)halves[0];
  uint32_t first = (uint32_t)counter;
  int64_t wraps = MIN((INT64_C(1) << 32) - first, blocks);
  Value offsets = part_iota(p, blocks, (Value){0});
  words[0] = EVAL(p, "offsets + first", offsets, first);
  for (int i = 1; i < 4; i++) {
    uint32_t before = (uint32_t)(counter >> 32 * i);
    uint32_t after = (uint32_t)((counter + (UINT64_C(1) << 32)) >> 32 * i);
    words[i] = EVAL(p, "offsets >= wraps ? after : before", offsets, wraps, after, before);
  }
  for (uint32_t round = 0; round < ROUNDS; round++) {
    Value sources[] = {words[2], words[0]};
    for (int half = 0; half < 2; half++) {
      uint32_t factor = factors[half],
               salt = (uint32_t)(key >> 32 * half) + round * key_steps[half];
      Value x = sources[half], high = multiply_high(p, x, factor), other = words[2 * half + 1];
      words[2 * half] = EVAL(p, "high ^ other ^ salt", high, other, salt);
      words[2 * half + 1] = EVAL(p, "x * factor", x, factor);
    }
  }
}

// A uniform number is the low bits of one word, as many as its fraction has. Normal ones come from
// pairs of those, by the Box-Muller transform.
Value define_random(Parts p, Value x) {
  Shape shape = result_shape(p);
  PtoDType elem = dtype_of(shape.elem)->id;
  bool normal = tensor_random_normal(p.whole);
  int bits = normal || elem == PTO_F32 ? 23 : elem == PTO_F16 ? 10 : 7, mask = (1 << bits) - 1;
  int64_t count = shape_elements(shape), blocks = ceil_div(count, 4);
  double unit = ldexp(1, -bits);
  Value draws[4];
  philox(p, blocks, draws);
  for (int i = 0; i < 4; i++)
    x = draws[i], draws[i] = EVAL(p, "real(x & mask) * unit", x, mask, unit);
  for (int i = 0; normal && i < 4; i += 2) {
    Value u = draws[i], v = draws[i + 1];
    Value radius = EVAL(p, "sqrt(log(maximum(u, 1e-7)) * -2)", u);
    Value angle = EVAL(p, "v * 6.283185307179586", v);
    draws[i] = EVAL(p, "sin(angle) * radius", angle, radius);
    draws[i + 1] = EVAL(p, "cos(angle) * radius", angle, radius);
  }
  for (int i = 0; i < 4; i++) draws[i] = part_unsqueeze(p, part_cast(p, draws[i], elem), 1);
  x = join_valid(p, values_at(draws, 4), 1);
  x = part_reshape(p, x, (Shape){1, .dims = {4 * blocks}}, NO_VALUES);
  x = part_corner(p, x, (Shape){1, .dims = {count}}, NO_VALUES);
  return part_reshape(p, x, shape, NO_VALUES);
}
