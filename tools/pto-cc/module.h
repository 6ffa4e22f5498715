// The functions of a module of LLVM IR, as clang prints it before any optimisation. Reading the
// text keeps pto-cc free of LLVM's libraries, and of their version.
#ifndef PTO_CC_MODULE_H
#define PTO_CC_MODULE_H

#include "support/text.h"

typedef struct {
  const char *text;    // all of it but its name: "ptr noundef byval(%struct.S) align 8"
  const char *type;    // "ptr"
  const char *pointee; // of one that is passed in memory: "%struct.S"; otherwise NULL
  const char *name;    // "%0"
} Parameter;

typedef struct {
  const char *name;        // without the @
  const char *head;        // its first line
  const char *begin, *end; // of the lines of its body, in the module's text
} Function;

typedef struct {
  Arena *arena;
  const char *text;        // NULL for a side that is not compiled
  VEC(Function) functions; // those that it defines, in the order of the text
} Module;

typedef VEC(Parameter) Parameters;

void module_read(Module *module, Arena *arena, const char *text);
const Function *module_function(const Module *module, const char *name); // or NULL

// The name of the first global after `marker` in the function's body, or NULL.
const char *function_operand(const Module *module, const Function *function, const char *marker);
Parameters function_parameters(const Module *module, const Function *function);

// What a function does, with all that it calls.
typedef struct {
  bool acts;                    // it issues an instruction, or stores outside its own variables
  bool asks_index, asks_number; // of the vector cores in its block
} Conduct;

Conduct function_conduct(const Module *module, const Function *function);

// From the debugging information. The name has no template arguments.
typedef struct {
  const char *name, *file;
  int line;
} Origin;

Origin function_origin(const Module *module, const Function *function);

#endif
