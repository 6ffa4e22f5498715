// The pto_block dialect, for passes.
#ifndef PTO_BLOCK_BLOCK_H
#define PTO_BLOCK_BLOCK_H

#include "ir/ir.h"
#include "ops/block.h"

enum { READS, WRITES, SCALARS }; // the operand groups of a call or a task, and a kernel's arguments

Op kernel_task(Op kernel); // null once a task that did nothing has been dropped
bool kernel_has_calls(Op kernel);
Op kernel_named(Op user, const char *name); // in the module around `user`; null if there is none

// That the first three operand groups of `call` are the kernel's arguments.
bool call_verify(Op call, Op kernel);

#endif
