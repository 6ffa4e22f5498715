// Rules that several dialects' verifiers share. Each reports its own error.
#ifndef PTO_COMMON_CHECKS_H
#define PTO_COMMON_CHECKS_H

#include "ir/types.h"
#include "ops/tensor.h"

// Sets of element types, with a bit for each PtoDType. i1 takes a byte.
typedef enum {
  ELEMENTS_FLOATS = 1 << PTO_F32 | 1 << PTO_F16 | 1 << PTO_BF16,
  ELEMENTS_SHORT = 1 << PTO_I8 | 1 << PTO_U8 | 1 << PTO_I16 | 1 << PTO_U16,
  ELEMENTS_INTEGERS = ELEMENTS_SHORT | 1 << PTO_I32 | 1 << PTO_U32,
  ELEMENTS_BITS = ELEMENTS_INTEGERS | 1 << PTO_BOOL,
  ELEMENTS_NUMBERS = ELEMENTS_FLOATS | ELEMENTS_INTEGERS,
  ELEMENTS_DIVIDED = ELEMENTS_NUMBERS & ~(1 << PTO_U32), // those that f32 or i32 holds
  ELEMENTS_VALUES = ELEMENTS_NUMBERS | 1 << PTO_BOOL,
  ELEMENTS_INDICES = ELEMENTS_INTEGERS | 1 << PTO_I64 | 1 << PTO_U64,
  ELEMENTS_LOOKED_UP = ELEMENTS_NUMBERS & ~(1 << PTO_I8 | 1 << PTO_U8),
  ELEMENTS_FACTORS = ELEMENTS_FLOATS | 1 << PTO_I8,
  ELEMENTS_FP8 = 1 << PTO_F8E4M3 | 1 << PTO_F8E5M2,
  ELEMENTS_REALS = ELEMENTS_FLOATS | ELEMENTS_FP8,
  ELEMENTS_CAST = ELEMENTS_VALUES | ELEMENTS_INDICES | ELEMENTS_FP8,
  ELEMENTS_ALL = ELEMENTS_CAST | 1 << PTO_F8E8M0,
} Elements;

bool element_in(Type type, Elements set);
static inline bool is_element(Type type) { return element_in(type, ELEMENTS_ALL); }
static inline int element_bytes(Type elem) { return dtype_of(elem)->bytes; }
Phrase elements_text(Context context, Elements set); // "f16 or bf16"
Type scalar_type_for(Type elem); // f32 or i32: its scalars, and what matmul sums it in

// A tensor or buffer of rank 1 to 5, of such elements, small enough to address.
bool check_shaped(Op op, Type type);
bool check_dense(Op op, Type buffer); // the same, and contiguous in row-major order
bool check_same_element(Op op, Type a, Type b);
bool check_factors(Op op, Type a, Type b, bool mixed); // of one type, or if `mixed` any two floats
bool check_scalar(Op op, Value scalar, Type elem);
bool check_elements(Op op, Type elem, Elements set);
bool check_count(Op op, const char *what, int wanted, int actual);

// Of an op of pto_tensor or pto_tile.
static inline RoundMode rounding_of(Op op) { return tensor_cast_mode(op); }
static inline Predicate predicate_of(Op op) { return tensor_compare_predicate(op); }

bool new_buffer_verify(Op op);  // operands: a size for each dynamic axis of the result
bool same_buffer_verify(Op op); // operands: a buffer, then such sizes

// So many elements along k share an MX scale, and the cube takes two such blocks at a time.
enum { MX_BLOCK = 32, MX_DEPTH = 2 * MX_BLOCK };

// A matmul's extra operands are the scales of its two sides, or one row that its sums start from.
static inline Group scales_among(Group extras) { return extras.count == 1 ? (Group){0} : extras; }
static inline Value bias_among(Group extras) {
  return extras.count == 1 ? group_at(extras, 0) : (Value){0};
}

// The op's `scale`, if it has one: an f32 that an accumulator's store applies to i32 sums.
static inline bool check_store_scale(Op op, Type sums) {
  Attr scale = op_attr(op, "scale");
  return !scale.ptr ||
         (mlirAttributeIsAFloat(scale) && type_is(mlirAttributeGetType(scale), PTO_F32) &&
          type_is(sums, PTO_I32)) ||
         op_error(op, "can have a scale only of f32, and only for sums of i32");
}

#endif
