// A five-dimensional window on global memory.
#ifndef PTO_COMMON_GLOBAL_TENSOR_HPP
#define PTO_COMMON_GLOBAL_TENSOR_HPP

#include "pto/common/type.hpp"

namespace pto {

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

namespace detail {

// Gives the DYNAMIC entries their values: one for each of them, or else one for every entry.
template <int64_t... Static, class... Values>
constexpr void set_dynamic(int64_t *entries, Values... values) {
  constexpr int given = sizeof...(Values), all = sizeof...(Static);
  static_assert(given == all || given == ((Static == DYNAMIC) + ...),
                "give one value for each DYNAMIC dimension, or one for every dimension");
  const int64_t list[] = {static_cast<int64_t>(values)...};
  int entry = 0, next = 0;
  ((Static == DYNAMIC ? entries[entry] = list[given == all ? entry : next++] : 0, entry++), ...);
}

constexpr int64_t or_one(int64_t n) { return n == DYNAMIC ? 1 : n; }

} // namespace detail

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC,
          int64_t E = DYNAMIC>
struct Shape {
  static constexpr int64_t staticShape[5] = {A, B, C, D, E};
  int64_t shape[5] = {detail::or_one(A), detail::or_one(B), detail::or_one(C), detail::or_one(D),
                      detail::or_one(E)};

  constexpr Shape() = default;
  template <class... Values> constexpr Shape(int64_t first, Values... rest) {
    detail::set_dynamic<A, B, C, D, E>(shape, first, rest...);
  }
};

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC,
          int64_t E = DYNAMIC>
struct Stride {
  static constexpr int64_t staticStride[5] = {A, B, C, D, E};
  int64_t stride[5] = {detail::or_one(A), detail::or_one(B), detail::or_one(C), detail::or_one(D),
                       detail::or_one(E)};

  constexpr Stride() = default;
  template <class... Values> constexpr Stride(int64_t first, Values... rest) {
    detail::set_dynamic<A, B, C, D, E>(stride, first, rest...);
  }
};

template <class T, class Shape_, class Stride_, Layout Layout_ = Layout::ND>
struct GlobalTensor : PtoGlobal {
  using Shape = Shape_;
  using Stride = Stride_;
  using DType = T;
  using RawDType = T;
  static constexpr Layout layout = Layout_;
  static constexpr const int64_t (&staticShape)[5] = Shape::staticShape;
  static constexpr const int64_t (&staticStride)[5] = Stride::staticStride;

  GlobalTensor(T *data = nullptr, const Shape &shape = {}, const Stride &stride = {})
      : PtoGlobal{const_cast<void *>(static_cast<const void *>(data)),
                  detail::ElementOf<T>::value,
                  PtoLayout(Layout_),
                  {},
                  {}} {
    __builtin_memcpy(extents, shape.shape, sizeof extents);
    __builtin_memcpy(strides, stride.stride, sizeof strides);
  }

  T *data() const { return static_cast<T *>(address); }
  void SetAddr(T *data) { address = const_cast<void *>(static_cast<const void *>(data)); }
  int64_t GetShape(int dim) const { return dim >= 0 && dim < 5 ? extents[dim] : -1; }
  int64_t GetStride(int dim) const { return dim >= 0 && dim < 5 ? strides[dim] : -1; }
  template <int Dim> static constexpr int64_t GetShape() { return staticShape[Dim]; }
  template <int Dim> static constexpr int64_t GetStride() { return staticStride[Dim]; }
  template <int... Dims, class... Values> void SetShape(Values... values) {
    static_assert(((staticShape[Dims] == DYNAMIC) && ...), "only a DYNAMIC extent can be set");
    ((extents[Dims] = values), ...);
  }
  template <int... Dims, class... Values> void SetStride(Values... values) {
    static_assert(((staticStride[Dims] == DYNAMIC) && ...), "only a DYNAMIC stride can be set");
    ((strides[Dims] = values), ...);
  }
};

} // namespace pto

#endif
