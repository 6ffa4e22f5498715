// The compiler's public interface, on top of MLIR's C API.
#ifndef PTOC_COMPILER_H
#define PTOC_COMPILER_H

#include "ptoc/base.h"
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// X(name): each dialect has a handle, mlirGetDialectHandle__NAME__().
// clang-format off
#define PTO_DIALECTS(X)                                                                            \
  X(func)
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

#ifdef __cplusplus
}
#endif
#endif
