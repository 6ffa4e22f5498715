// Rules that several dialects' verifiers share. Each reports its own error.
#ifndef PTO_COMMON_CHECKS_H
#define PTO_COMMON_CHECKS_H

#include "ir/types.h"

bool is_element(Type type);      // f32, f16, bf16 or i32
Type scalar_type_for(Type elem); // the scalars that go with it: f32 or i32

// A tensor or buffer of rank 1 to 5, of such elements, small enough to address.
bool check_shaped(Op op, Type type);
bool check_dense(Op op, Type buffer); // the same, and contiguous in row-major order
bool check_same_element(Op op, Type a, Type b);
bool check_scalar(Op op, Value scalar, Type elem);
bool check_floats(Op op, Type elem);
bool check_count(Op op, const char *what, int wanted, int actual);
bool check_rounding(Op op);
int rounding_of(Op op); // its `mode`, numbered as the ISA does: 0 for none, -1 if unknown

bool new_buffer_verify(Op op);  // operands: a size for each dynamic axis of the result
bool same_buffer_verify(Op op); // operands: a buffer, then such sizes

#endif
