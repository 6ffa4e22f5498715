#pragma once
namespace pto {
template <int...> struct Shape {};
template <int...> struct Stride {};
template <class T, class, class> struct GlobalTensor {
  T *data;
  GlobalTensor(T *given) : data(given) {}
};
template <TileType Space, class T, int Rows, int Cols> struct Tile {
  static constexpr TileType Loc = Space;
  static constexpr int count = Rows * Cols;
  T *data;
};
} // namespace pto
