#ifndef PTO_TASK_TENSOR_H
#define PTO_TASK_TENSOR_H

#include "ptoc/task.h"

// pto_tensor_wrap, for callers that handle the error. Its message follows the tensor's name.
bool tensor_init(PtoTensor *tensor, void *data, uint8_t dtype, uint32_t rank, const uint32_t *shape,
                 const uint32_t *strides, PtoError *error);

#endif
