// Writing ops of the pto dialect.
#ifndef PTO_PTO_BUILD_H
#define PTO_PTO_BUILD_H

#include "ir/build.h"
#include "ops/pto.h"
#include "pto/isa.h"

// `addr` (i64, in bytes) may be null. A valid extent (index) is used only where the type's is
// DYNAMIC, and may be null elsewhere.
Value build_alloc_tile(Builder *b, TileBuf tile, Value addr, Value valid_rows, Value valid_cols);
// Give an alloc_tile or alloc_multi_tile, or a reserve_buffer, its address in place.
void set_tile_address(Builder *b, Op op, Value addr);
void set_reserved_base(Builder *b, Op op, int64_t base);

// Offsets, sizes and strides are index values, counted in elements.
typedef enum {
  VIEW_INFERRED = -1,
  VIEW_ND,
  VIEW_DN,
  VIEW_NZ,
  VIEW_MX_A_ND,
  VIEW_MX_A_ZZ = 5,
  VIEW_MX_B_DN = 7,
  VIEW_MX_B_NN
} ViewLayout;
Value build_addptr(Builder *b, Value ptr, Value offset);
Value build_make_tensor_view(Builder *b, Value ptr, Values shape, Values strides,
                             ViewLayout layout);
Value build_partition_view(Builder *b, Value view, Values offsets, Values sizes);

const IsaRow *isa_row_named(const char *name); // the first form of "pto.tadd"; or NULL

// Any instruction, by its mnemonic, with operands in the order of its text:
//   build_instr(b, "trowsum", VALUES(x, scratch), VALUES(sum), NO_ATTRS);
#define NO_ATTRS ((Attrs){0})
Op build_instr(Builder *b, const char *mnemonic, Values ins, Values outs, Attrs attrs);

Op build_tcvt(Builder *b, Value src, Value dst, RoundMode mode);

Op build_set_flag(Builder *b, Pipe from, Pipe to, int event);
Op build_wait_flag(Builder *b, Pipe from, Pipe to, int event);
Op build_barrier(Builder *b, Pipe pipe);

// The value of a function's KERNEL_KIND_ATTR; null for KERNEL_ANY.
Attr attr_kernel_kind(Builder *b, KernelKind kind);

#endif
