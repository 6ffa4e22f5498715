// On cpu a kernel may call others, and make buffers and views as the host does.
#ifndef PTO_PASSES_LOWER_CALLERS_H
#define PTO_PASSES_LOWER_CALLERS_H

#include "passes/lower/lowering.h"

bool is_caller_op(Op op);                 // one of those that the host has too
bool lower_caller_op(Lowering *l, Op op); // false after an error

#endif
