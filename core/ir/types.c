#include "ir/types.h"
#include "bridge/bridge.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const space_names[] = {
#define ROW(id, name, member) name,
    PTO_SPACES(ROW)
#undef ROW
};

Type dtype_type(Context context, PtoDType id) {
  const PtoFormat *format = &pto_formats[id];
  if (!*format->mlir) return (Type){0};
  switch (id) { // parsing is slow
  case PTO_F32: return mlirF32TypeGet(context);
  case PTO_F16: return mlirF16TypeGet(context);
  case PTO_BF16: return mlirBF16TypeGet(context);
  case PTO_BOOL: return mlirIntegerTypeGet(context, 1);
  default:
    if (format->kind == PTO_KIND_SIGNED) return mlirIntegerTypeGet(context, format->bits);
    if (format->kind == PTO_KIND_UNSIGNED) return mlirIntegerTypeUnsignedGet(context, format->bits);
    return mlirTypeParseGet(context, string_ref(format->mlir));
  }
}

// Whether a type is the one that is written so.
static bool is_spelled(MlirStringRef name, const char *text) {
  size_t skipped = strlen(*text == '!' ? "" : "builtin.");
  return name.length > skipped &&
         mlirStringRefEqual(mlirStringRefCreate(name.data + skipped, name.length - skipped),
                            string_ref(text + (*text == '!')));
}

static const PtoFormat *spelled_format(Type type) {
  if (mlirTypeIsAF32(type)) return &pto_formats[PTO_F32];
  if (mlirTypeIsAInteger(type)) {
    int bits = (int)mlirIntegerTypeGetWidth(type);
    PtoKind kind = mlirIntegerTypeIsUnsigned(type) ? PTO_KIND_UNSIGNED : PTO_KIND_SIGNED;
    int id = bits == 1 ? PTO_BOOL : pto_integer_type(bits, kind);
    return id < PTO_DTYPE_COUNT && *pto_formats[id].mlir ? &pto_formats[id] : NULL;
  }
  MlirStringRef name = br_type_name(type);
  for (const PtoFormat *format = pto_formats; format < pto_formats + PTO_DTYPE_COUNT; format++)
    if (format->kind < PTO_KIND_SIGNED && is_spelled(name, format->mlir)) return format;
  return NULL;
}

const PtoFormat *format_of(Type type) {
  const PtoFormat *format = spelled_format(type);
  if (format) return format;
  if (is_spelled(br_type_name(type), "f8E4M3")) return &pto_formats[PTO_F8E4M3];
  return is_spelled(br_type_name(type), "!pto.f8E8M0") ? &pto_formats[PTO_F8E8M0] : NULL;
}

const PtoFormat *dtype_of(Type type) {
  if (mlirTypeIsAIndex(type)) return &pto_formats[PTO_I64];
  const PtoFormat *format = spelled_format(type);
  return format && (format->kind < PTO_KIND_SIGNED || type_is(type, format->id)) ? format : NULL;
}

bool type_is(Type type, PtoDType id) {
  const PtoFormat *format = &pto_formats[id];
  return format->kind >= PTO_KIND_SIGNED ? SAME(type, dtype_type(mlirTypeGetContext(type), id))
                                         : type.ptr && spelled_format(type) == format;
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
