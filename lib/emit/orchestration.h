// Orchestration C++, written against simpler's interface. Functions that return bool have reported
// an error when it is false.
#ifndef PTO_EMIT_ORCHESTRATION_H
#define PTO_EMIT_ORCHESTRATION_H

#include "ir/ir.h"
#include "support/text.h"

// The first task for each kernel that `entry` submits. A kernel's id is its place here.
OpVec first_tasks(Arena *arena, Op entry);
Op task_kernel(Op task);
bool task_is_cube(Op task);

bool emit_orchestration(Op entry, Text *out);
bool emit_orchestration_module(Op module, Text *out); // of its only entry

// The `kernel_entry` through which the runtime calls a task's lowered kernel, whose C++ name is
// given.
void emit_kernel_entry(Op task, const char *kernel, Text *out);

#endif
