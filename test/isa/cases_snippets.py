"""Instructions that have no shape of their own: storage, scalars, FIFOs, signals and flags.

A snippet starts with G in the tensor `g` and the tile `a`, and H in `h` and `b`. Beside it is what
`a` should then hold, or else its fault. One core runs it; what needs several is tested with them.
"""

import numpy as np

G = np.arange(64, dtype=np.float32).reshape(8, 8)
H = 100 - G.T

SETUP = """using Square = GlobalTensor<float, TileShape2D<float, 8, 8>, BaseShape2D<float, 8, 8>>;
using Vec = Tile<TileType::Vec, float, 8, 8>;
Square g(data), h(data + 64), spare(data + 128), both[] = {g, h};
Vec a, b, c;
pto_host_reset_fifos();
TASSIGN(a, 0); TASSIGN(b, 256); TASSIGN(c, 512); TLOAD(a, g); TLOAD(b, h);
[[maybe_unused]] comm::ParallelGroup<Square> group(both, 2, 0);
[[maybe_unused]] comm::AsyncSession session = {true};
[[maybe_unused]] comm::Signal signal((int32_t *)spare.data());"""

TALL = "GlobalTensor<float, TileShape2D<float, 16, 8>, BaseShape2D<float, 16, 8>> tall(data + 128);"
FIFO = "TPipe<0, DIR_V2C, 256, 2> fifo(spare.data(), 0, 1024);"

SNIPPETS = {
    # Storage and scalars
    "TRESHAPE(c, b); TMOV(a, c)": H,
    "Tile<TileType::Vec, float, 8, 8, BLayout::RowMajor, 1, 8> row; TSUBVIEW(row, b, 3, 0);"
    "TCOLEXPAND(a, row)": H[3],
    "b.SetValue(5, a.GetValue(7)); TEXPANDS(a, b.GetValue(5))": 7,
    "PTO_ELEMENT(store_scalar, data, 2) = PTO_ELEMENT(load_scalar, data, 64);"
    "TEXPANDS(a, data[2])": 100,
    "TileLeft<float8_e4m3_t, 16, 64> l; TileLeftScale<float8_e8m0_t, 16, 2> s; TASSIGN(l, 2048);"
    "TGET_SCALE_ADDR(s, l); TEXPANDS(a, float(pto_tile_offset(s.data())))": 128,
    "PrefetchAsyncContext context; TPREFETCH_ASYNC(h, context).Wait(context.session)": G,
    "TPRINT(a)": G,
    'cce::printf("why"); trap()': "the kernel stopped itself, after printing: why",
    "TileLeft<float, 16, 8, 8, 1> l; TileRight<float, 8, 16, 1, 8> r;"
    "TileAcc<float, 16, 16, 8, 8> s;"
    "TASSIGN(l, 0); TASSIGN(r, 0); TASSIGN(s, 0); TEXPANDS(l, 4097.0f); TEXPANDS(r, 1.0f);"
    "l.SetMadTF32Mode(); TMATMUL(s, l, r); l.ResetMadMode(); TMATMUL_ACC(s, s, l, r);"
    "TSTORE(g, s); TLOAD(a, g)": 4098 + 4097,
    # The cpu target's own
    "TGEMM(spare, g, h); TLOAD(a, spare)": G @ H,
    'TFUSED("over %3; get %0; add %1; put %4", {g, b, 8, 8, a})': G + H,
    'TROUTINE("scan", {spare, g, -2, 0}); TLOAD(a, spare)': G.cumsum(0),
    'TROUTINE("scan", {spare, g, 2, 0})': "TROUTINE: expects an axis from -5 to -1",
    'TROUTINE("scan", {spare, g})': "TROUTINE: no routine 'scan' takes 2 operands",
    # FIFOs
    f"{FIFO} Square slot; TALLOC(fifo, slot); TSTORE(slot, b); TPUSH(fifo, slot);"
    "TLOAD(a, spare)": H,
    f"{FIFO} TPUSH(b, fifo); Tile<TileType::Mat, float, 8, 8> got; TPOP(got, fifo);"
    "TSTORE(g, got); TFREE(fifo); TLOAD(a, g)": H,
    "TPipe<0, DIR_C2V, 1024, 1> fifo(spare.data(), 1024, 0); TileAcc<float, 16, 16, 8, 8> sum;"
    "TASSIGN(sum, 0); TEXPANDS(sum, 6.0f); SET_QUANT_SCALAR<float>(0.5f);"
    "TPUSH<void, decltype(sum), FixpipeParams<LayoutMode_t::NZ2ND, QF322F32_PRE>>(fifo, sum);"
    "TPOP(a, fifo)": 3,
    "TPipe<0, DIR_C2V, 1024, 1> fifo(spare.data(), 1024, 0); TileAcc<float, 16, 16, 8, 8> sum;"
    "Tile<TileType::Scaling, uint64_t, 1, 16> words; TASSIGN(words, 0); TASSIGN(sum, 0);"
    "TEXPANDS(words, uint64_t(0x3e800000)); TEXPANDS(sum, 8.0f); SET_QUANT_VECTOR(words);"
    "TPUSH<void, decltype(sum), FixpipeParams<LayoutMode_t::NZ2ND, VQF322F32_PRE>>(fifo, sum);"
    "TPOP(a, fifo)": 2,
    # Copies and signals, here between tensors of one rank
    "comm::TPUT<AtomicType::AtomicAdd>(g, h, c); TLOAD(a, g)": G + H,
    "comm::TGET(g, h, c); TLOAD(a, g)": H,
    "comm::TPUT_ASYNC(g, h, session).Wait(session); TLOAD(a, g)": H,
    "comm::TGET_ASYNC(g, h, session).Wait(session); TLOAD(a, g)": H,
    f"{TALL} comm::TGATHER(group, tall, c); TLOAD(a, Square(data + 192))": H,
    f"{TALL} TSTORE(Square(data + 192), a); comm::TSCATTER(group, tall, c); TLOAD(a, h)": G,
    "TSTORE(spare, b); comm::TBROADCAST(group, spare, c); TLOAD(a, g)": H,
    "comm::TREDUCE(group, spare, b, c, comm::ReduceOp::Max); TLOAD(a, spare)": np.maximum(G, H),
    "comm::TNOTIFY(signal, 3, comm::NotifyOp::Set);"
    "comm::TNOTIFY(signal, 4, comm::NotifyOp::AtomicAdd);"
    "comm::TWAIT(signal, 7, comm::WaitCmp::EQ);"
    "TEXPANDS(a, 2.0f * comm::TTEST(signal, 6, comm::WaitCmp::GT)"
    " + comm::TTEST(signal, 7, comm::WaitCmp::GT))": 2,
    # What only orders work lets the kernel go on
    "set_flag(PIPE_V, PIPE_S, 0); wait_flag(PIPE_V, PIPE_S, 0); pipe_barrier(PIPE_V);"
    "TSYNC<Op::TADD>(); get_buf(PIPE_V, 0, 0); rls_buf(PIPE_V, 0, 0); dcci(data, 0); dsb(DSB_ALL);"
    "SYNCALL(); ffts_cross_core_sync(PIPE_V, 3 << 8); wait_flag_dev(3); TMOV(a, b)": H,
    "set_intra_block(PIPE_V, 32)": "the flag is 32, but must be 0 to 31",
    "wait_intra_block(PIPE_V, -1)": "the flag is -1, but must be 0 to 31",
}
