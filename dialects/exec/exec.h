// The pto_exec dialect, for passes and the emitter.
#ifndef PTO_EXEC_EXEC_H
#define PTO_EXEC_EXEC_H

#include "block/block.h"
#include "ir/build.h"
#include "ir/types.h"
#include "ops/exec.h"

#define ENTRY_ATTR "pto_exec.entry"       // on a host function that submits tasks
#define RETURNED_ATTR "pto_exec.returned" // on it too: how many last arguments were once results
#define RESULT_SIZES_ATTR "pto_exec.result_sizes" // and how their dynamic sizes are found
// On a call or a task, for profiles.
#define KEY_ATTR "pto.key"       // by which a merge setting names it
#define MERGED_ATTR "pto.merged" // how many points have become one, if any have
#define GRID_ATTR "pto.grid"     // before that: each axis's step, size and scalar, as in a manifest
enum { GRID_AXIS_FIELDS = 3, GRID_FIELDS = GRID_AXIS_FIELDS * 16 };
#define SOURCE_ATTR "pto_exec.source" // on an empty kernel: its C++, written by hand
#define ORDER_ATTR "order" // on a task: its buffers as the kernel takes them, if not reads first

// The cores of a block, and the attributes in which a pto_exec.submit names their kernels.
typedef enum { CORE_CUBE, CORE_VECTOR, CORE_SECOND_VECTOR, CORE_COUNT } Core;
extern const char *const core_attrs[CORE_COUNT];

// Of a call, or else a task's first. NULL if it has none.
const char *callee_name(Op op);
static inline Op callee_of(Op op) { return kernel_named(op, callee_name(op)); }
// A task whose kernel, which may be null, runs on the cores that it is for.
Op build_submit(Builder *b, Op kernel, const Values operands[SCALARS + 1], Value blocks,
                Values after);
bool kernel_is_cube(Op kernel); // before lowering or after

// Whether the function is a program for the host, at any level, rather than a kernel of the ISA.
bool is_host_function(Op op);

static inline bool is_buffer_alias(Op op) { return is_exec_view(op) || is_exec_reshape(op); }
// The argument or allocation that a buffer is part of. Distinct roots never overlap.
Value buffer_root(Value buffer);
// Whether a loop or a branch passes a root on, so that it may be written under another name.
bool is_passed_on(Value root);
Group written_buffers(Op op); // by a task, or by a store of the orchestration's own

// A lowered kernel takes each buffer as a pointer, then its dynamic sizes, then its dynamic
// strides; after the buffers come the scalars, the block's index and the number of blocks.
typedef struct {
  enum { ABI_POINTER, ABI_SIZE, ABI_STRIDE } kind;
  int axis;
} AbiSlot;
typedef struct {
  AbiSlot at[1 + 2 * PTO_MAX_RANK];
  size_t len;
} AbiSlots;
AbiSlots buffer_abi(Type buffer);

// Builds nothing when the condition is known to hold.
void build_require(Builder *b, Value condition, const char *message, Values shown);

#endif
