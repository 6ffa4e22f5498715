// Orchestration C++, written against simpler's interface. Functions that return bool have reported
// an error when it is false.
#ifndef PTO_EMIT_ORCHESTRATION_H
#define PTO_EMIT_ORCHESTRATION_H

#include "ir/ir.h"
#include "support/text.h"

// Each kernel that `entry` submits, with its first task. A kernel's id is its place here.
typedef struct {
  Attr name;
  Op task;
} Callee;
typedef VEC(Callee) Callees;
Callees callees_of(Arena *arena, Op entry);

// A task, and the line of the text that submits it.
typedef struct {
  Op task;
  int line;
} Submit;
typedef VEC(Submit) Submits;

bool emit_orchestration(Op entry, Text *out, Submits *out_submits);
bool emit_orchestration_module(Op module, Text *out); // of its only entry

// The `kernel_entry` through which the runtime calls a task's lowered kernel, whose C++ name is
// given.
void emit_kernel_entry(Op task, const char *kernel, Text *out);

#endif
