// The parts of pto-import-linalg. Each gives an op's results, or refuses it.
#ifndef PTO_PASSES_IMPORT_IMPORT_H
#define PTO_PASSES_IMPORT_IMPORT_H

#include "ops/affine.h"
#include "ops/cf.h"
#include "ops/linalg.h"
#include "ops/math.h"
#include "ops/mlir_tensor.h"
#include "ops/tm_tensor.h"
#include "passes/import/tensors.h"

// Whether any op in `root` is one to import.
bool needs_import(Op root);

static inline void refuse_unknown(Importer *im, Op op) {
  refuse(im, "pto_tensor has nothing like %s", SAME(op, im->op) ? "it" : op_name(op));
}

const Tensor *operands_of(Importer *im, Op op);
// An op of arith or math, on the given operands in place of its own.
Tensor import_elementwise(Importer *im, Op op, const Tensor *operands);
Tensor import_tensor_op(Importer *im, Op op);
void import_linalg_op(Importer *im, Op op); // binds the results
void import_torch_op(Importer *im, Op op);  // of tm_tensor; likewise
bool import_scalar_op(Importer *im, Op op); // replaces its uses; false if it is none of those
// Stops the run, at the op's line, unless every element is true.
void require_everywhere(Importer *im, Op op, Tensor holds, const char *message);

// An i64 tensor as i32; any other as it is. These two stop the run at a value that might not fit.
Tensor narrowed(Importer *im, Op op, Tensor x);
void require_small(Importer *im, Op op, Tensor estimate); // the value in f32

// The sum of x * y over some axes, as a matmul. False if it has another form.
bool contract(Importer *im, Tensor x, Tensor y, AxisSet summed, Type elem, Tensor *out);

// Records on the function how these sizes follow from its arguments.
void record_result_sizes(Importer *im, Op func, Values sizes);

#endif
