#include "relay.h"

Entry *relay_entry;
KernelBody *relay_kernels[RELAY_KERNELS];

typedef struct {
  int expected_arg_count;
} Config;

Config aicpu_orchestration_config(const PtoEntryArguments *arguments) {
  return (Config){arguments->tensor_count};
}
void aicpu_orchestration_entry(const PtoEntryArguments *arguments) {
  relay_entry(arguments->tensors);
}

void kernel_0(int64_t *args) { relay_kernels[0](args); }
void kernel_1(int64_t *args) { relay_kernels[1](args); }
void kernel_2(int64_t *args) { relay_kernels[2](args); }
void kernel_3(int64_t *args) { relay_kernels[3](args); }
