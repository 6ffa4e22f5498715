// Writing IR. Our own ops have builders that ops.py generates. Any op can be described by one
// initialiser: BUILD_VALUE(b, ARITH_ADDI, type, .operands = VALUES(x, y))
#ifndef PTO_IR_BUILD_H
#define PTO_IR_BUILD_H

#include "ir/ir.h"
#include <mlir-c/Rewrite.h>

// Ops are created at the rewriter's insertion point, with the location `loc`.
typedef struct {
  MlirRewriterBase rewriter;
  Context context;
  Loc loc;
  Arena *arena;
  Attr hints; // handed on, like a location, to the tensor ops and grids that replace an op
} Builder;
#define HINTS_ATTR "pto.hints"

typedef struct {
  const Value *at;
  size_t len;
} Values;
typedef struct {
  const Type *at;
  size_t len;
} Types;
typedef struct {
  const char *name;
  Attr value; // null: left out
} NamedAttr;
typedef struct {
  const NamedAttr *at;
  size_t len;
} Attrs;
typedef struct {
  const Values *at;
  size_t len;
} Groups;

// Lists last as long as the enclosing C block.
#define LIST_OF(List, T, ...) ((List){(T[]){__VA_ARGS__}, COUNT(((T[]){__VA_ARGS__}))})
#define VALUES(...) LIST_OF(Values, Value, __VA_ARGS__)
#define TYPES(...) LIST_OF(Types, Type, __VA_ARGS__)
#define ATTRS(...) LIST_OF(Attrs, NamedAttr, __VA_ARGS__)
#define GROUPS(...) LIST_OF(Groups, Values, __VA_ARGS__)
#define VALUES_OF(vec) ((Values){(vec).at, (vec).len})
#define TYPES_OF(vec) ((Types){(vec).at, (vec).len})
#define NO_VALUES ((Values){0})
static inline Values values_at(const Value *at, int count) { return (Values){at, (size_t)count}; }
Values group_values(Arena *arena, Group group);
Values op_operands(Arena *arena, Op op);
Values values_join(Arena *arena, Values first, Values second);

typedef struct {
  const char *name;
  Values operands;
  Groups groups; // in place of `operands`, for AttrSizedOperandSegments
  bool joined;   // ...or else they are just the operands, one group after another
  Types results;
  Attrs attrs;
  int regions; // each starts without a block
} OpSpec;

Op build_op(Builder *b, OpSpec spec);
#define BUILD(b, ...) build_op(b, (OpSpec){.name = __VA_ARGS__})
#define BUILD_VALUE(b, op_name, type, ...)                                                         \
  op_result(BUILD(b, op_name, .results = TYPES(type), __VA_ARGS__), 0)

// Appends a block to one of op's regions. The insertion point stays.
Block build_block(Builder *b, Op op, int region, Types arguments);

void build_like(Builder *b, Op op); // takes the op's location and hints

// Insertion points. The first two also build like the op.
void build_before(Builder *b, Op op);
void build_after(Builder *b, Op op);
void build_at_start(Builder *b, Block block);
void build_at_end(Builder *b, Block block);

// Changes, reported to a pattern driver if there is one.
void replace_op(Builder *b, Op op, Values with);
void replace_uses(Builder *b, Value from, Value to);
void erase_op(Builder *b, Op op);
void set_operand(Builder *b, Op op, int index, Value value);
// Moves every op of `block`, in order, to the insertion point.
void move_contents(Builder *b, Block block);

static inline Type index_type(Builder *b) { return mlirIndexTypeGet(b->context); }
static inline Type bool_type(Builder *b) { return mlirIntegerTypeGet(b->context, 1); }
Attr attr_int(Builder *b, int64_t value); // i64
Attr attr_i32(Builder *b, int64_t value);
Attr attr_ints(Builder *b, const int64_t *values, int count);
Attr attr_string(Builder *b, const char *value); // null for NULL
Attr attr_symbol(Builder *b, const char *name);  // likewise
Attr attr_flag(Builder *b, bool set);            // unit, or null

// arith constants; index arithmetic is in ir/index.h.
Value build_int(Builder *b, Type type, int64_t value);
Value build_float(Builder *b, Type type, double value);

// scf. Building continues inside the new op (for an `if`, in its first branch); build_yield ends a
// body and moves after its op, unless an else branch is still empty, in which case it moves there.
Op build_for(Builder *b, Value start, Value stop, Value step, Values carried);
Op build_if(Builder *b, Value condition, Types results, bool with_else);
void build_yield(Builder *b, Values values);
static inline Value for_index(Op loop) { return block_arg(op_body(loop, 0), 0); }
static inline Value for_carried(Op loop, int i) { return block_arg(op_body(loop, 0), i + 1); }
static inline Value for_initial(Op loop, int i) { return op_operand(loop, i + 3); }
// The place among a loop's or a branch's results, of a result or of an argument that it carries.
static inline int carried_index(Value value) { return value_index(value) - !value_def(value).ptr; }
static inline Value yielded(Op op, int region, int i) {
  return op_operand(block_terminator(op_body(op, region)), i);
}

// func.func with an empty entry block, where building continues.
Op build_func(Builder *b, const char *name, Types arguments, Attrs attrs);
// Makes function_type match the entry block's arguments, with the given results.
void func_update_type(Builder *b, Op func, Types results);

#endif
