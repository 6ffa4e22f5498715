// Building the tensor ops that replace another. Each takes that op's tile shape, and its type from
// the shape rules. Where an op has two sides, either may be a scalar.
// A tile op has tile ops as its parts, which can only be elementwise.
#ifndef PTO_PASSES_TENSOR_PARTS_H
#define PTO_PASSES_TENSOR_PARTS_H

#include "common/rows.h"
#include "index/index.h"
#include "rewrite/pass.h"
#include "tensor/tensor.h"
#include "tile/tile.h"

typedef struct {
  Builder *b;
  Op whole;
  Attr tile;
} Parts;
static inline Parts parts_of(Rewrite *r, Op op) {
  return (Parts){r->builder, op, op_attr(op, "tile")};
}

static inline bool is_tensor(Value value) {
  return type_is_tensor(value_type(value)) || is_tile(value);
}
static inline Type element_of(Value value) {
  return is_tile(value) ? tile_of(value).elem : value_shape(value).elem;
}
static inline bool has_floats(Value value) { return type_is_float(element_of(value)); }
static inline PtoDType dtype_id(Value value) { return dtype_of(element_of(value))->id; }
static inline int last_axis(Value tensor) { return value_shape(tensor).rank - 1; }

// `elem` counts only where the shape rules leave it open.
Value part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs);
Value tile_part(Parts p, const char *mnemonic, Values operands, PtoDType elem, Attrs attrs);
Value part_math(Parts p, const char *mnemonic, Values operands);
Value part_along(Parts p, const char *mnemonic, Values operands, int axis);
Value part_compare(Parts p, Value lhs, Predicate predicate, Value rhs);
Value part_choose(Parts p, Value lhs, Predicate predicate, Value rhs, Value yes, Value no);
// These two leave a scalar alone, and a tensor that already has such elements.
Value part_cast(Parts p, Value value, PtoDType elem);
Value part_bitcast(Parts p, Value value, PtoDType elem);
Value part_saturate(Parts p, Value tensor, PtoDType elem); // a cast that also rounds to even

// The element type of a shape is not read. The valid extents may be left out.
Value part_reshape(Parts p, Value tensor, Shape shape, Values valid);
Value part_corner(Parts p, Value tensor, Shape shape, Values valid); // a slice from the origin
Value part_unsqueeze(Parts p, Value tensor, int axis);
Value part_transpose(Parts p, Value tensor, int a, int b);
Value part_gather(Parts p, Value tensor, Value index, int axis); // the index may lack leading axes
Value part_lookup(Parts p, Value tensor, Value index,
                  int axis); // the same, at positions known to be valid

Value part_full(Parts p, Value scalar, Shape shape, Values extents);
Value part_spread(Parts p, Value value, Value like); // a scalar becomes a tensor like that one
Value part_iota(Parts p, int64_t size, Value valid); // null: all of it
Value part_positions(Parts p, Value like, int axis); // an iota that broadcasts against `like`
Value part_size(Parts p, Value tensor, int axis);
Value part_extent(Parts p, Value tensor, int axis);
Values part_extents(Parts p, Value tensor);
// The shape of their concatenation, and its sizes. Checks at run time that the others agree.
Shape concat_shape(Parts p, Values parts, int axis, Value sizes[PTO_MAX_RANK]);
Value part_real(Parts p, double value);
Value part_integer(Parts p, int64_t value);           // its low 32 bits
Value part_scalar(Parts p, Value like, double value); // whichever of the two goes with `like`

// Replaces the whole op by `value`, cast to the op's element type. Returns true.
bool parts_finish(Parts p, Value value);

// The formula of that name in formulas.def, of f32 or i32 tensors; `y` may be null.
Value part_formula(Parts p, const char *name, Value x, Value y);

// EVAL(p, "exp(x - amax(x, axis))", x, axis) builds a formula of up to six variables of C, which
// are values or numbers. formulas.c describes the notation.
typedef struct {
  Value value;
  double number; // if the value is null; it takes the type of what it meets
} Term;
static inline Term value_term(Value value) { return (Term){.value = value}; }
static inline Term number_term(double number) { return (Term){.number = number}; }
Value evaluate(Parts p, const char *text, const char *names, const Term *arguments);
#define TERM(x) _Generic(x, Value: value_term, default: number_term)(x)
#define TERMS(a, b, c, d, e, f, ...)                                                               \
  (Term[]) { TERM(a), TERM(b), TERM(c), TERM(d), TERM(e), TERM(f) }
#define EVAL(p, text, ...) evaluate(p, text, #__VA_ARGS__, TERMS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))

#endif
