// The compiler's public interface, on top of MLIR's C API.
#ifndef PTOC_COMPILER_H
#define PTOC_COMPILER_H

#include "ptoc/assembler.h"
#include "ptoc/runtime.h"
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// X(name): each dialect has a handle, mlirGetDialectHandle__NAME__().
// clang-format off
#define PTO_DIALECTS(X)                                                                            \
  X(pto) \
  X(pto_tensor) X(pto_tile) X(pto_block) X(pto_exec)
// clang-format on
#define PTO_DECLARE_DIALECT(name) MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(name, name);
PTO_DIALECTS(PTO_DECLARE_DIALECT)
#undef PTO_DECLARE_DIALECT

// Adds the PTO dialects, and the upstream ones that their programs use.
PTO_API void pto_register_dialects(MlirDialectRegistry registry);
// Makes every pass and pipeline known by name, to the whole process. May be called again.
PTO_API void pto_register_passes(void);
// A single-threaded context with those dialects loaded and the passes registered.
PTO_API MlirContext pto_context_create(void);
// From now on, prints the context's diagnostics on standard error, with their source lines.
PTO_API void pto_print_diagnostics(MlirContext context);

// The functions below report errors as diagnostics of the context, and then return false or null.

// Parses a file of text or bytecode ("-" is standard input), keeping the names of its values.
// It is verified for `target`, which replaces its own unless NULL.
// `fallback`, which may be NULL, is the target if neither `target` nor the module names one.
PTO_API MlirModule pto_module_read(MlirContext context, const char *path, const char *target,
                                   const char *fallback);

// For front ends: gives a pto_tensor op that computes (a ComputeOp of its ODS) the result type that
// its operands imply. Create it with any result types; where the operands leave the element type
// open, as for cast and matmul, with the wanted one or a tensor of it.
PTO_API bool pto_tensor_infer_type(MlirOperation op);

// For front ends: what is known of integer values, of which none may be erased while this lives.
typedef struct PtoIntegers PtoIntegers;
PTO_API PtoIntegers *pto_integers_create(void);
PTO_API void pto_integers_destroy(PtoIntegers *integers);
PTO_API void pto_integers_assume_natural(PtoIntegers *integers, MlirValue value);
typedef struct {
  bool has_difference, has_ratio; // whether a - b and a / b are constants
  int64_t difference, ratio;
  bool natural; // whether `a` is never negative
} PtoRelation;
// A null `b` is 0.
PTO_API PtoRelation pto_integers_relate(PtoIntegers *integers, MlirValue a, MlirValue b);

// With arguments, an interpreter runs the program on copies of them after every pass. Compiling
// fails, naming the pass, once a value is off by more than absolute + relative * |its first value|.
typedef struct {
  const PtoArgument *arguments; // as for pto_program_run
  size_t count;
  double relative, absolute;
} PtoVerification;

// A step of the caller's own in the pipeline. It is dumped and verified as a pass is.
typedef struct {
  const char *name;   // letters, digits, - and _
  const char *before; // it runs before the first pass of this name, which must come
  bool (*run)(MlirOperation module, void *data); // false after an error; must keep the entry's op
  void *data;
} PtoStep;

// Zeroed gives every default.
typedef struct {
  const char *target; // by default the module's own, else PTO_TARGET, else a2a3
  const char *entry;  // by default the only public function
  const char *cxx;    // the C++ compiler's command; by default CXX, else clang++-22, clang++ or c++
  int blocks;         // on which to run a bare kernel of the ISA; by default 1
  const PtoAsOptions *assembler; // for a bare kernel; its `target` is not read

  // For a host program only.
  const char *stop_after; // tensor, tile, block, exec, isa or cpp: the directory will not run
  const char *disabled;   // passes to leave out, with commas between them
  bool dump_passes;       // also writes the module after each pass, as passes/NN-NAME.mlir
  PtoVerification verify;
  const PtoStep *steps;
  size_t step_count;
  void (*progress)(const char *step, void *context); // is told of each step as it starts
  void *context;

  // A copy of pto-isa, whose device headers then take the place of ours; by default PTO_ISA_ROOT.
  // An empty string asks for ours. For a5 the kernels are only checked against them.
  const char *isa_root;
} PtoCompileOptions;

// Lowers a module of any level, in place, and makes a program for pto_program_open in `directory`,
// which must exist. Beside manifest.json and program.so it holds orchestration.cpp, each kernel as
// kernels/NAME.cpp and .pto, and the levels passed through as ir/{tensor,tile,block,exec,isa}.mlir.
PTO_API bool pto_compile(MlirModule module, const char *directory, PtoCompileOptions options);

// Whether a program directory has a library for this runtime, and no source that is newer.
PTO_API bool pto_is_built(const char *directory);
// Compiles the C++ that the manifest in `sources` names, and makes a program in `directory`, which
// must exist and may be the same. `cxx` may be NULL.
PTO_API bool pto_build(MlirContext context, const char *sources, const char *directory,
                       const char *cxx);
// The same, by the options' `cxx` and `isa_root`.
PTO_API bool pto_build_with(MlirContext context, const char *sources, const char *directory,
                            PtoCompileOptions options);

#ifdef __cplusplus
}
#endif
#endif
