#pragma once
namespace pto {
template <int...> struct Shape {};
template <int...> struct Stride {};
struct Offset { // as a constant, it needs its constructor to run
  int rows;
  Offset(int given) : rows(given) {}
};
template <class T, class, class> struct GlobalTensor {
  T *data;
  static const Offset origin;
  GlobalTensor(T *given) : data(given + origin.rows - 1) {}
};
template <class T, class A, class B> const Offset GlobalTensor<T, A, B>::origin{1};
template <TileType Space, class T, int Rows, int Cols> struct Tile {
  static constexpr TileType Loc = Space;
  static constexpr int count = Rows * Cols;
  T *data;
};
} // namespace pto
