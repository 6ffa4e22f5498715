// What an op of the pto dialect does, as its row in the instruction table says (pto/row.h).
// Every query expects a verified op, and takes ops of other dialects too.
#ifndef PTO_PTO_ISA_H
#define PTO_PTO_ISA_H

#include "pto/names.h"
#include "pto/types.h"
#include "ptoc/rules.h"

typedef struct IsaRow IsaRow;
const IsaRow *isa_row(Op op); // NULL outside the dialect, and for the ops of Ops.td

typedef enum {
  PIPE_NONE = -1, // declarations, views and scalar queries
  PIPE_S,
  PIPE_V,
  PIPE_M,
  PIPE_MTE1,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_FIX,
  PIPE_COUNT, // of the pipes that instructions run on
  PIPE_ALL = PIPE_COUNT,
} Pipe;

Pipe op_type_pipe(int op_type);   // of a #pto.sync_op_type
const char *pipe_name(Pipe pipe); // "PIPE_MTE2"
Pipe compiler_pipe(PtoPipe pipe);
Pipe isa_pipe(Op op, const Target *target);
bool isa_is_fused(Op op); // a vecscope that names its tiles, and so counts as one instruction

// What happens to the memory behind an operand. An accumulating operand is read and written.
// Scratch is overwritten, and holds nothing of value before or after.
enum { ACCESS_READ = 1, ACCESS_WRITE = 2, ACCESS_SCRATCH = 4 };
unsigned isa_access(Op op, int operand); // 0 for scalars, and for the source of a view

// Whether two operands, of which `written` is written, may be the very same bytes. Tiles that
// overlap in any other way are never allowed.
bool isa_may_alias(Op op, int written, int read);
// Whether the op writes all of the operand's valid region without reading it. Cells outside that
// region keep their bytes, which matters only to a tile that is viewed or has its extents changed.
bool isa_overwrites(Op op, int operand);
// Whether the op does something that its operands do not show (flags, FIFOs, printing), so that it
// must keep its place among all others.
bool isa_is_ordered(Op op);

// On an instruction that may be fused: for each of its tiles, 1 if nothing reads the contents
// again.
#define LAST_USE_ATTR "pto.last_use"

// An op whose result shares the memory of another tile, or of a multi-buffer tile.
typedef struct {
  Value source;
  int64_t offset; // in bytes from the source's start; DYNAMIC when it could be anywhere in it
  int64_t bytes;  // from there to the view's last byte
  Value slot;     // of multi_tile_get, whose offset is slot * bytes; otherwise null
  Value row;      // of a part whose offset is row * row_bytes; otherwise null
  int64_t row_bytes;
} TileView;
bool isa_tile_view(Op op, TileView *out);

// alloc_tile and alloc_multi_tile; absent operands are null.
typedef struct {
  TileBuf tile;  // with its physical space
  int count;     // of slots, which lie one after another; 1 for alloc_tile
  int64_t bytes; // of all slots
  Value addr, valid_rows, valid_cols;
} TileAlloc;
bool isa_tile_alloc(Op op, TileAlloc *out);

// Whether something may give a tile another address than the one that it was made with.
bool tile_may_move(Value tile);

// The value that gave a tile its valid rows or columns, if it still has those; or else null.
Value given_extent(Value tile, bool rows);

// reserve_buffer: local memory that no tile may use.
typedef struct {
  PtoSpace space;
  int64_t bytes;
  int64_t base; // DYNAMIC until an automatic one is placed
} ReservedBuffer;
bool isa_reserved_buffer(Op op, ReservedBuffer *out);

// make_tensor_view (`base` is a pointer) and partition_view (`base` is a view); all in elements.
typedef struct {
  Value base;
  int rank;
  Value sizes[PTO_MAX_RANK];
  Value strides[PTO_MAX_RANK]; // make_tensor_view only
  Value offsets[PTO_MAX_RANK]; // partition_view only
} GlobalView;
bool isa_global_view(Op op, GlobalView *out);

// set_flag, wait_flag and their _dyn forms; for a barrier, `from` and `to` are its pipe.
typedef struct {
  enum { SYNC_SET, SYNC_WAIT, SYNC_BARRIER } kind;
  Pipe from, to;
  int event; // -1 when it is chosen at run time
} SyncOp;
bool isa_sync(Op op, SyncOp *out);

// A cube core may have a set of flags for each of its vector cores. A sync.set on its FIX pipe goes
// to both, unless it is marked pto.unicast or the program goes on to signal the second.
enum { SECOND_CORE_EVENTS = 16 };
bool isa_signals_both(Op op);

PtoCost isa_cost(Op op);

// An instruction may set and wait for flags by itself, with the events from 0 on. This raises each
// pair of pipes' count to the number that it takes.
void isa_reserve_events(Op op, const Target *target, uint8_t reserved[PIPE_COUNT][PIPE_COUNT]);
// Those of PTO_SCALAR_FIRST and PTO_SCALAR_LAST that apply to it.
unsigned isa_scalar_ends(Op op, const Target *target);
// How many bytes of vec it overwrites from PTO_HIDDEN_SCRATCH on.
int64_t isa_hidden_scratch(Op op, const Target *target);
// How many bytes it may read past the end of an operand in vec.
int64_t isa_overreach(Op op, const Target *target);
// How many bytes past its end a tile may be written.
int64_t isa_spill(Value tile);

// For asking the rules about an instruction that is yet to be built.
PtoOperand tile_operand(TileBuf tile);
bool can_compare(const Target *target, Type elem, int mode); // a CmpMode, of two tiles

// An operand by its name in the row ("dst", "tmp"); null when the op has none.
Value isa_operand(Op op, const char *name);

// Marks a print that explains a trap. A build for the device leaves it out, unless it is for
// debugging.
#define DIAGNOSTIC_ATTR "pto.diagnostic"

// On declare_global, as array<i64>. Without it the tensor is dense.
#define STRIDES_ATTR "__pto.globaltensor_strides"
// Of a FIFO that does not say.
static inline int64_t default_slot_count(int64_t dir_mask) { return dir_mask == 3 ? 4 : 8; }
// On a lowered FIFO: the id that the front end gave it.
#define FIFO_ID_ATTR "__pto.frontend_id"

#define KERNEL_KIND_ATTR "pto.kernel_kind"
typedef enum { KERNEL_ANY = -1, KERNEL_CUBE, KERNEL_VECTOR } KernelKind;
KernelKind isa_kernel_kind(Op op); // of the nearest section or function, or else its module
bool isa_is_marked_entry(Op func);

#endif
