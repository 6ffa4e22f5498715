// What the device compiler builds in: flags, barriers and the block's identity.
#ifndef PTO_COMMON_CPU_STUB_HPP
#define PTO_COMMON_CPU_STUB_HPP

#include "pto/common/call.hpp"

using pipe_t = int;
constexpr pipe_t PIPE_S = PTO_PIPE_S, PIPE_V = PTO_PIPE_V, PIPE_M = PTO_PIPE_M,
                 PIPE_MTE1 = PTO_PIPE_MTE1, PIPE_MTE2 = PTO_PIPE_MTE2, PIPE_MTE3 = PTO_PIPE_MTE3,
                 PIPE_FIX = PTO_PIPE_FIX, PIPE_ALL = PTO_PIPE_ALL;

using event_t = int;
constexpr event_t EVENT_ID0 = 0, EVENT_ID1 = 1, EVENT_ID2 = 2, EVENT_ID3 = 3, EVENT_ID4 = 4,
                  EVENT_ID5 = 5, EVENT_ID6 = 6, EVENT_ID7 = 7;

inline void set_flag(pipe_t from, pipe_t to, event_t id, PTO_SITE) {
  pto::detail::issue(PTO_OP_set_flag, site, {}, {from, to, id});
}
inline void wait_flag(pipe_t from, pipe_t to, event_t id, PTO_SITE) {
  pto::detail::issue(PTO_OP_wait_flag, site, {}, {from, to, id});
}
inline void pipe_barrier(pipe_t pipe, PTO_SITE) {
  pto::detail::issue(PTO_OP_pipe_barrier, site, {}, {pipe});
}

inline uint32_t get_block_idx() { return uint32_t(pto_block_index()); }
inline uint32_t get_block_num() { return uint32_t(pto_block_count()); }

// Every tile instruction sets the vector mask that it needs, so these change nothing it can see.
inline void set_mask_norm() {}
inline void set_mask_count() {}
inline void set_vector_mask(uint64_t, uint64_t) {}

#endif
