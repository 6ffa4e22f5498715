// Builds the ops of pto/micro.h.
#ifndef PTO_PTO_MICRO_BUILD_H
#define PTO_PTO_MICRO_BUILD_H

#include "ir/build.h"
#include "pto/micro.h"

// `pto.<mnemonic>`, whose masks are first cast to the width that it takes. `attr` and `word` may be
// NULL.
Op build_micro(Builder *b, const char *mnemonic, Values operands, Types results, const char *attr,
               const char *word);

// The same with one result and no attribute.
#define BUILD_MICRO(b, mnemonic, type, ...)                                                        \
  op_result(build_micro(b, mnemonic, VALUES(__VA_ARGS__), TYPES(type), NULL, NULL), 0)

// A register or a mask, as another type.
Value build_register_cast(Builder *b, Value value, Type type);
// A mask of all the lanes of so many bits, or of the first `count`, which is an i32.
Value build_all_lanes(Builder *b, int bits);
Value build_first_lanes(Builder *b, int bits, Value count);

#endif
