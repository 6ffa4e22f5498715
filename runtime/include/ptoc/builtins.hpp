// What the device compiler builds in: flags, barriers, masks and the block's identity. This stands
// before either our pto/pto-inst.hpp or pto-isa's, so it uses nothing of theirs.
#ifndef PTOC_BUILTINS_HPP
#define PTOC_BUILTINS_HPP

#include "ptoc/builtins.h"
#include "ptoc/ssbuf.h"
#include "ptoc/tile.h"

namespace ptoc {

// As a default argument, this is the place of the call.
constexpr PtoSite here(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
  return {file, line};
}

__attribute__((noinline, visibility("hidden"))) inline void
issue(PtoOpcode opcode, PtoSite site, int64_t first = 0, int64_t second = 0, int64_t third = 0,
      const void *operand = nullptr) {
  PtoCall call = {};
  call.opcode = opcode;
  call.site = site;
  call.operands[0] = operand;
  call.options[0] = first, call.options[1] = second, call.options[2] = third;
  pto_issue(&call);
}

} // namespace ptoc

// Ends the parameters of every instruction.
#define PTO_SITE PtoSite site = ::ptoc::here()

using pipe_t = int;
constexpr pipe_t PIPE_S = PTO_PIPE_S, PIPE_V = PTO_PIPE_V, PIPE_M = PTO_PIPE_M,
                 PIPE_MTE1 = PTO_PIPE_MTE1, PIPE_MTE2 = PTO_PIPE_MTE2, PIPE_MTE3 = PTO_PIPE_MTE3,
                 PIPE_FIX = PTO_PIPE_FIX, PIPE_ALL = PTO_PIPE_ALL;

using event_t = int;
constexpr event_t EVENT_ID0 = 0, EVENT_ID1 = 1, EVENT_ID2 = 2, EVENT_ID3 = 3, EVENT_ID4 = 4,
                  EVENT_ID5 = 5, EVENT_ID6 = 6, EVENT_ID7 = 7;

inline void set_flag(pipe_t from, pipe_t to, event_t id, PTO_SITE) {
  ptoc::issue(PTO_OP_set_flag, site, from, to, id);
}
inline void wait_flag(pipe_t from, pipe_t to, event_t id, PTO_SITE) {
  ptoc::issue(PTO_OP_wait_flag, site, from, to, id);
}
inline void pipe_barrier(pipe_t pipe, PTO_SITE) { ptoc::issue(PTO_OP_pipe_barrier, site, pipe); }

inline uint32_t get_block_idx() { return uint32_t(pto_block_index()); }
inline uint32_t get_block_num() { return uint32_t(pto_block_count()); }

// The same as variables, which a kernel's own variables may hide.
namespace ptoc {
template <int32_t (*Read)()> struct Register {
  operator int64_t() const { return Read(); }
};
} // namespace ptoc
constexpr ptoc::Register<pto_block_index> block_idx;
constexpr ptoc::Register<pto_block_count> block_num;

inline uint32_t get_subblockid() { return uint32_t(pto_subblock_index()); }
inline uint32_t get_subblockdim() { return uint32_t(pto_subblock_count()); }

// Numbered locks that order the pipes of an a5 core.
inline void get_buf(pipe_t pipe, int64_t id, int64_t mode, PTO_SITE) {
  ptoc::issue(PTO_OP_get_buf, site, pipe, id, mode);
}
inline void rls_buf(pipe_t pipe, int64_t id, int64_t mode, PTO_SITE) {
  ptoc::issue(PTO_OP_rls_buf, site, pipe, id, mode);
}

// Flags between cores: the last two are a5's alone.
inline void set_ffts_base_addr(uint64_t address) { pto_registers()->flag_address = address; }
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message, PTO_SITE) {
  ptoc::issue(PTO_OP_ffts_cross_core_sync, site, pipe, int64_t(message >> 8 & 15),
              int64_t(message >> 4 & 3));
}
inline void wait_flag_dev(pipe_t pipe, int64_t id, PTO_SITE) {
  ptoc::issue(PTO_OP_wait_flag_dev, site, pipe, id);
}
inline void wait_flag_dev(int64_t id, PTO_SITE) { // four bits of it count, as in the message
  wait_flag_dev(PIPE_S, id < 0 ? id : id & 15, site);
}
inline void set_intra_block(pipe_t pipe, int64_t id, PTO_SITE) {
  ptoc::issue(PTO_OP_set_intra_block, site, pipe, id);
}
inline void wait_intra_block(pipe_t pipe, int64_t id, PTO_SITE) {
  ptoc::issue(PTO_OP_wait_intra_block, site, pipe, id);
}

// The host's caches are coherent, so these only order memory and let other cores run.
struct cache_line_t {
  static constexpr int SINGLE_CACHE_LINE = 0, ENTIRE_DATA_CACHE = 1;
  static constexpr int CACHELINE_ALL = 0, CACHELINE_UB = 1, CACHELINE_OUT = 2;
};
using dcci_dst_t = cache_line_t;
using mem_dsb_t = int;
constexpr mem_dsb_t DSB_ALL = 0, DSB_DDR = 1, DSB_UB = 2;
inline void dcci(const volatile void *, int, int = 0, PTO_SITE) { ptoc::issue(PTO_OP_dcci, site); }
inline void dsb(mem_dsb_t, PTO_SITE) { ptoc::issue(PTO_OP_dsb, site); }

inline int64_t get_sys_cnt() { return pto_system_ticks(); }

// `pointer[index]`, where the runtime can see it. This is ptoc's own.
#define PTO_ELEMENT(access, pointer, index) (*ptoc::seen(PTO_OP_##access, (pointer) + (index)))
namespace ptoc {
template <class T> T *seen(PtoOpcode access, T *element, bool is_uncached = false, PTO_SITE) {
  void *address = (void *)element;
  issue(access, site, sizeof(T), is_uncached, 0, &address);
  return static_cast<T *>(address);
}
} // namespace ptoc

// Loads and stores that go around the cache. A load may be one turn of a wait.
template <class T> T ld_dev(const volatile T *address, int offset, PTO_SITE) {
  dcci(address, cache_line_t::SINGLE_CACHE_LINE, 0, site);
  address = (const volatile T *)((const volatile char *)address + offset);
  return __atomic_load_n(ptoc::seen(PTO_OP_load_scalar, address, true, site), __ATOMIC_ACQUIRE);
}
template <class Value, class T>
void st_dev(Value value, volatile T *address, int offset, PTO_SITE) {
  address = (volatile T *)((volatile char *)address + offset);
  if (address && uint64_t(address) == pto_registers()->flag_address)
    return ffts_cross_core_sync(PIPE_S, uint64_t(value), site);
  __atomic_store_n(ptoc::seen(PTO_OP_store_scalar, address, true, site), T(value),
                   __ATOMIC_RELEASE);
}

// `*(__ssbuf__ int32_t *)offset`. This is ptoc's own too.
#define PTO_SSBUF(offset) (*pto_ssbuf_word(offset))

inline void trap(PTO_SITE) { ptoc::issue(PTO_OP_trap, site); }

// For ptoc's debugger, and otherwise without effect. A label is a kind of message, then a text.
inline void PTO_SHOW(const char *label, PTO_SITE) {
  ptoc::issue(PTO_OP_show, site, 0, 0, 0, label);
}
template <class T, class = decltype(T() * 0.5)>
void PTO_SHOW(const char *label, T value, PTO_SITE) {
  PtoCall call = {};
  call.opcode = PTO_OP_show, call.site = site, call.operands[0] = label, call.options[0] = true;
  call.scalar.is_real = T(0.5) != 0;
  if (call.scalar.is_real) call.scalar.real = double(value);
  else call.scalar.integer = int64_t(value);
  pto_issue(&call);
}
inline void PTO_BREAKPOINT(PTO_SITE) { PTO_SHOW("breakpoint", site); }

inline uint64_t get_ctrl() { return *pto_control_register(); }
inline void set_ctrl(uint64_t value) { *pto_control_register() = value; }
constexpr uint64_t sbitset0(uint64_t value, int bit) { return value & ~(uint64_t(1) << bit); }
constexpr uint64_t sbitset1(uint64_t value, int bit) { return value | uint64_t(1) << bit; }

namespace cce {
template <class... Values> int printf(const char *format, Values... values) {
  return pto_core_printf(format, values..., 0); // the spare argument quiets -Wformat-security
}
} // namespace cce

// These govern the intrinsics of ptoc/cce.hpp. A tile instruction sets the mask that it needs.
inline void set_mask_norm() { set_ctrl(sbitset0(get_ctrl(), PTO_CONTROL_COUNTS)); }
inline void set_mask_count() { set_ctrl(sbitset1(get_ctrl(), PTO_CONTROL_COUNTS)); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
  uint64_t *mask = pto_registers()->mask;
  mask[0] = low, mask[1] = high;
}

#define PTO_QUANT_NAME(name, ...) name,
enum QuantMode_t { NoQuant, PTO_QUANT_MODES(PTO_QUANT_NAME) };
#undef PTO_QUANT_NAME

#endif
