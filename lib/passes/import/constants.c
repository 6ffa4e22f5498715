// Scalars and constants as tensors.
#include "bridge/bridge.h"
#include "common/checks.h"
#include "ops/exec.h"
#include "passes/import/tensors.h"

Type element_for(Type upstream) {
  Type elem = shape_of(upstream).elem;
  if (mlirTypeIsAF64(elem)) return dtype_type(mlirTypeGetContext(elem), PTO_F32);
  return mlirTypeIsAIndex(elem) ? dtype_type(mlirTypeGetContext(elem), PTO_I32) : elem;
}

Tensor number(Importer *im, Type elem, double value) {
  Builder *b = im->b;
  if (!type_is_float(elem))
    return (Tensor){build_int(b, scalar_type_for(elem), (int64_t)value), .elem = elem};
  double rounded = mlirFloatAttrGetValueDouble(mlirFloatAttrDoubleGet(b->context, elem, value));
  return (Tensor){build_float(b, scalar_type_for(elem), rounded), .elem = elem};
}

static Tensor scalar_constant(Importer *im, Attr value) {
  Type elem = element_for(mlirAttributeGetType(value));
  if (mlirAttributeIsAFloat(value)) return number(im, elem, mlirFloatAttrGetValueDouble(value));
  if (mlirAttributeIsABool(value)) return number(im, elem, mlirBoolAttrGetValue(value));
  int64_t integer = 0;
  if (mlirAttributeIsAInteger(value) && element_in(elem, ELEMENTS_ALL))
    integer = mlirIntegerTypeIsUnsigned(elem) ? (int64_t)mlirIntegerAttrGetValueUInt(value)
                                              : mlirIntegerAttrGetValueInt(value);
  else refuse(im, "tensors cannot hold %s", type_text(elem).s);
  if (type_is(elem, PTO_U32)) integer = (int32_t)integer;
  if (integer != (int32_t)integer) refuse(im, "the constant %ld needs more than 32 bits", integer);
  return number(im, elem, (int32_t)integer);
}

// Truths are stored as bits, and indices in 64; a buffer has neither.
static Attr as_i32(Importer *im, Attr value) {
  int64_t count = mlirElementsAttrGetNumElements(value);
  bool truths = type_is(shape_of(mlirAttributeGetType(value)).elem, PTO_BOOL);
  int32_t *all = ARENA_NEW(im->b->arena, int32_t, count);
  for (int64_t i = 0; i < count; i++) {
    int64_t one = truths ? mlirDenseElementsAttrGetBoolValue(value, i)
                         : (int64_t)mlirDenseElementsAttrGetIndexValue(value, i);
    all[i] = (int32_t)one;
    if (all[i] != one) refuse(im, "the constant %ld needs more than 32 bits", one);
  }
  Type type = tensor_type((Shape){1, {count}, dtype_type(im->b->context, PTO_I32)});
  return mlirDenseElementsAttrInt32Get(type, count, all);
}

static Attr as_f32(Importer *im, Attr value) {
  int64_t count = mlirElementsAttrGetNumElements(value);
  float *all = ARENA_NEW(im->b->arena, float, count);
  for (int64_t i = 0; i < count; i++) all[i] = (float)mlirDenseElementsAttrGetDoubleValue(value, i);
  Type type = tensor_type((Shape){1, {count}, dtype_type(im->b->context, PTO_F32)});
  return mlirDenseElementsAttrFloatGet(type, count, all);
}

Tensor constant_of(Importer *im, Attr value) {
  Type type = mlirAttributeGetType(value);
  if (!type_is_tensor(type)) return scalar_constant(im, value);
  bool dense = mlirAttributeIsADenseElements(value);
  Tensor t = number(im, element_for(type), 0);
  if (dense && mlirDenseElementsAttrIsSplat(value))
    t = scalar_constant(im, mlirDenseElementsAttrGetSplatValue(value));
  Shape shape = {0, {1}, t.elem};
  t.rank = (int)mlirShapedTypeGetRank(type);
  for (int d = 0; d < t.rank; d++) t.axes[d] = axis_fixed(im, mlirShapedTypeGetDimSize(type, d));
  if (dense && (mlirDenseElementsAttrIsSplat(value) || !mlirElementsAttrGetNumElements(value)))
    return t;

  if (dense && (type_is(t.elem, PTO_BOOL) || !SAME(t.elem, shape_of(type).elem)))
    value = (type_is_float(t.elem) ? as_f32 : as_i32)(im, value);
  if (!dense && mlirTypeIsAF64(shape_of(type).elem)) refuse(im, "a resource cannot hold f64");
  if (!br_elements_bytes(value).data) refuse(im, "its elements are elided, or not dense");
  if (t.rank > PTO_MAX_RANK) refuse(im, "a constant's rank is at most %d", PTO_MAX_RANK);
  if (im->failed) return t;
  for (int d = 0; d < t.rank; d++) shape.dims[d] = t.axes[d].dim;
  shape.rank = MAX(t.rank, 1);
  shape.elem = shape_of(mlirAttributeGetType(value)).elem;
  Value buffer = build_exec_constant(im->b, buffer_type(shape), .value = value);
  Value view = build_tensor_view(im->b, tensor_type(shape), .source = buffer);
  return cast(im, wrap(view, t.axes, t.rank), t.elem);
}

// The op that takes a scalar of the host's to f32 or i32, or NULL if there is none.
static const char *widening(Type type) {
  if (mlirTypeIsAIndex(type)) return ARITH_INDEX_CAST;
  if (mlirTypeIsAF64(type)) return ARITH_TRUNCF;
  if (type_is(type, PTO_F16) || type_is(type, PTO_BF16)) return ARITH_EXTF;
  if (type_is(type, PTO_I8) || type_is(type, PTO_I16)) return ARITH_EXTSI;
  return type_is(type, PTO_BOOL) ? ARITH_EXTUI : NULL;
}

Tensor tensor_of(Importer *im, Value upstream) {
  const Tensor *bound = map_get(&im->tensors, upstream.ptr);
  if (bound) return *bound;
  if (is_arith_constant(value_def(upstream)))
    return constant_of(im, arith_constant_value(value_def(upstream)));
  Type type = value_type(upstream), elem = element_for(type);
  if (SAME(type, scalar_type_for(elem))) return (Tensor){upstream, .elem = elem};
  if (!widening(type)) {
    refuse(im, "it cannot take an operand of type %s", type_text(type).s);
    return number(im, dtype_type(im->b->context, PTO_I32), 0);
  }
  return (Tensor){
      BUILD_VALUE(im->b, widening(type), scalar_type_for(elem), .operands = VALUES(upstream)),
      .elem = elem};
}
