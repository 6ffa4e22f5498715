// The steps of pto-as: .pto in, tile C++ out. Except for flags, errors are the context's
// diagnostics.
#ifndef PTOC_ASSEMBLER_H
#define PTOC_ASSEMBLER_H

#include "ptoc/base.h"
#include <mlir-c/IR.h>

#ifdef __cplusplus
extern "C" {
#endif

// How insert_sync orders the pipes.
typedef enum { PTO_AS_FLAGS, PTO_AS_BARRIERS, PTO_AS_TOKENS } PtoAsSync;

// Zeroed, it holds the defaults.
typedef struct {
  const char *target;   // for pto_module_read
  bool given_addresses; // level3: every tile has its address; otherwise none does
  bool insert_sync;
  bool keep_order;   // no scheduling, which otherwise comes with insert_sync
  bool keep_layouts; // a view without a layout is nd
  bool trace_addptr;
  int sync_debug; // above 0, the hazards are printed
  bool print_before_all, print_after_all, print_module_scope;
  const char *print_directory;            // NULL: standard error
  const char *print_before, *print_after; // names of passes, between commas; or NULL
  PtoAsSync sync;
  int most_events; // between two pipes; 0: as many as there are
  bool may_fuse;   // only a5 can
} PtoAsOptions;

// Reads one of pto-as's flags from the start of `words`, which ends with NULL and outlives the
// options. Returns how many words it took: 0 for any other word, and -1 for a bad value.
PTO_API int pto_as_read_flag(PtoAsOptions *options, char *const *words, PtoError *error);
// The lines of --help that describe those flags.
PTO_API void pto_as_describe_flags(MlirStringCallback write, void *data);

// Brings a verified module to the form that tile C++ is written from.
PTO_API bool pto_as_lower(MlirOperation module, const PtoAsOptions *given);
PTO_API bool pto_as_emit(MlirOperation module, MlirStringCallback write, void *data);

// Writes it as PTOAS reads it: as text, or as PTO bytecode. `write` is called once, unless that
// fails.
PTO_API bool pto_as_export(MlirOperation module, bool as_bytecode, MlirStringCallback write,
                           void *data);

// The instruction table as a Markdown page.
PTO_API void pto_as_describe_ops(MlirStringCallback write, void *data);

#ifdef __cplusplus
}
#endif
#endif
