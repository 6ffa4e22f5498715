// Instructions in which each lane is computed by itself.
#include "vf/vf.h"

enum { FLOATS = PTO_VF_BYTES / 4 };

// The lanes of a register of any floats, as f32.
typedef struct {
  _Alignas(64) float at[2 * FLOATS];
} Reals;

static PtoRows row_of(const void *data, PtoElement element) {
  return (PtoRows){.data = (char *)data, .element = element};
}

static void cast(const VfStep *step, PtoRows to, PtoRows from, int count) {
  step->core->kernels->convert(&to, &from, 1, count, (PtoCast){0});
}

static const float *widen(const VfStep *step, Reals *room, const void *lanes) {
  if (step->from == PTO_F32) return lanes;
  cast(step, row_of(room, PTO_F32), row_of(lanes, step->from), 2 * FLOATS);
  return room->at;
}

static void narrow(const VfStep *step, void *lanes, const Reals *reals) {
  cast(step, row_of(lanes, step->from), row_of(reals, PTO_F32), vf_lanes(step->from));
}

// The second source, or else the scalar in every lane.
static const uint8_t *second_source(const VfStep *step, VfRegister *room) {
  if (step->b) return step->b->bytes;
  step->kernels->fill(room, vf_repeated(vf_scalar(step, step->from), vf_size(step->from)));
  return room->bytes;
}

static void map_reals(const VfStep *step, PtoFunction f, float *dst, const float *a,
                      const float *b) {
  if (step->kernels->reals(f, dst, a, b, 0)) return;
  PtoRows to = row_of(dst, PTO_F32), x = row_of(a, PTO_F32), y = row_of(b, PTO_F32);
  step->core->kernels->map(f, &to, &x, &y, 1, FLOATS);
}

static int64_t integer_at(PtoElement element, const void *lanes, int lane) {
  return pto_bits_to_integer(element, pto_bits_load(element, lanes, lane));
}

static void map(const VfStep *step, PtoFunction f, PtoElement element, void *dst, const void *a,
                const void *b) {
  if (element == PTO_F32) return map_reals(step, f, dst, a, b);
  if (!pto_is_integer(element)) {
    Reals x, y;
    widen(step, &x, a), widen(step, &y, b);
    for (int i = 0; i < 2 * FLOATS; i += FLOATS) map_reals(step, f, x.at + i, x.at + i, y.at + i);
    return narrow(step, dst, &x);
  }
  if (step->kernels->integers(f, element, dst, a, b)) return;
  for (int i = 0; i < vf_lanes(element); i++)
    pto_bits_store(element, dst, i,
                   (uint64_t)pto_function_integer(f, integer_at(element, a, i),
                                                  integer_at(element, b, i), element == PTO_U64));
}

void vf_map(const VfStep *step) {
  PtoFunction f = (PtoFunction)step->row->variant;
  if (step->from == PTO_F32 && vf_is_full(step->mask, sizeof(float))) { // most of the time
    double scalar;
    memcpy(&scalar, &step->number, sizeof scalar);
    if (step->kernels->reals(f, (float *)step->result, (const float *)step->a,
                             (const float *)step->b, (float)scalar))
      return;
  }
  VfRegister lanes;
  const uint8_t *b = pto_function_is_unary(f) ? step->a->bytes : second_source(step, &lanes);
  map(step, f, step->from, &lanes, step->a, b);
  vf_finish(step, &lanes, vf_size(step->from));
}

void vf_bitwise(const VfStep *step) {
  VfRegister lanes;
  map(step, (PtoFunction)step->row->variant, PTO_U32, &lanes, step->a, step->b ? step->b : step->a);
  vf_finish(step, &lanes, vf_size(step->from));
}

void vf_shift(const VfStep *step) {
  VfRegister lanes = {0};
  int size = vf_size(step->from);
  PtoElement amounts = pto_integer_type(8 * size, PTO_KIND_SIGNED);
  for (int i = 0; i < vf_lanes(step->from); i++) {
    int64_t by = integer_at(amounts, step->b, i);
    bool left = (step->row->variant == PTO_FN_SHL) == (by >= 0);
    int64_t shifted =
        pto_function_integer(left ? PTO_FN_SHL : PTO_FN_SHR, integer_at(step->from, step->a, i),
                             pto_function_integer(PTO_FN_ABS, by, 0, false), step->from == PTO_U64);
    pto_bits_store(step->from, &lanes, i, (uint64_t)shifted);
  }
  vf_finish(step, &lanes, size);
}

void vf_distance(const VfStep *step) {
  VfRegister high, low;
  map(step, PTO_FN_MAX, step->from, &high, step->a, step->b);
  map(step, PTO_FN_MIN, step->from, &low, step->a, step->b);
  map(step, PTO_FN_SUB, step->from, &high, &high, &low);
  vf_finish(step, &high, vf_size(step->from));
}

// With the variant, the result is a factor, and otherwise the addend.
void vf_multiply_add(const VfStep *step) {
  VfRegister room, lanes;
  const void *b = second_source(step, &room), *factor = step->row->variant ? step->result : b,
             *addend = step->row->variant ? b : step->result;
  if (pto_is_integer(step->from)) {
    map(step, PTO_FN_MUL, step->from, &lanes, step->a, factor);
    map(step, PTO_FN_ADD, step->from, &lanes, &lanes, addend);
  } else {
    Reals rooms[3];
    const float *x = widen(step, rooms, step->a), *y = widen(step, rooms + 1, factor),
                *z = widen(step, rooms + 2, addend);
    for (int i = 0; i < vf_lanes(step->from); i += FLOATS)
      step->kernels->multiply_add(rooms->at + i, x + i, y + i, z + i);
    narrow(step, &lanes, rooms);
  }
  vf_finish(step, &lanes, vf_size(step->from));
}

void vf_exp_difference(const VfStep *step) {
  Reals a, b;
  if (step->from == PTO_F32) {
    bool is_full = vf_is_full(step->mask, sizeof(float));
    map_reals(step, PTO_FN_EXPDIF, is_full ? (float *)step->result : a.at, (const float *)step->a,
              (const float *)step->b);
    if (!is_full) vf_finish(step, &a, sizeof(float));
    return;
  }
  int part = vf_part(step) & 1;
  widen(step, &a, step->a), widen(step, &b, step->b);
  for (int i = 0; i < FLOATS; i++) a.at[i] = a.at[2 * i + part], b.at[i] = b.at[2 * i + part];
  map_reals(step, PTO_FN_EXPDIF, a.at, a.at, b.at);
  for (int i = 0; i < FLOATS; i++)
    if (!vf_bit(step->mask, 4 * i + 2 * part)) a.at[i] = 0;
  step->kernels->copy(step->result, &a);
}

void vf_long_multiply(const VfStep *step) {
  for (int i = 0; i < FLOATS; i++) {
    uint64_t both = (uint64_t)integer_at(step->from, step->a, i) *
                    (uint64_t)integer_at(step->from, step->b, i) * vf_bit(step->mask, 4 * i);
    pto_bits_store(PTO_U32, step->result, i, both);
    pto_bits_store(PTO_U32, step->second, i, both >> 32);
  }
}

// a - b is a + ~b + 1, so its carry says that it has not borrowed.
void vf_carry(const VfStep *step) {
  bool subtracts = step->row->variant == PTO_FN_SUB;
  const VfRegister *in = vf_carry_in(step);
  uint64_t carries[4] = {0};
  for (int i = 0; i < FLOATS; i++) {
    uint32_t b = (uint32_t)pto_bits_load(PTO_U32, step->b, i);
    uint64_t sum = pto_bits_load(PTO_U32, step->a, i) + (subtracts ? ~b : b) +
                   (in ? vf_bit(in, 4 * i) : subtracts);
    if (!vf_bit(step->mask, 4 * i)) sum = 0;
    pto_bits_store(PTO_U32, step->result, i, sum);
    vf_set_bit(carries, 4 * i, sum >> 32);
  }
  memcpy(step->second->bits, carries, sizeof carries);
}

void vf_compare(const VfStep *step) {
  VfRegister room, holds = {0};
  int size = vf_size(step->from);
  PtoRows to = row_of(&holds, PTO_U8), a = row_of(step->a, step->from),
          b = row_of(second_source(step, &room), step->from);
  step->core->kernels->compare((PtoComparison)vf_choice(step), &to, &a, &b, 1,
                               vf_lanes(step->from));
  uint64_t bits[4] = {0};
  for (int i = 0; i < vf_lanes(step->from); i++) vf_set_bit(bits, i * size, vf_bit(&holds, i));
  for (int i = 0; i < 4; i++) step->result->bits[i] = bits[i] & step->mask->bits[i];
}

void vf_select(const VfStep *step) {
  uint64_t active[4];
  vf_active_bytes(step->mask, vf_size(step->from), active);
  step->kernels->blend(step->result, active, step->a, step->b);
}
