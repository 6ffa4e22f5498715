// A two-dimensional buffer in one of a core's memories.
#ifndef PTO_COMMON_PTO_TILE_HPP
#define PTO_COMMON_PTO_TILE_HPP

#include "pto/common/call.hpp"

namespace pto {

namespace TileConfig {
constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16;
constexpr int fixedMxRowSize = 16, fixedMxColSize = 2;
constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
} // namespace TileConfig

namespace pto_impl {

// A box is 16 lines of this many elements.
template <class T> constexpr int box_line(int fractal) {
  if (fractal == TileConfig::fractalCSize) return TileConfig::fixedColSize;
  if (fractal == TileConfig::fractalMxSize) return TileConfig::fixedMxColSize;
  return fractal / 16 / int(sizeof(T));
}

// In auto mode a tile brings its own storage.
template <int Bytes, bool = automatic> struct Storage {
  void *place() { return nullptr; }
};
template <int Bytes> struct Storage<Bytes, true> {
  alignas(64) char bytes[Bytes] = {};
  void *place() { return bytes; }
};

} // namespace pto_impl

template <TileType Loc_, class T, int Rows_, int Cols_, BLayout BFractal_ = BLayout::RowMajor,
          int ValidRow_ = Rows_, int ValidCol_ = Cols_, SLayout SFractal_ = SLayout::NoneBox,
          int SFractalSize_ = TileConfig::fractalABSize, PadValue PadVal_ = PadValue::Null,
          CompactMode Compact_ = CompactMode::Null>
struct Tile : pto_impl::Storage<Rows_ * Cols_ * sizeof(T)>, PtoTile {
  using DType = T;
  using TileDType = T *;
  static constexpr TileType Loc = Loc_;
  static constexpr BLayout BFractal = BFractal_;
  static constexpr SLayout SFractal = SFractal_;
  static constexpr PadValue PadVal = PadVal_;
  static constexpr CompactMode Compact = Compact_;
  static constexpr int Rows = Rows_, Cols = Cols_, Numel = Rows * Cols;
  static constexpr int ValidRow = ValidRow_, ValidCol = ValidCol_, SFractalSize = SFractalSize_;
  static constexpr bool isRowMajor = BFractal == BLayout::RowMajor;
  static constexpr bool isBoxedLayout = SFractal != SLayout::NoneBox;
  static constexpr bool isInnerRowMajor = SFractal == SLayout::RowMajor;
  static constexpr bool isInnerColMajor = SFractal == SLayout::ColMajor;
  static constexpr int RowStride = isRowMajor ? Cols : 1, ColStride = isRowMajor ? 1 : Rows;
  static constexpr int InnerRows = isInnerColMajor   ? pto_impl::box_line<T>(SFractalSize)
                                   : isInnerRowMajor ? 16
                                                     : 1;
  static constexpr int InnerCols = isInnerRowMajor   ? pto_impl::box_line<T>(SFractalSize)
                                   : isInnerColMajor ? 16
                                                     : 1;
  static constexpr int InnerNumel = InnerRows * InnerCols;

  static_assert(Rows > 0 && Cols > 0 && ValidRow <= Rows && ValidCol <= Cols,
                "a tile's valid region must lie inside it");
  static_assert(isBoxedLayout || pto_impl::chip == PTO_CHIP_CPU ||
                    (isRowMajor ? Cols : Rows) * sizeof(T) % TileConfig::alignedSize == 0,
                "a tile's rows (columns, if it is ColMajor) must be a multiple of 32 bytes long");
  static_assert(Cols % InnerCols == 0 &&
                    (Rows % InnerRows == 0 || Rows == 1 || Loc == TileType::Vec ||
                     SFractalSize == TileConfig::fractalMxSize),
                "a boxed tile must hold a whole number of boxes");

  Tile() : Tile(ValidRow == DYNAMIC ? Rows : ValidRow, ValidCol == DYNAMIC ? Cols : ValidCol) {}
  Tile(int64_t extent) : Tile(extent, extent) {
    static_assert((ValidRow == DYNAMIC) != (ValidCol == DYNAMIC),
                  "give one value for each DYNAMIC valid extent");
  }
  Tile(int64_t rows, int64_t cols)
      : PtoTile{&description, this->place(), ValidRow == DYNAMIC ? rows : ValidRow,
                ValidCol == DYNAMIC ? cols : ValidCol} {}

  // On a chip a new tile's address is never set, so `tile = Tile(rows)` changes only the extents.
  Tile(const Tile &) = default;
  Tile &operator=(const Tile &other) {
    if (other.address) address = other.address;
    valid_rows = other.valid_rows, valid_cols = other.valid_cols, k_aligned = other.k_aligned;
    return *this;
  }

  T *&data() { return reinterpret_cast<T *&>(address); }
  T *data() const { return static_cast<T *>(address); }

  static constexpr size_t GetSizeInUnits() { return IsTwinType<T>() ? Numel / 2 : Numel; }
  static constexpr size_t GetSizeInBytes() { return GetSizeInUnits() * sizeof(T); }

  // A static extent can be asked of the type.
  template <int N = ValidRow, typename pto_impl::Require<N != DYNAMIC>::type = 0>
  static constexpr unsigned GetValidRow() {
    return N;
  }
  template <int N = ValidCol, typename pto_impl::Require<N != DYNAMIC>::type = 0>
  static constexpr unsigned GetValidCol() {
    return N;
  }
  template <int N = ValidRow, typename pto_impl::Require<N == DYNAMIC>::type = 0>
  unsigned GetValidRow() const {
    return unsigned(valid_rows);
  }
  template <int N = ValidCol, typename pto_impl::Require<N == DYNAMIC>::type = 0>
  unsigned GetValidCol() const {
    return unsigned(valid_cols);
  }
  void SetValidRow(int64_t rows) {
    static_assert(ValidRow == DYNAMIC, "only a DYNAMIC valid extent can be set");
    valid_rows = rows;
  }
  void SetValidCol(int64_t cols) {
    static_assert(ValidCol == DYNAMIC, "only a DYNAMIC valid extent can be set");
    valid_cols = cols;
  }
  void SetValidShape(int64_t rows, int64_t cols) { SetValidRow(rows), SetValidCol(cols); }

  // `index` counts elements in the order in which they are stored.
  T GetValue(int64_t index, PTO_SITE) const {
    T value{};
    pto_impl::issue(PTO_OP_GetValue, site, {this, &value}, {index});
    return value;
  }
  void SetValue(int64_t index, T value, PTO_SITE) {
    pto_impl::issue(PTO_OP_SetValue, site, {this, &value}, {index});
  }

  // How the chip walks K, which does not show in the result.
  bool GetKAligned() const { return k_aligned; }
  void SetKAligned(bool aligned) { k_aligned = aligned; }

  // The mode is the core's, and holds for all its f32 matmuls until it is reset.
  void SetMadTF32Mode(RoundMode ties = RoundMode::CAST_ROUND) {
    uint64_t control = sbitset0(sbitset1(get_ctrl(), PTO_CONTROL_HF32), PTO_CONTROL_HF32_AWAY);
    set_ctrl(ties == RoundMode::CAST_ROUND ? sbitset1(control, PTO_CONTROL_HF32_AWAY) : control);
  }
  void ResetMadMode() { set_ctrl(sbitset0(get_ctrl(), PTO_CONTROL_HF32)); }

private:
  // A line of 32 bytes holds twice as many 4-bit values as the Inner extents say.
  static constexpr int twice = IsTwinType<T>() && (isInnerColMajor ? Rows : Cols) % 64 == 0 ? 2 : 1;
  __attribute__((visibility("hidden"))) static constexpr PtoTileType description = {
      pto_impl::chip,
      int(Loc),
      pto_impl::ElementOf<T>::value,
      Rows,
      Cols,
      !isRowMajor,
      PtoBox(SFractal),
      InnerRows * (isInnerColMajor ? twice : 1),
      InnerCols * (isInnerRowMajor ? twice : 1),
      uint64_t(PadVal),
      pto_impl::is_int4<T>,
      false,
      pto_impl::automatic,
      pto_impl::has_rules,
      ValidRow != DYNAMIC,
      ValidCol != DYNAMIC,
      Compact == CompactMode::Normal};
  bool k_aligned = false;
};

namespace pto_impl {
constexpr int kind(const void *) { return 0; }
constexpr int kind(const PtoTile *) { return 1; }
constexpr int kind(const PtoGlobal *) { return 2; }
constexpr int kind(const PtoConvTile *) { return 3; }
} // namespace pto_impl

template <class T> constexpr bool is_tile_data_v = pto_impl::kind(static_cast<T *>(nullptr)) == 1;
template <class T> constexpr bool is_global_data_v = pto_impl::kind(static_cast<T *>(nullptr)) == 2;
template <class T> constexpr bool is_conv_tile_v = pto_impl::kind(static_cast<T *>(nullptr)) == 3;

// Where an element is stored, counted in elements.
template <class T> constexpr size_t GetTileOffset(int64_t row, int64_t col) {
  int64_t height = T::InnerRows < T::Rows ? T::InnerRows : T::Rows, width = T::InnerCols;
  int64_t r = row % height, c = col % width;
  int64_t box = T::isRowMajor ? (row - r) * T::Cols + (col - c) * height
                              : (col - c) * T::Rows + (row - r) * width;
  return size_t(box + (T::isInnerColMajor ? c * height + r : r * width + c));
}

template <class T> constexpr size_t GetTileElementOffset(int64_t row, int64_t col) {
  return GetTileOffset<T>(row, col);
}

#define PTO_TILE_ALIAS(name, space, order, box, fractal)                                           \
  template <class T, int Rows, int Cols, int ValidRow = Rows, int ValidCol = Cols>                 \
  using name = Tile<TileType::space, T, Rows, Cols, order, ValidRow, ValidCol, SLayout::box,       \
                    TileConfig::fractal>;                                                          \
  template <class T, int Rows, int Cols, int ValidRow = Rows, int ValidCol = Cols>                 \
  using name##Compact =                                                                            \
      Tile<TileType::space, T, Rows, Cols, order, ValidRow, ValidCol, SLayout::box,                \
           TileConfig::fractal, PadValue::Null, CompactMode::Normal>;
PTO_TILE_ALIAS(TileLeft, Left,
               pto_impl::chip == PTO_CHIP_A2A3 ? BLayout::RowMajor : BLayout::ColMajor, RowMajor,
               fractalABSize)
PTO_TILE_ALIAS(TileRight, Right, BLayout::RowMajor, ColMajor, fractalABSize)
PTO_TILE_ALIAS(TileAcc, Acc, BLayout::ColMajor, RowMajor, fractalCSize)
PTO_TILE_ALIAS(TileLeftScale, ScaleLeft, BLayout::RowMajor, RowMajor, fractalMxSize)
PTO_TILE_ALIAS(TileRightScale, ScaleRight, BLayout::ColMajor, ColMajor, fractalMxSize)
#undef PTO_TILE_ALIAS

} // namespace pto

#endif
