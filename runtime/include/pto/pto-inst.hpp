// The PTO tile instruction set, for kernels that run on ptoc's runtime. The templates only describe
// operands: the work is done in libpto_runtime. No C++ library header is included, so that a kernel
// compiles in a fraction of a second.
//
// PTO_NPU_ARCH_A2A3 (the default), PTO_NPU_ARCH_A5 or PTO_TARGET_CPU chooses the target.
// __PTO_AUTO__ gives tiles storage without TASSIGN. __CPU_SIM adds what a whole test program needs.
// PTO_NO_DEVICE_RULES lifts the chip's rules, as does __CPU_SIM if no chip is named.
// PTO_TYPES_VERIFIED leaves them to the run, to save time where the verifier has seen the code.
#ifndef PTO_PTO_INST_HPP
#define PTO_PTO_INST_HPP

#include "pto/comm/pto_comm_inst.hpp"
#include "pto/common/constants.hpp"
#include "pto/common/conv_tile.hpp"
#include "pto/common/cpu_stub.hpp"
#include "pto/common/debug.h"
#include "pto/common/event.hpp"
#include "pto/common/fifo.hpp"
#include "pto/common/movement.hpp"
#include "pto/common/pto_instr.hpp"
#include "pto/common/utils.hpp"

#if defined(PTO_NPU_ARCH_A5) && defined(__CCE__)
#include "pto/common/manual_fifo.hpp"
#endif
#if defined(PTO_NPU_ARCH_A5) && !defined(__CPU_SIM)
#include "pto/common/registers.hpp"
#endif

#ifdef PTO_TARGET_CPU
#include "pto/cpu/fused.hpp"
#elif !defined(PTO_NO_DEVICE_RULES) && !defined(PTO_TYPES_VERIFIED)
#include "pto/common/rules.hpp"
#endif

#endif
