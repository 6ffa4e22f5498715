// The C interface beneath the orchestration headers. These calls belong inside a program's entry
// function. One that fails, or that finds the run failed, does not return: the entry function is
// abandoned and pto_program_run reports the first error.
#ifndef PTOC_TASK_H
#define PTOC_TASK_H

#include "ptoc/base.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// 0 and "unknown" for a code that no element type has.
PTO_API size_t pto_abi_dtype_size(uint8_t code);
PTO_API const char *pto_abi_dtype_name(uint8_t code);

// Tasks are numbered from 0 in the order of their submission.
typedef uint64_t PtoTaskId;
#define PTO_NO_TASK UINT64_MAX

// A strided view of a buffer, laid out as the kernel ABI's ChipTensor.
typedef struct __attribute__((aligned(64))) {
  uint64_t address, size; // of the whole buffer, in bytes
  PtoTaskId creator;
  uint64_t offset; // of the first element; this, extent and strides count elements
  int32_t version;
  uint32_t rank;
  uint8_t dtype;
  bool manual; // ordered only after its creator
  bool contiguous;
  uint8_t address_space;
  uint32_t shape[PTO_MAX_RANK];
  uint64_t extent;
  uint32_t strides[PTO_MAX_RANK];

  // The runtime's own, in the ABI's padding.
  bool read_only;
  struct PtoBuffer *buffer; // NULL unless the runtime allocated it
  PtoTaskId allocator; // of that. `creator` starts the same, but an orchestration may change it
} PtoTensor;

// Null `strides` means dense and row-major.
PTO_API void pto_tensor_wrap(PtoTensor *tensor, void *data, uint8_t dtype, uint32_t rank,
                             const uint32_t *shape, const uint32_t *strides);

// Each of these changes `tensor` into a view of itself.
PTO_API void pto_tensor_view(PtoTensor *tensor, const uint32_t *shape, const uint32_t *offsets);
PTO_API void pto_tensor_slice(PtoTensor *tensor, uint32_t axis, uint32_t start, uint32_t end,
                              uint32_t step);
PTO_API void pto_tensor_permute(PtoTensor *tensor, const uint32_t *order);
PTO_API void pto_tensor_transpose(PtoTensor *tensor, uint32_t first, uint32_t second);
PTO_API void pto_tensor_reshape(PtoTensor *tensor, uint32_t rank, const uint32_t *shape);

// An element's distance from the start of the buffer, in elements.
PTO_API uint64_t pto_tensor_offset(const PtoTensor *tensor, uint32_t rank, const uint32_t *index);

// A buffer for the runtime to allocate. It lives until its scope has closed and its users ended.
typedef struct {
  uint32_t rank, shape[PTO_MAX_RANK];
  uint8_t dtype;
  bool manual, filled;
  uint64_t fill; // the bits of every element, if `filled`
} PtoNewTensor;

typedef enum {
  PTO_USE_READ,
  PTO_USE_CREATE, // the argument is a PtoNewTensor
  PTO_USE_UPDATE,
  PTO_USE_WRITE,
  PTO_USE_UNTRACKED,
} PtoUse;

typedef enum {
  PTO_ALWAYS,
  PTO_IF_EQ,
  PTO_IF_NE,
  PTO_IF_GT,
  PTO_IF_LT,
  PTO_IF_GE,
  PTO_IF_LE
} PtoTest;

// The task runs only if this integer element, read once the task is ready, passes the test.
typedef struct {
  PtoTest test;
  const PtoTensor *tensor;
  uint32_t rank, index[PTO_MAX_RANK];
  int64_t value;
} PtoPredicate;

// Everything that it points to is borrowed until the submit returns. Counts beyond the arrays'
// sizes are refused.
typedef struct {
  int32_t tensor_count, scalar_count;
  const void *tensors[PTO_MAX_TASK_TENSORS];
  uint8_t uses[PTO_MAX_TASK_TENSORS]; // PtoUse
  uint64_t scalars[PTO_MAX_TASK_SCALARS];
  const PtoTaskId *dependencies;
  uint32_t dependency_count;
  PtoPredicate predicate;
} PtoTaskArguments;

// A place in the source. `file` lives as long as the program.
typedef struct {
  const char *file;
  int line;
} PtoTaskSite;

enum { PTO_NO_KERNEL = -1, PTO_CLUSTER_CORES = 3 };

typedef struct {
  int32_t kernels[PTO_CLUSTER_CORES]; // for the cube core and the two vector cores of each block
  int64_t block_count;
  bool sync_start; // every block must hold its cores at once
  PtoTaskSite site;
} PtoLaunch;

// `out_created` receives one tensor for each PTO_USE_CREATE, valid until the scope closes, and
// `out_count` their number. A task with no kernel only carries order and allocations.
PTO_API PtoTaskId pto_task_submit(const PtoLaunch *launch, const PtoTaskArguments *arguments,
                                  const PtoTensor **out_created, uint32_t *out_count);

// Every task from now on follows this one, in any scope; or with PTO_NO_TASK, none does. Gives the
// task that it replaces.
PTO_API PtoTaskId pto_task_lead(PtoTaskId leader);

// In a manual scope, tasks follow only their stated dependencies.
PTO_API void pto_scope_begin(bool manual);
PTO_API void pto_scope_end(void);

// The bits of one element. Both first wait for the submitted tasks that they conflict with.
PTO_API uint64_t pto_tensor_get(const PtoTensor *tensor, uint32_t rank, const uint32_t *index,
                                PtoTaskSite site);
PTO_API void pto_tensor_set(const PtoTensor *tensor, uint32_t rank, const uint32_t *index,
                            uint64_t bits, PtoTaskSite site);

// The logical chip has this many cube cores, and twice as many vector cores.
PTO_API int32_t pto_run_cluster_count(void);

// These three also serve kernels. Only the first error of a run is kept.
PTO_API __attribute__((format(printf, 1, 2))) void pto_run_fail(const char *format, ...);
PTO_API __attribute__((format(printf, 1, 2), noreturn)) void pto_run_abort(const char *format, ...);
PTO_API bool pto_run_failed(void);

typedef enum {
  PTO_LOG_ERROR,
  PTO_LOG_WARN,
  PTO_LOG_TIMING,
  PTO_LOG_INFO,
  PTO_LOG_DEBUG
} PtoLogLevel;

// Prints to standard error, up to the level that PTO_LOG names (by default, "warn").
PTO_API void pto_run_log(PtoLogLevel level, const char *function, const char *format, ...);

// What the entry function receives: tensors and scalars, each in the order of the parameters.
typedef struct {
  const PtoTensor *tensors;
  const uint64_t *scalars;
  int32_t tensor_count, scalar_count;
} PtoEntryArguments;

// A kernel's `args` holds tensor pointers, then scalars, and in these slots pointers to the
// block's {index, count} and to its sub-block index, all int32_t.
enum { PTO_ARG_BLOCK = 48, PTO_ARG_SUB_BLOCK = 49, PTO_ARG_COUNT = 50 };

#ifdef __cplusplus
}
#endif
#endif
