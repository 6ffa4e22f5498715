#include "ir/types.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const DType dtypes[] = {
#define ROW(id, code, name, bytes, cpp, member, kind) {id, bytes, name, cpp, member},
    PTO_DTYPES(ROW)
#undef ROW
};

static const char *const space_names[] = {
#define ROW(id, name, member) name,
    PTO_SPACES(ROW)
#undef ROW
};

Type dtype_type(Context context, PtoDType id) {
  switch (id) {
  case PTO_F32: return mlirF32TypeGet(context);
  case PTO_F16: return mlirF16TypeGet(context);
  case PTO_BF16: return mlirBF16TypeGet(context);
  case PTO_I32: return mlirIntegerTypeGet(context, 32);
  case PTO_I64: return mlirIntegerTypeGet(context, 64);
  case PTO_I16: return mlirIntegerTypeGet(context, 16);
  case PTO_I8: return mlirIntegerTypeGet(context, 8);
  case PTO_BOOL: return mlirIntegerTypeGet(context, 1);
  case PTO_U8: return mlirIntegerTypeUnsignedGet(context, 8);
  case PTO_U16: return mlirIntegerTypeUnsignedGet(context, 16);
  case PTO_U32: return mlirIntegerTypeUnsignedGet(context, 32);
  case PTO_U64: return mlirIntegerTypeUnsignedGet(context, 64);
  case PTO_F8E4M3: return mlirFloat8E4M3FNTypeGet(context);
  case PTO_F8E5M2: return mlirFloat8E5M2TypeGet(context);
  case PTO_F8E8M0: return mlirFloat8E8M0FNUTypeGet(context);
  default: return (Type){0};
  }
}

bool type_is(Type type, PtoDType id) {
  return SAME(type, dtype_type(mlirTypeGetContext(type), id));
}

const DType *dtype_of(Type type) {
  if (mlirTypeIsAIndex(type)) return dtype_named("i64");
  for (size_t i = 0; i < COUNT(dtypes); i++)
    if (type_is(type, dtypes[i].id)) return &dtypes[i];
  return NULL;
}

const DType *dtype_named(const char *name) {
  for (size_t i = 0; i < COUNT(dtypes); i++)
    if (strcmp(dtypes[i].name, name) == 0) return &dtypes[i];
  return NULL;
}

const char *space_name(PtoSpace space) { return space_names[space]; }

int space_named(MlirStringRef name) {
  for (int i = 0; i < PTO_SPACE_COUNT; i++)
    if (mlirStringRefEqual(name, string_ref(space_names[i]))) return i;
  return -1;
}

Shape shape_of(Type type) {
  if (!mlirTypeIsAShaped(type)) return (Shape){.elem = type};
  Shape shape = {.elem = mlirShapedTypeGetElementType(type)};
  if (mlirShapedTypeHasRank(type)) shape.rank = (int)MIN(mlirShapedTypeGetRank(type), PTO_MAX_RANK);
  for (int d = 0; d < shape.rank; d++) shape.dims[d] = mlirShapedTypeGetDimSize(type, d);
  return shape;
}

int shape_dynamic_count(Shape shape) {
  int count = 0;
  for (int d = 0; d < shape.rank; d++) count += shape.dims[d] == DYNAMIC;
  return count;
}

int64_t shape_elements(Shape shape) {
  int64_t elements = 1;
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != DYNAMIC) elements *= shape.dims[d];
  return elements;
}

Phrase shape_text(Shape shape) {
  Phrase phrase = {"["};
  char *end = phrase.s + 1;
  for (int d = 0; d < shape.rank; d++) {
    if (d) end = stpcpy(end, ", ");
    if (shape.dims[d] == DYNAMIC) *end++ = '?';
    else end += snprintf(end, 24, "%" PRId64, shape.dims[d]);
  }
  *end = ']';
  return phrase;
}

Type tensor_type(Shape shape) {
  return mlirRankedTensorTypeGet(shape.rank, shape.dims, shape.elem, (Attr){0});
}

Type buffer_type(Shape shape) {
  return mlirMemRefTypeContiguousGet(shape.elem, shape.rank, shape.dims, (Attr){0});
}

void buffer_strides(Type buffer, int64_t out[PTO_MAX_RANK]) {
  Shape shape = shape_of(buffer);
  Attr layout = mlirMemRefTypeGetLayout(buffer);
  int64_t dense = 1;
  for (int d = shape.rank; d--;) {
    out[d] =
        mlirAttributeIsAStridedLayout(layout) ? mlirStridedLayoutAttrGetStride(layout, d) : dense;
    // An empty axis counts as one element, which keeps strides positive.
    dense = dense == DYNAMIC || shape.dims[d] == DYNAMIC ? DYNAMIC : dense * MAX(shape.dims[d], 1);
  }
}

Type window_type(Type buffer, const int64_t *sizes) {
  Shape shape = shape_of(buffer);
  int64_t strides[PTO_MAX_RANK];
  buffer_strides(buffer, strides);
  Attr layout = mlirStridedLayoutAttrGet(mlirTypeGetContext(buffer), DYNAMIC, shape.rank, strides);
  return mlirMemRefTypeGet(shape.elem, shape.rank, sizes, layout, (Attr){0});
}
