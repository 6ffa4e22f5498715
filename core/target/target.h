// A target is data: the rest of the compiler never asks for one by name.
#ifndef PTO_TARGET_TARGET_H
#define PTO_TARGET_TARGET_H

#include "ir/ir.h"
#include "ptoc/chips.h"

#define TARGET_ATTR "pto.target_arch"

// How a tile lies in memory, in the ISA's terms: boxes of `fractal` bytes, and their order.
typedef enum { BOX_NONE, BOX_ROW_MAJOR, BOX_COL_MAJOR } BoxLayout;
typedef struct {
  bool col_major;
  BoxLayout box;
  int fractal;
  int row_multiple, col_multiple; // the physical shape is rounded up to these
  bool odd_cols;                  // ...and to an odd multiple, so rows do not share cache sets
} TileLayout;

typedef struct {
  int64_t capacity; // physical bytes
  int64_t reserved; // at the top, where the planner places nothing
  int64_t alignment;
  TileLayout layout; // of the tiles that the compiler puts here
} Space;

typedef struct {
  int64_t m[2], k[2], n[2]; // each as [L0, L1]
} CubeTile;

typedef struct {
  const char *name;
  Space spaces[PTO_SPACE_COUNT];
  PtoChip chip;       // its row of ptoc/chips.h, and its rules in the instruction table
  int row_bytes;      // a vec tile's rows are padded to a multiple of this
  int event_ids;      // for each ordered pair of pipes; 0: instructions run in order, unflagged
  bool staged;        // matrix operands pass through mat; otherwise they load as f32 directly
  bool user_tiles;    // the program's tile shapes apply; otherwise the defaults always do
  bool moves_by_rows; // a move within vec takes every tile for row-major
  // What PTOAS expects of the kernels that the compiler generates.
  bool wide_masks;   // a mask has the shape of what is compared
  int bitwise_bytes; // of an element of a bitwise instruction, at most

  int64_t tile_bytes;   // the default size of a vec tile
  int64_t widest_row;   // in bytes: rows up to this long are kept whole by default
  int64_t max_tile_dim; // an instruction's limit on either extent of a matrix tile, and on rows
  int64_t attention_block[2]; // the most rows and columns of scores that a core takes at once
  int max_blocks;             // a grid's points are shared among at most this many blocks

  const char *macro;      // that tells the tile header which target it is compiled for
  const char *set_blocks; // the orchestration interface's name for setting a task's blocks
  int npu_arch;           // by which pto-isa knows the chip; 0 if it has no device headers for it
  bool has_intrinsics;    // the runtime has those that the headers call, so they can also run
} Target;

const Target *target_named(const char *name); // NULL when there is none
// The target of the module around `op`: a2a3 unless it names one. NULL after reporting a bad name.
const Target *target_of(Op op);
const char *target_names(void); // for messages

static inline const PtoChipTraits *chip_of(const Target *target) {
  return &pto_chips[target->chip];
}
static inline bool target_is_host(const Target *target) { return chip_of(target)->is_host; }
static inline int64_t space_usable(const Space *space) { return space->capacity - space->reserved; }

// Whether the cube takes 8-bit floats, with MX scales or without.
static inline bool multiplies_fp8(const Target *target) {
  return target->spaces[PTO_LEFT_SCALES].capacity;
}

#endif
