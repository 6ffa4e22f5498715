// A compiled program, as text, on its way to a directory. Everything lives in one arena.
#ifndef PTO_DRIVER_PROGRAM_H
#define PTO_DRIVER_PROGRAM_H

#include "ir/ir.h"
#include "ptoc/compiler.h"
#include "support/text.h"
#include "target/target.h"

typedef struct {
  const char *name; // an identifier, and so a safe file name
  bool cube;
  const char *location; // or NULL
  const char *cpp, *pto;
  bool is_hand_written;
  const char *key; // with the next two, for profiles; may be NULL
  int64_t merged;
  VEC(int64_t) grid;
} Kernel;

// How a chip would hold a parameter, for the cost model. NULL leaves each as usual.
typedef struct {
  const char *format; // "nz"
  const char *cache;  // "bypass" or "prefetch"
} Placement;

typedef struct {
  Arena *arena;
  Loc loc; // of errors that have no better place
  const char *name;
  const Target *target;
  VEC(PtoParameter) parameters;
  VEC(Placement) placements; // one for each parameter, or none
  VEC(const char *) result_sizes;
  VEC(Kernel) kernels;
  const char *orchestration;
  VEC(struct SubmitSource {
    int line; // of the orchestration
    const char *location;
  })
  submits;
  const char *cxx, *isa_root; // as in PtoCompileOptions
  bool is_generated;          // the compiler has placed every flag and dependency
  bool apart;                 // each kernel is compiled by itself, for its kind of core alone
} Program;

// Each of these returns false after reporting an error.
bool compile_host_program(Program *program, Op entry, const char *directory,
                          const PtoCompileOptions *options);
bool describe_host_program(Program *program, Op entry);
bool save_program(const Program *program, const char *directory); // all but the library
bool build_program(const Program *program, const char *directory);
enum { HAS_KERNELS = 1, HAND_WRITTEN = 2 }; // traits of a source
// Compiles one source to a shared library. `flags` ends with NULL. A source with kernels meets
// pto-isa's headers, if the program has a copy of them.
bool build_library(const Program *program, const char *source, const char *library,
                   const char *const *flags, int traits);
// Makes the folder in `name`, if it has one.
bool save_file(const Program *program, const char *directory, const char *name, const char *text);

const char *ir_text(Arena *arena, Op op);           // with the source's names
const char *kernel_pto_text(Arena *arena, Op func); // as a module of its own

#endif
