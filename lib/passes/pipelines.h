// The passes that take a program from each level to the next.
#ifndef PTO_PASSES_PIPELINES_H
#define PTO_PASSES_PIPELINES_H

#include "ir/ir.h"

#define TIDY_INDICES "cse,pto-simplify-index,canonicalize,cse"

// These add what a program's meaning leaves to be checked, so passes are verified from there on.
#define GUARDS "pto-guard-scalars,pto-widen-chains,pto-expand-composites,pto-guard-extents"
#define GUARDED_TO_TILE                                                                            \
  "pto-decompose,pto-simplify-tensors,cse,pto-check-tiles,pto-online-softmax,"                     \
  "pto-absorb-epilogues,pto-block-epilogues,pto-fold-transposes,pto-bufferize,"                    \
  "pto-legalize-types,pto-resolve-conflicts,pto-name-groups,pto-choose-tiles,"                     \
  "pto-plan-l1-reuse,pto-expand-tiles," TIDY_INDICES "," TIDY_INDICES
#define TENSOR_TO_TILE GUARDS "," GUARDED_TO_TILE
#define TILE_TO_BLOCK                                                                              \
  "pto-legalize-tiles,pto-simplify-grids,cse,pto-order-grids,pto-fuse-grids,pto-merge-scopes,"     \
  "pto-shrink-buffers,pto-work-in-place,cse,pto-split-matmuls,pto-assign-spaces," TIDY_INDICES     \
  ",pto-halve-vectors,pto-tile-matmuls," TIDY_INDICES                                              \
  ",pto-fuse-loops,pto-chain-grids,canonicalize,pto-partition,cse,"                                \
  "pto-share-kernels,pto-nbuffer"
#define BLOCK_TO_EXEC "pto-sink-loops,pto-reuse-workspace,pto-make-tasks,pto-order-readers,cse"
#define LOWER_TO_ISA                                                                               \
  "pto-legalize-tiles,pto-split-cores,pto-lower-kernels,canonicalize,cse,pto-schedule,"            \
  "pto-plan-memory,pto-fuse-registers,pto-insert-sync"
// Whatever writes tile C++ runs this first.
#define FIT_TO_CHIP "pto-fit-instructions"

// Without any of these, a program still gives its values.
#define OPTIONAL_PASSES                                                                            \
  "pto-simplify-tensors, pto-online-softmax, pto-block-epilogues, pto-fold-transposes, "           \
  "pto-halve-vectors, pto-chain-grids, "                                                           \
  "pto-plan-l1-reuse, pto-simplify-index, pto-fuse-grids, "                                        \
  "pto-merge-scopes, pto-shrink-buffers, pto-work-in-place, pto-share-kernels, pto-nbuffer, "      \
  "pto-simplify-grids, pto-order-grids, pto-fuse-loops, pto-sink-loops, pto-reuse-workspace, "     \
  "pto-schedule"

// `passes` is such a list. False after an error has been reported.
bool run_pipeline(Op module, const char *passes);

#endif
