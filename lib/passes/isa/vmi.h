// What the files that lower VMI share. A vector becomes a register for each 64 of its lanes, and a
// mask likewise. Every element has a lane of 32 bits, with junk above it if it is narrower. So all
// masks are b32, and a conversion moves nothing from lane to lane.
#ifndef PTO_PASSES_ISA_VMI_H
#define PTO_PASSES_ISA_VMI_H

#include "pto/micro_build.h"

enum { PART_LANES = PTO_VF_BYTES / 4 };

typedef struct {
  Builder *b;
  Map parts; // a value of VMI -> its registers
  Op op;     // being lowered; building goes on before it
} Vmi;

static inline int part_count(Type type) {
  return (int)ceil_div(register_of(type).lanes, PART_LANES);
}
Type part_type(Vmi *v, Type type);

// Those of the op's operand, and room for those of its result.
const Value *operand_parts(Vmi *v, int index);
Value *result_parts(Vmi *v, int index);

// Sets the parts of the op's results, or reports why it cannot.
bool lower_vmi_op(Vmi *v);

#endif
