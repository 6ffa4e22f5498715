// The PTO tile instruction set, for kernels that run on ptoc's runtime. The templates only describe
// operands: the work is done in libpto_runtime. No C++ library header is included, so that a kernel
// compiles in a fraction of a second.
//
// Define PTO_NPU_ARCH_A2A3 (the default), PTO_NPU_ARCH_A5 or PTO_TARGET_CPU to choose the target.
#ifndef PTO_PTO_INST_HPP
#define PTO_PTO_INST_HPP

#include "pto/common/cpu_stub.hpp"
#include "pto/common/global_tensor.hpp"
#include "pto/common/pto_instr.hpp"
#include "pto/common/pto_tile.hpp"

#endif
