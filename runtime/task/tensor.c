// Tensors and their views.
#include "task/tensor.h"
#include "task/support.h"

#define SHAPE(tensor) shape_text_u32((tensor)->shape, (tensor)->rank).text

static bool is_empty(uint32_t rank, const uint32_t *shape) {
  for (uint32_t axis = 0; axis < rank; axis++)
    if (shape[axis] == 0) return true;
  return false;
}

// Derives `extent` and `contiguous`. An extent beyond 64 bits saturates.
static void refresh(PtoTensor *tensor) {
  uint64_t dense = 1;
  tensor->contiguous = true;
  tensor->extent = 0;
  if (is_empty(tensor->rank, tensor->shape)) return;
  tensor->extent = 1;
  for (uint32_t axis = tensor->rank; axis-- > 0;) {
    uint64_t size = tensor->shape[axis], stride = tensor->strides[axis];
    if (size > 1 && stride != dense) tensor->contiguous = false;
    if (__builtin_add_overflow(tensor->extent, (size - 1) * stride, &tensor->extent))
      tensor->extent = UINT64_MAX;
    dense *= size;
  }
}

static bool set_shape(PtoTensor *tensor, uint32_t rank, const uint32_t *shape,
                      const uint32_t *strides, PtoError *error) {
  if (rank < 1 || rank > PTO_MAX_RANK)
    return pto_fail(error, "must have a rank of 1 to %d, but has rank %" PRIu32, PTO_MAX_RANK,
                    rank);
  uint64_t dense = 1;
  for (uint32_t axis = rank; axis-- > 0;) {
    if (!strides && dense > UINT32_MAX && !is_empty(rank, shape))
      return pto_fail(error,
                      "has shape %s, whose stride on axis %" PRIu32 " is %" PRIu64
                      ", but a stride may be at most %" PRIu32,
                      shape_text_u32(shape, rank).text, axis, dense, UINT32_MAX);
    tensor->shape[axis] = shape[axis];
    tensor->strides[axis] = strides ? strides[axis] : (uint32_t)dense;
    if (shape[axis] > 0) dense *= shape[axis];
  }
  tensor->rank = rank;
  refresh(tensor);
  return true;
}

bool tensor_init(PtoTensor *tensor, void *data, uint8_t dtype, uint32_t rank, const uint32_t *shape,
                 const uint32_t *strides, PtoError *error) {
  *tensor = (PtoTensor){.address = (uintptr_t)data, .creator = PTO_NO_TASK, .dtype = dtype};
  size_t element = pto_abi_dtype_size(dtype);
  if (element == 0) return pto_fail(error, "has the unknown element type %d", dtype);
  if (!set_shape(tensor, rank, shape, strides, error)) return false;
  if (tensor->extent > (UINT64_C(1) << 56) / element)
    return pto_fail(error, "has shape %s, which no memory can hold", SHAPE(tensor));
  tensor->size = tensor->extent * element;
  return true;
}

void pto_tensor_wrap(PtoTensor *tensor, void *data, uint8_t dtype, uint32_t rank,
                     const uint32_t *shape, const uint32_t *strides) {
  PtoError error;
  if (!tensor_init(tensor, data, dtype, rank, shape, strides, &error))
    pto_run_abort("an external tensor %s", error.message);
}

void pto_tensor_view(PtoTensor *tensor, const uint32_t *shape, const uint32_t *offsets) {
  uint32_t rank = tensor->rank;
  if (!is_empty(rank, shape)) { // an empty view may lie anywhere
    for (uint32_t axis = 0; axis < rank; axis++) {
      if ((uint64_t)offsets[axis] + shape[axis] > tensor->shape[axis])
        pto_run_abort("a view of shape %s at %s leaves its tensor of shape %s",
                      shape_text_u32(shape, rank).text, shape_text_u32(offsets, rank).text,
                      SHAPE(tensor));
      tensor->offset += (uint64_t)offsets[axis] * tensor->strides[axis];
    }
  }
  for (uint32_t axis = 0; axis < rank; axis++) tensor->shape[axis] = shape[axis];
  refresh(tensor);
}

static void check_axis(const PtoTensor *tensor, uint32_t axis) {
  if (axis >= tensor->rank)
    pto_run_abort("a tensor of shape %s has no axis %" PRIu32, SHAPE(tensor), axis);
}

void pto_tensor_slice(PtoTensor *tensor, uint32_t axis, uint32_t start, uint32_t end,
                      uint32_t step) {
  check_axis(tensor, axis);
  uint64_t stride = (uint64_t)tensor->strides[axis] * step;
  if (start > end || end > tensor->shape[axis] || step == 0 || stride > UINT32_MAX)
    pto_run_abort("%" PRIu32 ":%" PRIu32 ":%" PRIu32 " is not a slice of axis %" PRIu32
                  " of shape %s",
                  start, end, step, axis, SHAPE(tensor));
  if (start < end) tensor->offset += (uint64_t)start * tensor->strides[axis];
  tensor->shape[axis] = start < end ? (end - start - 1) / step + 1 : 0;
  tensor->strides[axis] = (uint32_t)stride;
  refresh(tensor);
}

void pto_tensor_permute(PtoTensor *tensor, const uint32_t *order) {
  const PtoTensor source = *tensor;
  bool taken[PTO_MAX_RANK] = {false};
  for (uint32_t axis = 0; axis < source.rank; axis++) {
    uint32_t from = order[axis];
    check_axis(&source, from);
    if (taken[from])
      pto_run_abort("%s is not a permutation", shape_text_u32(order, source.rank).text);
    taken[from] = true;
    tensor->shape[axis] = source.shape[from];
    tensor->strides[axis] = source.strides[from];
  }
  refresh(tensor);
}

void pto_tensor_transpose(PtoTensor *tensor, uint32_t first, uint32_t second) {
  check_axis(tensor, first);
  check_axis(tensor, second);
  uint32_t order[PTO_MAX_RANK] = {0, 1, 2, 3, 4};
  order[first] = second;
  order[second] = first;
  pto_tensor_permute(tensor, order);
}

void pto_tensor_reshape(PtoTensor *tensor, uint32_t rank, const uint32_t *shape) {
  refresh(tensor); // generated code may have edited the shape in place
  const PtoTensor source = *tensor;
  PtoError error;
  if (!source.contiguous)
    pto_run_abort("only a contiguous tensor can be reshaped, but shape %s has strides %s",
                  SHAPE(&source), shape_text_u32(source.strides, source.rank).text);
  if (!set_shape(tensor, rank, shape, NULL, &error))
    pto_run_abort("a reshaped tensor %s", error.message);
  if (tensor->extent != source.extent)
    pto_run_abort("shape %s has %" PRIu64 " elements, so it cannot become %s with %" PRIu64,
                  SHAPE(&source), source.extent, SHAPE(tensor), tensor->extent);
}

uint64_t pto_tensor_offset(const PtoTensor *tensor, uint32_t rank, const uint32_t *index) {
  uint64_t offset = tensor->offset;
  bool inside = rank == tensor->rank && rank <= PTO_MAX_RANK;
  for (uint32_t axis = 0; inside && axis < rank; axis++) {
    inside = index[axis] < tensor->shape[axis];
    offset += (uint64_t)index[axis] * tensor->strides[axis];
  }
  if (!inside)
    pto_run_abort("a tensor of shape %s has no element %s", SHAPE(tensor),
                  shape_text_u32(index, rank).text);
  return offset;
}
