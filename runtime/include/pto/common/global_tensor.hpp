// A five-dimensional window on global memory.
#ifndef PTO_COMMON_GLOBAL_TENSOR_HPP
#define PTO_COMMON_GLOBAL_TENSOR_HPP

#include "pto/common/type.hpp"

namespace pto {

namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

namespace pto_impl {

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

} // namespace pto_impl

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC,
          int64_t E = DYNAMIC>
struct Shape {
  static constexpr int64_t staticShape[5] = {A, B, C, D, E};
  int64_t shape[5] = {pto_impl::or_one(A), pto_impl::or_one(B), pto_impl::or_one(C),
                      pto_impl::or_one(D), pto_impl::or_one(E)};

  constexpr Shape() = default;
  template <class... Values> constexpr Shape(int64_t first, Values... rest) {
    pto_impl::set_dynamic<A, B, C, D, E>(shape, first, rest...);
  }
};

template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC,
          int64_t E = DYNAMIC>
struct Stride {
  static constexpr int64_t staticStride[5] = {A, B, C, D, E};
  int64_t stride[5] = {pto_impl::or_one(A), pto_impl::or_one(B), pto_impl::or_one(C),
                       pto_impl::or_one(D), pto_impl::or_one(E)};

  constexpr Stride() = default;
  template <class... Values> constexpr Stride(int64_t first, Values... rest) {
    pto_impl::set_dynamic<A, B, C, D, E>(stride, first, rest...);
  }
};

namespace pto_impl {

struct Five {
  int64_t at[5];
};
struct Matrix {
  Five shape, stride;
};

constexpr int64_t times(int64_t a, int64_t b) {
  return a == DYNAMIC || b == DYNAMIC ? DYNAMIC : a * b;
}
constexpr int64_t over(int64_t a, int64_t b) { return a == DYNAMIC ? DYNAMIC : a / b; }

// A dense matrix in five dimensions. `line` is the number of elements in 32 bytes.
constexpr Matrix matrix(Layout layout, int64_t r, int64_t c, int64_t line) {
  int64_t all = times(r, c);
  switch (layout) {
  case Layout::DN: return {{1, 1, 1, r, c}, {all, all, all, 1, r}};
  case Layout::NZ:
    return {{1, over(c, line), over(r, 16), 16, line}, {all, times(r, line), 16 * line, line, 1}};
  case Layout::MX_A_ZZ: return {{1, over(r, 16), over(c, 2), 16, 2}, {all, times(c, 16), 32, 2, 1}};
  case Layout::MX_A_ND: return {{1, 1, r, over(c, 2), 2}, {all, all, c, 2, 1}};
  case Layout::MX_A_DN: return {{1, 1, over(c, 2), r, 2}, {all, all, times(r, 2), 2, 1}};
  case Layout::MX_B_NN: return {{1, over(c, 16), over(r, 2), 16, 2}, {all, times(r, 16), 32, 2, 1}};
  case Layout::MX_B_ND: return {{1, 1, over(r, 2), c, 2}, {all, all, times(c, 2), 2, 1}};
  case Layout::MX_B_DN: return {{1, 1, c, over(r, 2), 2}, {all, all, r, 2, 1}};
  default: return {{1, 1, 1, r, c}, {all, all, all, c, 1}};
  }
}

template <class T, int64_t Rows, int64_t Cols, Layout L>
constexpr Matrix matrix_of = matrix(L, Rows, Cols, 32 / sizeof(T));

} // namespace pto_impl

#define PTO_MATRIX(name, Base, part)                                                               \
  template <class T, int64_t Rows = DYNAMIC, int64_t Cols = DYNAMIC, Layout L = Layout::ND>        \
  struct name : Base<pto_impl::matrix_of<T, Rows, Cols, L>.part.at[0],                             \
                     pto_impl::matrix_of<T, Rows, Cols, L>.part.at[1],                             \
                     pto_impl::matrix_of<T, Rows, Cols, L>.part.at[2],                             \
                     pto_impl::matrix_of<T, Rows, Cols, L>.part.at[3],                             \
                     pto_impl::matrix_of<T, Rows, Cols, L>.part.at[4]> {                           \
    static_assert(L <= Layout::MX_B_NN, #name " does not support this layout");                    \
    name() = default;                                                                              \
    name(int64_t rows, int64_t cols)                                                               \
        : name(pto_impl::matrix(L, rows, cols, 32 / sizeof(T)).part) {}                            \
    name(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e) : name::Base(a, b, c, d, e) {}     \
                                                                                                   \
  private:                                                                                         \
    explicit name(pto_impl::Five n) : name(n.at[0], n.at[1], n.at[2], n.at[3], n.at[4]) {}         \
  };
PTO_MATRIX(TileShape2D, Shape, shape)
PTO_MATRIX(BaseShape2D, Stride, stride)
#undef PTO_MATRIX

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
      : PtoGlobal{(void *)data, pto_impl::ElementOf<T>::value, PtoLayout(Layout_), {}, {}} {
    __builtin_memcpy(extents, shape.shape, sizeof extents);
    __builtin_memcpy(strides, stride.stride, sizeof strides);
  }

  T *data() const { return static_cast<T *>(address); }
  void SetAddr(T *data) { address = (void *)data; }
  void SetElement(int64_t index, T value) { data()[index] = value; }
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
