#include "ptoc/files.h"

const char *pto_runtime_abi(void) { return RUNTIME_ABI; }
