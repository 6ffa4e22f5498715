// Building the tensor ops that replace another. Each takes that op's tile shape, and its type from
// the shape rules. Where an op has two sides, either may be a scalar.
#ifndef PTO_PASSES_TENSOR_PARTS_H
#define PTO_PASSES_TENSOR_PARTS_H

#include "common/rows.h"
#include "rewrite/pass.h"
#include "tensor/tensor.h"

typedef struct {
  Builder *b;
  Op whole;
} Parts;

static inline bool is_tensor(Value value) { return type_is_tensor(value_type(value)); }
static inline Type element_of(Value value) { return value_shape(value).elem; }
static inline PtoDType dtype_id(Value value) { return dtype_of(element_of(value))->id; }

// `elem` counts only where the shape rules leave it open.
Value part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs);
Value part_math(Parts p, const char *mnemonic, Values operands);
Value part_choose(Parts p, Value lhs, Predicate predicate, Value rhs, Value yes, Value no);
// These two leave a scalar alone, and a tensor that already has such elements.
Value part_cast(Parts p, Value value, PtoDType elem);
Value part_bitcast(Parts p, Value value, PtoDType elem);

Value part_full(Parts p, Value scalar, Shape shape, Values extents);
Value part_positions(Parts p, Value like, int axis); // an iota that broadcasts against `like`
Values part_extents(Parts p, Value tensor);
Value part_real(Parts p, double value);
Value part_integer(Parts p, int64_t value); // its low 32 bits

// Replaces the whole op by `value`, cast to the op's element type. Returns true.
bool parts_finish(Parts p, Value value);

// The formula of that name, of f32 or i32 tensors; `y` may be null.
Value part_formula(Parts p, const char *name, Value x, Value y);

#endif
