// Upstream's tensors, as the importer holds them. Transposes, broadcasts and axes of size 1 are
// only noted, and cost an op when a user needs them to be real.
//
// After an error every function here still gives something, and reports nothing more.
#ifndef PTO_PASSES_IMPORT_TENSORS_H
#define PTO_PASSES_IMPORT_TENSORS_H

#include "index/index.h"
#include "tensor/tensor.h"

typedef struct {
  Builder *b;
  Op op;       // the one being imported, which errors name
  Map tensors; // an upstream value to its Tensor
  bool failed;
} Importer;

void refuse(Importer *im, const char *format, ...) PRINTF(2);

enum { MAX_AXES = 12, REPEATED = -1 };
typedef unsigned AxisSet;
#define FOR_AXES(axis, set)                                                                        \
  for (int axis = 0; axis < MAX_AXES; axis++)                                                      \
    if ((set) >> axis & 1)

typedef struct {
  int64_t dim; // or DYNAMIC
  Value size;
  int source; // the value's axis, which has this `dim`; or REPEATED
} Axis;

// The axes of `value` that are nobody's source have size 1. Rank 0 broadcasts against any other.
typedef struct {
  Value value; // a tensor of pto_tensor, or else the f32 or i32 scalar that every element is
  Type elem;   // i32 also stands for index, and f32 for f64
  int rank;
  Axis axes[MAX_AXES];
} Tensor;

Axis axis_sized(Value size); // static if the size is a constant
static inline Axis axis_fixed(Importer *im, int64_t size) {
  return axis_sized(index_const(im->b, size));
}
bool same_size(Axis a, Axis b); // proven
AxisSet varying_axes(const Tensor *t);
static inline bool is_uniform(const Tensor *t) { return !type_is_tensor(value_type(t->value)); }

// Making tensors.
Tensor tensor_of(Importer *im, Value upstream); // what it was bound to; a scalar needs no binding
void bind(Importer *im, Value upstream, Tensor t);
Type element_for(Type upstream);
Tensor wrap(Value value, const Axis *axes, int rank); // whose axes are the value's own
Tensor number(Importer *im, Type elem, double value);
Tensor constant_of(Importer *im, Attr value); // of an arith.constant
Tensor positions(Importer *im, Axis axis);    // 0, 1, 2 and so on

// Using them.
// The value, with `t`'s axes in this order. REPEATED, and an axis that is, give size 1.
Value arrange(Importer *im, const Tensor *t, const int *order, int count);
Tensor spread(Importer *im, Tensor t, AxisSet axes); // makes those real, and the value a tensor
Value materialize(Importer *im, Tensor t);           // all of it; rank 0 gives one element
Values sizes_of(Importer *im, const Tensor *t);
// Checks at run time that an axis has the wanted size, and takes over what is known about that.
void refine(Importer *im, Tensor *t, int axis, Axis wanted);

// An op of pto_tensor that has a shape rule. `elem` counts where the rule leaves it open.
Value build_compute(Importer *im, const char *mnemonic, Values operands, Type elem, Attrs attrs);
// An elementwise one, on tensors of one shape.
Tensor compute(Importer *im, const char *mnemonic, const Tensor *operands, int count, Type elem,
               Attrs attrs);
Tensor unary(Importer *im, const char *mnemonic, Tensor x);
Tensor binary(Importer *im, const char *mnemonic, Tensor x, Tensor y);
Tensor compare(Importer *im, Tensor x, const char *predicate, Tensor y);
Tensor where(Importer *im, Tensor condition, Tensor yes, Tensor no);
Tensor cast(Importer *im, Tensor x, Type elem);
Tensor reduce(Importer *im, const char *mnemonic, Tensor x, int axis); // which then repeats

// parts.c
Tensor pick_axes(Importer *im, const Tensor *t, const int *order, int count);
Tensor slice_axis(Importer *im, Tensor t, int axis, Value offset, Value step, Axis result);
Tensor reshape(Importer *im, Tensor t, const Axis *axes, int rank);
Tensor paste(Importer *im, Tensor whole, Tensor part, Values offsets);
// `whole` with the rows of `rows` written to the rows at `places`; `join` is as scatter's `reduce`.
Tensor scatter_rows(Importer *im, Tensor whole, Tensor rows, Tensor places, const char *join);
Tensor look_up(Importer *im, Tensor table, const Tensor *indices); // one for each of its axes

#endif
