// is_pto_alloc_tile(op) and its kin, for the ops that code singles out. Each is false for a null
// op. What an op is like is better asked of its row; see pto/isa.h.
#ifndef PTO_PTO_NAMES_H
#define PTO_PTO_NAMES_H

#include "ir/ir.h"
#include "ops/pto.h"

#define NAMED(id, mnemonic)                                                                        \
  static inline bool is_pto_##id(Op op) { return op_is(op, "pto." mnemonic); }
#define OP(id) NAMED(id, #id)
// clang-format off
OP(addptr) OP(aic_initialize_pipe) OP(aiv_initialize_pipe) OP(alloc_multi_tile) OP(alloc_tile)
OP(barrier) OP(bind_tile) OP(bitcast) OP(castptr) OP(declare_tile) OP(declare_tile_memref)
OP(get_prefetch_async_session) OP(get_tensor_view_dim) OP(import_reserved_buffer)
OP(initialize_l2g2l_pipe) OP(initialize_l2l_pipe) OP(load_scalar) OP(make_tensor_view)
OP(multi_tile_get) OP(partition_view) OP(pointer_cast) OP(print) OP(record_event) OP(reserve_buffer)
OP(set_flag) OP(set_flag_dyn) OP(set_validshape) OP(ssbuf_load) OP(ssbuf_store) OP(store_scalar)
OP(subset) OP(subview) OP(tassign) OP(textract) OP(tfillpad_expand) OP(tfree) OP(timg2col) OP(tload)
OP(declare_global) OP(get_tensor_view_stride) OP(get_validshape) OP(set_quant_scalar)
OP(set_quant_vector) OP(talloc) OP(tcvt) OP(tile_buf_addr) OP(tpush)
OP(tmov) OP(tpop) OP(treshape) OP(tstore) OP(wait_event) OP(wait_flag) OP(wait_flag_dyn)
NAMED(cacheinvalid, "cmo.cacheinvalid")
OP(get_subblock_idx) OP(tprint) OP(tsubs) NAMED(sync_set, "sync.set") NAMED(sync_wait, "sync.wait")
// clang-format on
#undef OP
#undef NAMED

#endif
