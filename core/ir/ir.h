// Reading IR: short names over MLIR's positional C API. Handles may be null; test `.ptr`.
#ifndef PTO_IR_IR_H
#define PTO_IR_IR_H

#include "support/arena.h"
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>

typedef MlirAttribute Attr;
typedef MlirBlock Block;
typedef MlirContext Context;
typedef MlirLocation Loc;
typedef MlirOperation Op;
typedef MlirType Type;
typedef MlirValue Value;

typedef VEC(Op) OpVec;
typedef VEC(Type) TypeVec;
typedef VEC(Value) ValueVec;

#define SAME(a, b) ((a).ptr == (b).ptr)
static inline MlirStringRef string_ref(const char *s) { return mlirStringRefCreateFromCString(s); }

// Operations. Strings that MLIR owns (names, attributes) live as long as the context.
const char *op_name(Op op);                  // "pto_tile.add"
const char *op_mnemonic(Op op);              // "add"
bool op_is(Op op, const char *name);         // false for a null op
bool op_in_dialect(Op op, const char *name); // likewise
static inline Context op_context(Op op) { return mlirOperationGetContext(op); }
static inline Loc op_loc(Op op) { return mlirOperationGetLocation(op); }
static inline Op op_parent(Op op) { return mlirOperationGetParentOperation(op); }
static inline Block op_block(Op op) { return mlirOperationGetBlock(op); }
static inline Op op_next(Op op) { return op.ptr ? mlirOperationGetNextInBlock(op) : op; }
static inline int op_operand_count(Op op) { return (int)mlirOperationGetNumOperands(op); }
static inline int op_result_count(Op op) { return (int)mlirOperationGetNumResults(op); }
static inline int op_region_count(Op op) { return (int)mlirOperationGetNumRegions(op); }
static inline Value op_operand(Op op, int i) { return mlirOperationGetOperand(op, i); }
static inline Value op_result(Op op, int i) { return mlirOperationGetResult(op, i); }
Block op_body(Op op, int region);         // the region's first block, or null
Op op_ancestor_in(Op op, Block block);    // op or the ancestor that sits in `block`, or null
Op op_enclosing(Op op, const char *name); // the nearest proper ancestor so named, or null
bool op_contains(Op outer, Op op);        // at any depth; true for itself

// One operand group of an op with AttrSizedOperandSegments.
typedef struct {
  Op op;
  int first, count;
} Group;
Group op_group(Op op, int index);
static inline Value group_at(Group group, int i) { return op_operand(group.op, group.first + i); }
static inline Value group_only(Group group) {
  return group.count ? group_at(group, 0) : (Value){0};
}

// Attributes, inherent or discardable. An absent one gives null, `fallback`, NULL or false.
Attr op_attr(Op op, const char *name);
int64_t op_int_attr(Op op, const char *name, int64_t fallback);
const char *op_string_attr(Op op, const char *name); // of a string or a flat symbol reference
int op_enum_attr(Op op, const char *name, const char *const *words); // its place there, or else 0
static inline bool op_has_attr(Op op, const char *name) { return op_attr(op, name).ptr; }
void op_set_attr(Op op, const char *name, Attr value); // a null value removes it
// Copies up to `capacity` entries of an array<i64> attribute, and returns its whole length.
int op_ints_attr(Op op, const char *name, int64_t *out, int capacity);

// Blocks.
static inline Op block_first(Block b) { return b.ptr ? mlirBlockGetFirstOperation(b) : (Op){0}; }
static inline Op block_terminator(Block block) { return mlirBlockGetTerminator(block); }
static inline Op block_owner(Block block) { return mlirBlockGetParentOperation(block); }
static inline int block_arg_count(Block block) { return (int)mlirBlockGetNumArguments(block); }
static inline Value block_arg(Block block, int i) { return mlirBlockGetArgument(block, i); }

// Values.
static inline Type value_type(Value value) { return mlirValueGetType(value); }
static inline Loc value_loc(Value value) { return mlirValueGetLocation(value); }
Op value_def(Value value);    // null for a block argument
Op value_owner(Value value);  // the defining op, or the op whose block declares it
int value_index(Value value); // among its op's results or its block's arguments
bool value_is_used(Value value);
Op value_only_user(Value value);                // null unless it has exactly one use
bool value_is_inside(Value value, Op op);       // defined in one of op's regions
bool value_constant(Value value, int64_t *out); // an integer or index arith.constant
bool value_is(Value value, int64_t constant);

// The body of FOR_OPS may erase or move `op`; that of FOR_USES must leave the uses alone.
#define FOR_OPS(op, block)                                                                         \
  for (Op op = block_first(block), op##_after = op_next(op); op.ptr;                               \
       op = op##_after, op##_after = op_next(op))
#define FOR_USES(use, value)                                                                       \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use))
static inline Op use_owner(MlirOpOperand use) { return mlirOpOperandGetOwner(use); }
static inline int use_index(MlirOpOperand use) { return (int)mlirOpOperandGetOperandNumber(use); }

// Every op inside `root`, parents first. The body of FOR_NESTED may add ops, but not erase `op`.
Op op_next_nested(Op root, Op op);
#define FOR_NESTED(op, root)                                                                       \
  for (Op op = op_next_nested(root, root); op.ptr; op = op_next_nested(root, op))
// A snapshot of the nested ops so named (NULL: all), parents first.
OpVec ops_named(Arena *arena, Op root, const char *name);

// Diagnostics. The errors return false, so that `return ok || op_error(...)` reads as the rule.
bool op_error(Op op, const char *format, ...) PRINTF(2); // prefixed with the op's name
bool loc_error(Loc loc, const char *format, ...) PRINTF(2);
void loc_warning(Loc loc, const char *format, ...) PRINTF(2);

// A piece of a message, returned by value; `type_text(t).s` lasts for the enclosing expression.
typedef struct {
  char s[200];
} Phrase;
Phrase type_text(Type type);

#endif
