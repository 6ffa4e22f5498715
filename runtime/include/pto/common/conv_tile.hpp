// A tile of up to six dimensions, with the geometry of the convolution that reads it.
#ifndef PTO_COMMON_CONV_TILE_HPP
#define PTO_COMMON_CONV_TILE_HPP

#include "pto/common/global_tensor.hpp"
#include "pto/common/pto_tile.hpp"

namespace pto {

template <int... Extents> struct ConvTileShape {
  static constexpr int totalDimCount = sizeof...(Extents);
  static constexpr int dynamicDimCount = ((Extents == DYNAMIC) + ...);
  static constexpr int64_t staticShape[6] = {Extents...};

  template <class... Values> static void set(int64_t *shape, Values... values) {
    pto_impl::set_dynamic<Extents...>(shape, values...);
  }
};

// Programs give BufferSize in bytes or in elements, so only the shape says how much is used.
template <TileType Loc_, class T, int BufferSize, Layout Layout_, class Shape_>
struct ConvTile : pto_impl::Storage<BufferSize * sizeof(T)>, PtoConvTile {
  using DType = T;
  using TileDType = T *;
  using ShapeType = Shape_;
  static constexpr TileType Loc = Loc_;
  static constexpr Layout layout = Layout_;
  static constexpr int bufferSize = BufferSize;
  static constexpr int totalDimCount = Shape_::totalDimCount;
  static constexpr int dynamicDimCount = Shape_::dynamicDimCount;
  static constexpr const int64_t (&staticShape)[6] = Shape_::staticShape;

  ConvTile() : PtoConvTile{} {
    tile = {&description, this->place(), 0, 0};
    format = PtoLayout(Layout_);
    rank = totalDimCount;
    __builtin_memcpy(shape, staticShape, sizeof shape);
    filter_h = filter_w = dilation_h = dilation_w = stride_h = stride_w = 1;
  }
  template <class... Values> explicit ConvTile(int64_t first, Values... rest) : ConvTile() {
    SetDynamicShape(first, rest...);
  }
  template <class... Values> void SetDynamicShape(Values... values) {
    Shape_::set(shape, values...);
  }
  int64_t GetShape(int dim) const { return dim >= 0 && dim < rank ? shape[dim] : -1; }

  operator PtoTile &() { return tile; }
  operator const PtoTile &() const { return tile; }
  T *&data() { return reinterpret_cast<T *&>(tile.address); }
  T *data() const { return static_cast<T *>(tile.address); }

#define PTO_PROPERTY(name, member)                                                                 \
  auto Get##name() const { return member; }                                                        \
  void Set##name(uint16_t value) { member = value; }
  PTO_PROPERTY(FmapH, height)
  PTO_PROPERTY(FmapW, width)
  PTO_PROPERTY(ChannelSize, channels)
  PTO_PROPERTY(FilterH, filter_h)
  PTO_PROPERTY(FilterW, filter_w)
  PTO_PROPERTY(DilationH, dilation_h)
  PTO_PROPERTY(DilationW, dilation_w)
  PTO_PROPERTY(StrideH, stride_h)
  PTO_PROPERTY(StrideW, stride_w)
  PTO_PROPERTY(Transpose, transpose)
  // How the chip divides the work. TIMG2COL fills the destination's valid region whatever they say.
  PTO_PROPERTY(RepeatStride, repeat_stride)
  PTO_PROPERTY(RepeatTime, repeat_time)
  PTO_PROPERTY(RepeatMode, repeat_mode)
  PTO_PROPERTY(DstStride, dst_stride)
  PTO_PROPERTY(DstMposition, dst_position)
#undef PTO_PROPERTY

  uint8_t GetPadList(unsigned side) const { return padding[side % 4]; }
  void SetPadList(unsigned side, uint8_t value) { padding[side % 4] = value; }
  const uint8_t *GetPadListArray() const { return padding; }
  void SetPadListArray(const uint8_t values[4]) { __builtin_memcpy(padding, values, 4); }
  T GetPadValue() const {
    T value;
    __builtin_memcpy(static_cast<void *>(&value), &pad_bits, sizeof value);
    return value;
  }
  void SetPadValue(T value) { __builtin_memcpy(&pad_bits, &value, sizeof value); }

private:
  __attribute__((visibility("hidden"))) static constexpr PtoTileType description = {
      pto_impl::chip,
      int(Loc),
      pto_impl::ElementOf<T>::value,
      1,
      BufferSize * (IsTwinType<T>() ? 2 : 1),
      false,
      PTO_BOX_NONE,
      1,
      1,
      PTO_PAD_NULL,
      false,
      true,
      pto_impl::automatic,
      false,
      false,
      false,
      false};
  uint16_t repeat_stride = 0, repeat_time = 1, repeat_mode = 0, dst_stride = 0, dst_position = 0;
};

} // namespace pto

#endif
