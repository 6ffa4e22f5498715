// What pto/pto-inst.hpp and the runtime agree on: tiles, global tensors and one call that issues
// any instruction.
#ifndef PTOC_TILE_H
#define PTOC_TILE_H

#include "ptoc/chips.h"
#include "ptoc/elements.h"
#include "ptoc/instructions.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The type of a tile's elements: any but PTO_BOOL and PTO_F64.
typedef PtoDType PtoElement;

// The numbers of these enumerators are the ISA's.
typedef enum {
  PTO_PIPE_S,
  PTO_PIPE_V,
  PTO_PIPE_MTE1,
  PTO_PIPE_MTE2,
  PTO_PIPE_MTE3,
  PTO_PIPE_M,
  PTO_PIPE_ALL,
  PTO_PIPE_FIX,
  PTO_PIPE_COUNT
} PtoPipe;
typedef enum {
  PTO_ROUND_DEFAULT,
  PTO_ROUND_EVEN,
  PTO_ROUND_AWAY,
  PTO_ROUND_FLOOR,
  PTO_ROUND_CEIL,
  PTO_ROUND_TRUNC,
  PTO_ROUND_ODD
} PtoRound;
typedef enum { PTO_SATURATE_ON, PTO_SATURATE_OFF, PTO_SATURATE_DEFAULT } PtoSaturate;
typedef enum { PTO_BOX_NONE, PTO_BOX_ROW_MAJOR, PTO_BOX_COL_MAJOR } PtoBox;
enum { PTO_PAD_NULL, PTO_PAD_ZERO, PTO_PAD_MAX, PTO_PAD_MIN }; // from 2^32: the element's bits
enum { PTO_EVENT_IDS = 8 };

// TileType's last space, which only hand-written kernels use, follows PtoSpace's.
enum { PTO_CONTROL = PTO_SPACE_COUNT, PTO_TILE_SPACES };
enum { PTO_GLOBAL = PTO_TILE_SPACES }; // as a space

// What may be done to data while it is moved.
enum {
  PTO_MOVE_RELU = 1,
  PTO_MOVE_ADD = 2,          // atomically, to what is there
  PTO_MOVE_SCALAR = 4,       // one quantisation word serves every column
  PTO_MOVE_VECTOR = 8,       // a tile holds one for each column
  PTO_MOVE_SCALED = 12,      // either
  PTO_MOVE_TRANSPOSE = 16,   // of MX exponents that were grouped down the columns
  PTO_MOVE_UNIT_FLAG = 32,   // it has an STPhase
  PTO_MOVE_TO_SECOND = 64,   // an AccToVecMode: all to the second vector core,
  PTO_MOVE_SPLIT_ROWS = 128, // or half of the rows to each,
  PTO_MOVE_SPLIT_COLS = 256, // or half of the columns
  PTO_MOVE_SPLIT = PTO_MOVE_SPLIT_ROWS | PTO_MOVE_SPLIT_COLS,
};

// X(enumerator): how a global tensor's five dimensions are meant.
// clang-format off
#define PTO_LAYOUTS(X)                                                                             \
  X(ND) X(DN) X(NZ) X(SCALE) X(MX_A_ND) X(MX_A_DN) X(MX_A_ZZ) X(MX_B_ND) X(MX_B_DN) X(MX_B_NN)     \
  X(HIF4_A_ZZ) X(HIF4_B_NN) X(NC1HWC0) X(GNC1HWC0) X(NCHW) X(GNCHW) X(NHWC) X(NDC1HWC0) X(NCDHW)   \
  X(FRACTAL_Z) X(FRACTAL_Z_S16S8) X(FRACTAL_Z_3D)
// clang-format on

typedef enum {
#define PTO_LAYOUT_ENUMERATOR(id) PTO_LAYOUT_##id,
  PTO_LAYOUTS(PTO_LAYOUT_ENUMERATOR)
#undef PTO_LAYOUT_ENUMERATOR
      PTO_LAYOUT_COUNT
} PtoLayout;

// What is known of a tile when it is compiled.
typedef struct {
  PtoChip chip;
  int space;
  PtoElement element;
  int32_t rows, cols;
  bool col_major; // the order of the boxes, or of the elements if there are none
  PtoBox box;     // the order inside a box
  int32_t box_rows, box_cols;
  uint64_t pad;
  bool nibbles;   // each byte holds two int4b_t
  bool is_conv;   // the tile begins a PtoConvTile
  bool automatic; // the tile has storage of its own, outside the spaces, and needs no flags
  bool has_rules; // those of its chip apply
  bool fixed_rows, fixed_cols; // the valid extent is part of the type
  bool compact;                // the chip lays its boxes out by its valid extents
} PtoTileType;

typedef struct {
  const PtoTileType *type;
  void *address;
  int64_t valid_rows, valid_cols;
} PtoTile;

// A feature map or filter. As a tile it is one row of all its elements.
typedef struct {
  PtoTile tile;
  PtoLayout format;
  int rank;
  int64_t shape[6];
  uint8_t padding[4]; // left, right, top, bottom
  uint16_t height, width, channels;
  uint16_t filter_h, filter_w, dilation_h, dilation_w, stride_h, stride_w;
  bool transpose;
  uint64_t pad_bits;
} PtoConvTile;

typedef enum { PTO_TO_VECTOR = 1, PTO_TO_CUBE = 2, PTO_BOTH_WAYS = 3 } PtoDirection;

// One core's end of a FIFO between a cube core and its vector cores.
typedef struct {
  PtoChip chip;
  int32_t flag;
  PtoDirection direction;
  bool through_global; // or else straight into the consumer's memory, until TFREE
  int64_t slot_bytes, slots, local_slots;
  void *global;
  int64_t vector_base, cube_base; // where each consumer's popped tiles lie
  PtoDirection popped;            // by the latest TPOP
  bool unit_flag;                 // a push from an accumulator has an STPhase
} PtoFifo;

// Strides count elements.
typedef struct {
  void *address;
  PtoElement element;
  PtoLayout format;
  int64_t extents[PTO_MAX_RANK], strides[PTO_MAX_RANK];
} PtoGlobal;

// A number, which the instruction converts to its tiles' element type.
typedef struct {
  bool is_real;
  int64_t integer;
  double real;
} PtoScalar;

typedef struct {
  const char *file;
  int32_t line;
} PtoSite;

enum { PTO_MAX_OPERANDS = 7, PTO_MAX_OPTIONS = 6 };

// One use of an instruction. tile/handlers.h says what operands and options mean.
typedef struct {
  PtoOpcode opcode;
  PtoSite site;
  const void *operands[PTO_MAX_OPERANDS];
  int64_t options[PTO_MAX_OPTIONS];
  PtoScalar scalar;
} PtoCall;

// Runs an instruction on the calling thread's core. What cannot run becomes the core's fault.
PTO_API void pto_issue(const PtoCall *call);

PTO_API int32_t pto_block_index(void);
PTO_API int32_t pto_block_count(void);
PTO_API int32_t pto_subblock_index(void);
PTO_API int32_t pto_subblock_count(void);

// The address that a tile's data() has on the chip: its offset in its space.
PTO_API uint64_t pto_tile_offset(const void *address);

// The events of a pair of pipes, each in turn.
PTO_API int32_t pto_event_next(PtoPipe from, PtoPipe to);

// The host's monotonic clock, in the 20 ns ticks of the chip's.
PTO_API int64_t pto_system_ticks(void);

// Prints to standard output. The last line is kept, for a trap to give as its reason.
PTO_API int pto_core_printf(const char *format, ...);

// The core's control register, which only holds what it is given.
PTO_API uint64_t *pto_control_register(void);

// A program may also call a kernel as a plain function. Each of its threads then is a core with
// the memories of an a5, and a fault is printed and ends the program.
PTO_API void pto_host_identify(int32_t block_index, int32_t subblock_index, int32_t subblock_count);
PTO_API void pto_host_end_kernel(void); // for PTO_CHECK=1: what follows is another kernel
PTO_API void pto_host_clear_memory(void);
PTO_API void pto_host_reset_fifos(void); // no FIFO may be in use

// Between a number and the bits of an element, rounding to nearest.
PTO_API uint64_t pto_element_encode(PtoElement element, double value);
PTO_API double pto_element_decode(PtoElement element, uint64_t bits);

#ifdef __cplusplus
}
#endif
#endif
