// A convolution's image, read by the table of its taps.
#include "tile/vector/simd.h"

// What a tap meets for the outputs from `lane` on. The memory of the padding is not touched.
INLINE Floats load_tap(const float *plane, const PtoTap *tap, int lane) {
  Ints offsets = (Ints)load(tap->offsets + lane);
#if defined(X86) && LANES == 16
  __mmask16 inside = (__mmask16)lanes_set(offsets >= 0);
  if (tap->adjacent) return _mm512_maskz_loadu_ps(inside, plane + tap->first);
  if (tap->reach) { // as with a stride of 2
    Floats low = _mm512_maskz_loadu_ps((__mmask16)tap->reach, plane + tap->least);
    Floats high = _mm512_maskz_loadu_ps((__mmask16)(tap->reach >> 16), plane + tap->least + 16);
    return _mm512_maskz_permutex2var_ps(inside, low, (__m512i)(offsets - tap->least), high);
  }
  return _mm512_mask_i32gather_ps(splat(0), inside, (__m512i)offsets, plane, sizeof *plane);
#elif defined(X86)
  if (tap->adjacent) return _mm256_maskload_ps(plane + tap->first + lane, (__m256i)~offsets);
  return _mm256_mask_i32gather_ps(splat(0), plane, (__m256i)offsets, (Floats)~offsets, 4);
#else
  if (tap->adjacent && !any_lane(offsets < 0)) return load(plane + offsets[0]);
  Floats v;
  EACH(LANES) v[j] = offsets[j] < 0 ? 0 : plane[offsets[j]];
  return v;
#endif
}

static void unfold(const PtoUnfold *given) {
  const PtoUnfold u = *given;
  for (int64_t channel = 0; channel < u.channels; channel++) {
    const float *plane = u.planes + channel * u.plane_stride;
    const PtoTap *tap = u.taps;
    for (int64_t panel = 0; panel < u.panels; panel++) {
      float *to = u.dst.data + panel * u.dst.panel_stride + channel * u.tap_count * PTO_PANEL;
      __builtin_prefetch(plane + 2 * u.plane_stride + tap[u.tap_count / 2].first);
      for (int64_t i = 0; i < u.tap_count; i++, tap++, to += PTO_PANEL) {
        UNROLL for (int lane = 0; lane < PTO_PANEL; lane += LANES)
            store(to + lane, load_tap(plane, tap, lane));
      }
    }
  }
}

static void filter(const PtoUnfold *given, const float *weights, float *dst, int64_t count) {
  const PtoUnfold u = *given;
  for (int64_t col = 0; col < count; col += LANES) {
    const PtoTap *taps = u.taps + col / PTO_PANEL * u.tap_count;
    const float *weight = weights;
    Floats sum = {0};
    for (int64_t channel = 0; channel < u.channels; channel++)
      for (int64_t i = 0; i < u.tap_count; i++)
        sum = multiply_add(
            splat(*weight++),
            load_tap(u.planes + channel * u.plane_stride, &taps[i], (int)(col % PTO_PANEL)), sum);
    if (count - col >= LANES) store(dst + col, sum);
    else store_some(dst + col, sum, count - col);
  }
}
