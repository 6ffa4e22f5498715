// Element types and shapes.
#ifndef PTO_IR_TYPES_H
#define PTO_IR_TYPES_H

#include "ir/ops.h"
#include "ptoc/elements.h"

#define DYNAMIC INT64_MIN // MLIR's own mark for a size or stride known only at run time

// A type's row of ptoc/elements.def, or NULL. `format_of` takes other spellings too, such as si32.
// `dtype_of` takes only that of the row, and `index` for i64.
const PtoFormat *format_of(Type type);
const PtoFormat *dtype_of(Type type);
Type dtype_type(Context context, PtoDType id); // null where MLIR has none
bool type_is(Type type, PtoDType id);
static inline bool type_is_float(Type type) { return mlirTypeIsAFloat(type); }
static inline bool type_is_tensor(Type type) { return mlirTypeIsARankedTensor(type); }
static inline bool type_is_buffer(Type type) { return mlirTypeIsAMemRef(type); }

const char *space_name(PtoSpace space);
int space_named(MlirStringRef name); // -1 when there is none

// A tensor, a buffer or, with rank 0, a scalar. Verifiers keep ranks within PTO_MAX_RANK.
typedef struct {
  int rank;
  int64_t dims[PTO_MAX_RANK];
  Type elem;
} Shape;

Shape shape_of(Type type);
static inline Shape value_shape(Value value) { return shape_of(value_type(value)); }
int shape_dynamic_count(Shape shape);
static inline bool shape_is_static(Shape shape) { return !shape_dynamic_count(shape); }
int64_t shape_elements(Shape shape); // the product of its static sizes
Phrase shape_text(Shape shape);      // "[?, 128]"
Type tensor_type(Shape shape);
Type buffer_type(Shape shape); // dense and row-major

// In elements; DYNAMIC where unknown.
void buffer_strides(Type buffer, int64_t out[PTO_MAX_RANK]);
// The type of a part of `buffer` that has the given sizes.
Type window_type(Type buffer, const int64_t *sizes);

#endif
