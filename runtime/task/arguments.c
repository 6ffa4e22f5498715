// Checks a call against the program's parameters.
#include "ptoc/tile.h"
#include "task/program.h"
#include "task/support.h"
#include "task/tensor.h"

#include <string.h>

static bool bind_real(const PtoArgument *argument, uint64_t *out_bits, PtoError *error) {
  switch (argument->dtype) {
  case PTO_F64: memcpy(out_bits, &argument->real, sizeof *out_bits); return true;
  case PTO_F32: *out_bits = pto_element_encode(PTO_F32, argument->real); return true;
  case PTO_F16: *out_bits = pto_element_encode(PTO_F16, argument->real); return true;
  case PTO_BF16: *out_bits = pto_element_encode(PTO_BF16, argument->real); return true;
  default:
    return pto_fail(error, "is a scalar of %s, but a scalar must have 16 bits or be an integer",
                    pto_dtype_name(argument->dtype));
  }
}

static bool bind_scalar(const PtoArgument *argument, uint64_t *out_bits, PtoError *error) {
  if (argument->rank != PTO_SCALAR_RANK)
    return pto_fail(error, "must be a scalar, but is a tensor of shape %s",
                    shape_text(argument->shape, argument->rank).text);
  PtoDTypeKind kind = pto_dtype_kind(argument->dtype);
  if (kind == PTO_DTYPE_REAL) return bind_real(argument, out_bits, error);
  *out_bits = (uint64_t)argument->integer;
  size_t bits = argument->dtype == PTO_BOOL ? 1 : 8 * pto_dtype_size(argument->dtype);
  uint64_t bias = kind == PTO_DTYPE_SIGNED ? UINT64_C(1) << (bits - 1) : 0;
  return bits == 64 || (*out_bits + bias) >> bits == 0 ||
         pto_fail(error, "must fit in %s, but is %" PRId64, pto_dtype_name(argument->dtype),
                  argument->integer);
}

static bool check_shape(const PtoParameter *parameter, const PtoArgument *argument,
                        PtoError *error) {
  if (argument->rank == PTO_SCALAR_RANK)
    return pto_fail(error, "must be a tensor, but is a scalar");
  if (argument->rank < 0 || argument->rank > PTO_MAX_RANK)
    return pto_fail(error, "must have a rank of 1 to %d, but has rank %d", PTO_MAX_RANK,
                    argument->rank);
  if (parameter->rank == PTO_ANY_RANK) return true;
  bool same = parameter->rank == argument->rank;
  for (int axis = 0; same && axis < parameter->rank; axis++)
    same =
        parameter->shape[axis] == PTO_ANY_SIZE || parameter->shape[axis] == argument->shape[axis];
  return same || pto_fail(error, "must have shape %s, but has %s",
                          shape_text(parameter->shape, parameter->rank).text,
                          shape_text(argument->shape, argument->rank).text);
}

static bool bind_tensor(const PtoParameter *parameter, const PtoArgument *argument, bool on_host,
                        PtoTensor *out_tensor, PtoError *error) {
  if (!check_shape(parameter, argument, error)) return false;
  uint32_t shape[PTO_MAX_RANK];
  for (int axis = 0; axis < argument->rank; axis++) {
    if (argument->shape[axis] < 0 || argument->shape[axis] > UINT32_MAX)
      return pto_fail(error, "has size %" PRId64 " on axis %d, but a size must be 0 to %" PRIu32,
                      argument->shape[axis], axis, UINT32_MAX);
    shape[axis] = (uint32_t)argument->shape[axis];
  }
  if (!tensor_init(out_tensor, argument->data, (uint8_t)argument->dtype, (uint32_t)argument->rank,
                   shape, NULL, error))
    return false;
  out_tensor->read_only = !parameter->written && !parameter->returned;
  if (out_tensor->size == 0) return true;
  if (!argument->data)
    return pto_fail(error, "has %" PRIu64 " bytes but no data", out_tensor->size);
  // The host reads from any address, and weights that are mapped from a file often lie at odd ones.
  size_t alignment = on_host && out_tensor->read_only ? 1 : pto_dtype_size(argument->dtype);
  return out_tensor->address % alignment == 0 ||
         pto_fail(error, "must be aligned to %zu bytes, but is at %p", alignment, argument->data);
}

static bool bind(const PtoParameter *parameter, const PtoArgument *argument, bool on_host,
                 BoundArguments *bound, PtoError *error) {
  if (argument->dtype != parameter->dtype) {
    const char *actual = pto_dtype_name(argument->dtype);
    return pto_fail(error, "must have dtype %s, but has %s", pto_dtype_name(parameter->dtype),
                    actual ? actual : "an unknown one");
  }
  if (parameter->rank == PTO_SCALAR_RANK)
    return bind_scalar(argument, &bound->scalars[bound->view.scalar_count++], error);
  return bind_tensor(parameter, argument, on_host, &bound->tensors[bound->view.tensor_count++],
                     error);
}

static bool overlap(const PtoTensor *a, const PtoTensor *b) {
  return a->size > 0 && b->size > 0 && a->address < b->address + b->size &&
         b->address < a->address + a->size;
}

static bool check_aliasing(const PtoProgram *program, const BoundArguments *bound,
                           PtoError *error) {
  const char *names[PTO_MAX_ENTRY_TENSORS];
  int count = 0;
  for (size_t i = 0; i < program->parameter_count; i++)
    if (program->parameters[i].rank != PTO_SCALAR_RANK)
      names[count++] = program->parameters[i].name;
  for (int written = 0; written < count; written++) {
    if (bound->tensors[written].read_only) continue;
    for (int other = 0; other < count; other++)
      if (other != written && overlap(&bound->tensors[written], &bound->tensors[other]))
        return pto_fail(error, "%s: argument '%s' is written, so it may not share memory with '%s'",
                        program->name, names[written], names[other]);
  }
  return true;
}

bool arguments_bind(const PtoProgram *program, const PtoArgument *arguments, size_t count,
                    BoundArguments *out_bound, PtoError *error) {
  if (count != program->parameter_count) {
    PtoError names = {""};
    for (size_t i = 0; i < program->parameter_count; i++)
      error_append(&names, "%s%s", i ? ", " : "", program->parameters[i].name);
    return pto_fail(error, "%s(%s) takes %zu argument%s, but was given %zu", program->name,
                    names.message, program->parameter_count,
                    program->parameter_count == 1 ? "" : "s", count);
  }
  out_bound->view =
      (PtoEntryArguments){.tensors = out_bound->tensors, .scalars = out_bound->scalars};
  for (size_t i = 0; i < count; i++) {
    const PtoParameter *parameter = &program->parameters[i];
    PtoError reason;
    if (!bind(parameter, &arguments[i], pto_chips[program->chip].is_host, out_bound, &reason))
      return pto_fail(error, "%s: argument '%s' %s", program->name, parameter->name,
                      reason.message);
  }
  return check_aliasing(program, out_bound, error);
}
