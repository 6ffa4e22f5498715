// Hand-written kernels, one to a CASE. test_faults.py runs each on the targets that it names, in
// "blocks=N" blocks, on a cube core and two vector cores if it is "mixed". A case must give the
// report that it quotes, for the line marked HERE; @ stands for the line marked THERE,
// and "..." for any text.
#include "pto/pto-inst.hpp"
#include "tensor.h"
using namespace pto;

#define CASE                                                                                       \
  break;                                                                                           \
  case __LINE__:

#ifdef __DAV_CUBE__
constexpr bool on_cube = true;
#else
constexpr bool on_cube = false;
#endif

template <int Rows, int Cols>
using Global = GlobalTensor<float, Shape<1, 1, 1, Rows, Cols>, Stride<0, 0, 0, 64, 1>>;
using Vec = Tile<TileType::Vec, float, 16, 64, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using Half = Tile<TileType::Vec, float, 8, 16>;
using Mat = Tile<TileType::Mat, float, 16, 16, BLayout::ColMajor, 16, 16, SLayout::RowMajor>;
using Acc = TileAcc<float, 16, 16>;
using Fifo = TPipe<0, DIR_C2V, 1024, 2>;

static Vec vec(int address, int rows = 16, int cols = 64) {
  Vec tile(rows, cols);
  TASSIGN(tile, address);
  return tile;
}

static void order(pipe_t from, pipe_t to) {
  set_flag(from, to, EVENT_ID0);
  wait_flag(from, to, EVENT_ID0);
}

struct Tall : Tile<TileType::Vec, float, 64, 16> {
  explicit Tall(int address) { TASSIGN(*this, address); }
};

// Only `rows` of the left operand are loaded.
template <AccPhase Phase = AccPhase::Unspecified> static Acc square(float *x, int rows = 16) {
  Mat mat, other;
  Tile<TileType::Mat, float, 16, 16, BLayout::ColMajor, DYNAMIC, 16, SLayout::RowMajor> part(rows);
  TileLeft<float, 16, 16> left;
  TileRight<float, 16, 16> right;
  Acc acc;
  TASSIGN(mat, 0), TASSIGN(part, 0), TASSIGN(other, 1024);
  TASSIGN(left, 0), TASSIGN(right, 0), TASSIGN(acc, 0);
  TLOAD(part, Global<16, 16>(x)), TLOAD(other, Global<16, 16>(x));
  order(PIPE_MTE2, PIPE_MTE1);
  TMOV(left, mat), TMOV(right, other);
  order(PIPE_MTE1, PIPE_M);
  TMATMUL<Phase>(acc, left, right);
  if (Phase == AccPhase::Unspecified) order(PIPE_M, PIPE_FIX);
  return acc;
}

static void push(Fifo &fifo, Acc &acc) { TPUSH<Fifo, Acc, TILE_UP_DOWN>(fifo, acc); }
static void pop(Fifo &fifo, Half &half) { TPOP<Fifo, Half, TILE_UP_DOWN>(fifo, half); }
static void give_back(Fifo &fifo) { TFREE<Fifo, TILE_UP_DOWN>(fifo); }

extern "C" void kernel_entry(int64_t *args) {
  float *x = reinterpret_cast<ChipTensor *>(args[0])->data_as<float>(); // an input of 16x64
  float *y = reinterpret_cast<ChipTensor *>(args[1])->data_as<float>(); // 32x64
  const int block = int(get_block_idx()), lane = int(get_subblockid());
  Global<16, 64> in(x), out(y);
  Vec a = vec(0), b = vec(4096), c = vec(8192), left = vec(0, 16, 24), right = vec(96, 16, 24);
  Vec column = vec(12288, 16, 1);
  Tile<TileType::Vec, int32_t, 1, 8, BLayout::RowMajor, 1, 1> index;
  TASSIGN(index, 20480);
  Vec top = vec(0, 8), part = vec(0, 16, 61);
  Tile<TileType::Vec, float, 16, 64, BLayout::RowMajor, 16, 64, SLayout::NoneBox, 512,
       PadValue::Zero>
      all;
  TASSIGN(all, 0);
  Fifo fifo(nullptr, 32768, 0);
  Half half;
  Acc acc;
  Tile<TileType::Vec, uint8_t, 16, 32> mask;
  TASSIGN(mask, 24576);
  // clang-format off
  switch (args[2]) {
  default:

  CASE // ordered_by_flags: a2a3 a5 cpu
    TLOAD(a, in);
    order(PIPE_MTE2, PIPE_V);
    TADD(b, a, a);
    order(PIPE_V, PIPE_MTE3);
    TSTORE(out, b);
    TSTORE(Global<16, 64>(y + 1024), a); // through the two flags

  CASE // read_after_write: a2a3 a5
    // "TADD: on PIPE_V, reads bytes 0 to 4096 of the vec space, which TLOAD (@, PIPE_MTE2) writes, "
    // "and nothing orders the two. Put set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1) after the TLOAD"
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TLOAD(a, in); // THERE
    TADD(b, a, a); // HERE

  CASE // the_host_has_no_pipes: cpu
    TLOAD(a, in), TADD(b, a, a), TSTORE(out, b);

  CASE // flag_set_too_early: a2a3
    // "TSTORE: on PIPE_MTE3, reads bytes 0 to 4096 of the vec space, which TLOAD (@, PIPE_MTE2)"
    set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
    TLOAD(a, in); // THERE
    wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
    TSTORE(out, a); // HERE

  CASE // write_after_two_reads: a2a3 a5
    // "TLOAD: on PIPE_MTE2, writes bytes 2048 to 4096 of the vec space, which TSTORE (@, PIPE_MTE3) reads"
    TLOAD(a, in);
    pipe_barrier(PIPE_ALL);
    TSTORE(out, a); // THERE
    TEXP(c, a);
    order(PIPE_V, PIPE_MTE2);
    TLOAD(vec(2048), in); // HERE

  CASE // one_pipe: a2a3
    // "TEXP: on PIPE_V, reads bytes 0 to 4096 of the vec space, which TEXPANDS (@, PIPE_V) writes, "
    // "and nothing orders the two. Put pipe_barrier(PIPE_V) between the two"
    TEXPANDS(a, 1.0f); // THERE
    TEXP(b, a); // HERE

  CASE // a_reduction_ends_with_a_barrier: a2a3
    TEXPANDS(a, 1.0f), pipe_barrier(PIPE_V);
    TROWSUM(column, a, b), TEXP(column, column);

  CASE // but_does_not_start_with_one: a2a3
    // "TROWSUM: on PIPE_V, reads bytes 0 to 4096 of the vec space, which TEXPANDS (@, PIPE_V) writes"
    TEXPANDS(a, 1.0f); // THERE
    TROWSUM(column, a, b); // HERE

  CASE // vector_pipe_in_order: a5
    TEXPANDS(a, 1.0f), TEXP(a, a), TEXP(b, a);

  CASE // interleaved_rows_are_apart: a2a3
    TLOAD(left, in), TEXPANDS(right, 1.0f);

  CASE // one_shared_element: a2a3
    // "TEXPANDS: on PIPE_V, writes bytes 96 to 3940 of the vec space, which TLOAD (@, PIPE_MTE2)"
    TLOAD(vec(0, 16, 25), in); // THERE
    TEXPANDS(right, 1.0f); // HERE

  CASE // scalar_unit: a2a3 a5
    // "TEXP: on PIPE_V, reads bytes 8 to 12 of the vec space, which SetValue (@, PIPE_S) writes"
    TLOAD(a, in);
    order(PIPE_MTE2, PIPE_S); // which holds back every pipe
    a.SetValue(2, a.GetValue(1)); // THERE
    TEXP(b, a); // HERE

  CASE // events: a2a3 a5
    {
      Event<Op::TLOAD, Op::TEXP> loaded = TLOAD(a, in);
      Event<Op::TEXP, Op::TSTORE_VEC> computed = TEXP(b, a, loaded);
      TSTORE(out, b, computed);
    }

  CASE // unit_flag: a2a3 a5
    TSTORE<STPhase::Final>(Global<16, 16>(y), square<AccPhase::Final>(x));

  CASE // unit_flag_at_one_end: a2a3
    // "TSTORE: on PIPE_FIX, reads bytes 0 to 1024 of the acc space, which TMATMUL ("
    TSTORE(Global<16, 16>(y), square<AccPhase::Final>(x)); // HERE

  CASE // locks: a5
    get_buf(PIPE_MTE2, 3, 0), TLOAD(a, in), rls_buf(PIPE_MTE2, 3, 0);
    get_buf(PIPE_V, 3, 0), TEXP(b, a), rls_buf(PIPE_V, 3, 0);

  CASE // lock_taken_twice: a5
    // "get_buf: waits for ever: no rls_buf has followed the get_buf of id 3 at @"
    get_buf(PIPE_MTE2, 3, 0); // THERE
    get_buf(PIPE_V, 3, 0); // HERE

  CASE // wait_without_set: a2a3 cpu
    // "wait_flag: waits for ever: nothing sets (PIPE_V, PIPE_MTE3, EVENT_ID3) before it"
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID3); // HERE

  CASE // set_twice: a2a3
    // "set_flag: (PIPE_V, PIPE_M, EVENT_ID2) is set twice: no wait_flag has followed the set_flag at @"
    set_flag(PIPE_V, PIPE_M, EVENT_ID2); // THERE
    set_flag(PIPE_V, PIPE_M, EVENT_ID2); // HERE

  CASE // set_across_its_use: a2a3
    // "TROWEXPAND: uses (PIPE_V, PIPE_S, EVENT_ID0) itself, but the set_flag at @ has set it"
    TEXPANDS(a, 1.0f);
    set_flag(PIPE_V, PIPE_S, EVENT_ID0); // THERE
    TROWEXPAND(b, a); // HERE
    wait_flag(PIPE_V, PIPE_S, EVENT_ID0);

  CASE // left_set: a2a3
    // "set_flag: (PIPE_V, PIPE_M, EVENT_ID2) is left set"
    set_flag(PIPE_V, PIPE_M, EVENT_ID2); // HERE

  CASE // never_written: a2a3 a5 cpu
    // "reads bytes 3840 to 4096 of the vec space, which nothing has written"
    TEXPANDS(vec(0, 15), 1.0f);
    pipe_barrier(PIPE_ALL);
    TSTORE(out, a); // HERE

  CASE // written_by_an_earlier_block: a2a3 blocks=2
    // "reads bytes 0 to 4096 of the vec space, which nothing has written"
    if (block == 0) TEXPANDS(a, 1.0f);
    else TSTORE(out, a); // HERE

  CASE // outside_the_valid_region: a5 cpu
    // "reads bytes 96 to 4096 of the vec space, outside the tile's valid region of 16x24; they hold "
    // "what TLOAD (@"
    TLOAD(a, in); // THERE
    pipe_barrier(PIPE_ALL);
    TEXP(b, left), pipe_barrier(PIPE_ALL); // HERE
    TSTORE(out, b);

  CASE // constants_may_be_read_there: a5 cpu
    TEXPANDS(a, 0.0f);
    pipe_barrier(PIPE_ALL);
    TLOAD(left, in);
    pipe_barrier(PIPE_ALL);
    TEXP(b, left), pipe_barrier(PIPE_ALL);
    TSTORE(out, b);

  CASE // an_extract_names_its_own_window: a2a3
    TLOAD(a, in), pipe_barrier(PIPE_ALL);
    TEXTRACT(vec(4096, 16, 32), left, 0, 32), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 32>(y), vec(4096, 16, 32));

  CASE // junk_that_reaches_nothing: a2a3 a5 cpu
    TLOAD(vec(0, 9, 21), in), pipe_barrier(PIPE_ALL);
    TEXP(b, a), pipe_barrier(PIPE_ALL);
    TTRANS(Tall(8192), b, Tall(16384)), pipe_barrier(PIPE_ALL);
    TSTORE(Global<21, 9>(y), Tall(8192));

  CASE // junk_that_is_transposed_into_a_result: a2a3 a5 cpu
    // "TEXP: ...which nothing has written. The value reaches bytes 36 to 5160 of 'y', through TSTORE (@)"
    TLOAD(vec(0, 9, 21), in), pipe_barrier(PIPE_ALL);
    TEXP(b, a), pipe_barrier(PIPE_ALL); // HERE
    TTRANS(Tall(8192), b, Tall(16384)), pipe_barrier(PIPE_ALL);
    TSTORE(Global<21, 10>(y), Tall(8192)); // THERE

  CASE // junk_in_other_rows_of_a_sum: a5 cpu
    TLOAD(vec(0, 9), in), pipe_barrier(PIPE_ALL);
    TROWSUM(column, a, b), pipe_barrier(PIPE_ALL);
    TSTORE(Global<9, 1>(y), column);

  CASE // junk_in_a_maximum: a5 cpu
    // "The value reaches bytes 0 to 2052 of 'y'"
    TLOAD(vec(0, 16, 63), in), pipe_barrier(PIPE_ALL);
    TROWMAX(column, a, b), pipe_barrier(PIPE_ALL); // HERE
    TSTORE(Global<9, 1>(y), column);

  CASE // junk_in_some_bits_of_a_mask: a5
    TLOAD(vec(0, 16, 21), in), TEXPANDS(b, 0.1f), pipe_barrier(PIPE_ALL);
    TCMP(mask, a, b, CmpMode::LT), TSEL(c, mask, a, b, vec(16384)), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 21>(y), c);

  CASE // junk_that_is_not_selected: a5
    TEXPANDS(b, 0.5f), TCMP(mask, b, b, CmpMode::LT), TSEL(c, mask, a, b, vec(16384));
    pipe_barrier(PIPE_ALL), TSTORE(out, c);

  CASE // junk_that_is_overwritten: a2a3
    TSTORE(out, a), TLOAD(b, in), pipe_barrier(PIPE_ALL);
    TSTORE(out, b);

  CASE // junk_in_a_scalar: a2a3
    // "TEXP: ...The value reaches a scalar, through GetValue (@)"
    TEXP(b, a), pipe_barrier(PIPE_ALL); // HERE
    if (b.GetValue(3) > 0) pipe_barrier(PIPE_V); // THERE

  CASE // junk_that_is_copied_by_scalars: a2a3
    // "GetValue: ...The value reaches bytes 96 to 128 of 'y', through TSTORE (@)"
    TLOAD(left, in), pipe_barrier(PIPE_ALL);
    for (int i = 0; i < 64; i++) b.SetValue(i, a.GetValue(i)); // HERE
    pipe_barrier(PIPE_ALL), TSTORE(Global<1, 32>(y), b); // THERE

  CASE // junk_in_an_index: a2a3 a5
    // "MGATHER: ...The value reaches an index"
    MGATHER(vec(0, 1), in, index); // HERE

  CASE // junk_that_is_scattered: a2a3 a5
    // "MSCATTER: ...The value reaches bytes 864 to 1024 of 'y'"
    TLOAD(left, in), index.SetValue(0, 3), pipe_barrier(PIPE_ALL);
    MSCATTER(out, vec(0, 1), index); // HERE

  CASE // junk_in_the_half_that_is_not_stored: a2a3 a5 mixed
    if (on_cube) acc = square(x, 12), push(fifo, acc);
    else pop(fifo, half), pipe_barrier(PIPE_ALL);
    if (!on_cube && lane == 0) TSTORE(Global<8, 16>(y), half);
    if (!on_cube) pipe_barrier(PIPE_ALL), give_back(fifo);

  CASE // junk_through_a_fifo: a2a3 a5 mixed
    // "cube core: ...The value reaches bytes 1024 to 1856 of 'y', through TSTORE (@)"
    if (on_cube) acc = square(x, 12), push(fifo, acc);
    else pop(fifo, half), pipe_barrier(PIPE_ALL);
    if (!on_cube && lane == 1) TSTORE(Global<8, 16>(y), half); // THERE
    if (!on_cube) pipe_barrier(PIPE_ALL), give_back(fifo);

  CASE // scratch_over_live_data: a5 cpu
    // "reads bytes 4096 to 8192 of the vec space, which TROWSUM (@"
    TEXPANDS(a, 1.0f), TEXPANDS(b, 1.0f);
    TROWSUM(column, a, b); // THERE
    TEXP(c, b), pipe_barrier(PIPE_ALL); // HERE
    TSTORE(out, c);

  CASE // scratch_over_source: a5
    // "TROWSUM: on PIPE_V, reads bytes 2048 to 4096 of the vec space, which it also uses as scratch"
    TEXPANDS(a, 1.0f);
    TROWSUM(column, a, vec(2048)); // HERE

  CASE // scratch_over_result: a5
    // "TROWSUM: on PIPE_V, writes bytes 12288 to 16132 of the vec space, which it also uses as scratch"
    TEXPANDS(a, 1.0f);
    TROWSUM(column, a, vec(12288)); // HERE

  CASE // misaligned: a2a3 a5
    // "TLOAD: a tile is at address 36 of the vec space, which is no multiple of 32"
    TLOAD(vec(36), in); // HERE

  CASE // outside_the_space: a2a3 always
    // "TLOAD: a tile takes bytes 194560 to 198656 of the vec space, which has 196608"
    TLOAD(vec(190 * 1024), in); // HERE

  CASE // past_the_tensor: a2a3 cpu always
    // "TLOAD: reads outside its tensor: bytes 4 to 4100 of 'x', which has 4096 (shape [16, 64])"
    TLOAD(a, Global<16, 64>(x + 1)); // HERE

  CASE // before_the_tensor: a2a3 always
    // "TSTORE: writes outside its tensor: bytes -1048576 to -1044480 of 'y', which has 8192"
    TEXPANDS(a, 1.0f), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 64>(y - 262144), a); // HERE

  CASE // input_written: a2a3
    // "TSTORE: writes bytes 0 to 4096 of 'x', which its task takes as an input"
    TEXPANDS(a, 1.0f), pipe_barrier(PIPE_ALL);
    TSTORE(in, a); // HERE

  CASE // global_read_back: a2a3 a5
    // "TLOAD: on PIPE_MTE2, reads bytes 3840 to 4096 of 'y', which TSTORE (@, PIPE_MTE3) writes"
    TEXPANDS(a, 1.0f), pipe_barrier(PIPE_ALL);
    TSTORE(out, a); // THERE
    TLOAD(b, Global<16, 64>(y + 960)); // HERE

  CASE // blocks_side_by_side: a2a3 cpu blocks=2
    TLOAD(left, in), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 24>(y + 24 * block), left);

  CASE // blocks_overlap: a2a3 cpu blocks=2
    // "writes bytes 92 to 3936 of 'y', which TSTORE (@"
    TLOAD(left, in), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 24>(y + 23 * block), left); // HERE THERE

  CASE // many_blocks_read_and_the_last_writes: a2a3 blocks=9
    // "Give each block its own bytes, or put a SYNCALL between the two"
    TLOAD(a, out), pipe_barrier(PIPE_ALL);
    if (block == 8) TSTORE(out, a); // HERE

  CASE // blocks_store_the_same: a2a3 cpu blocks=40
    TLOAD(a, in), pipe_barrier(PIPE_ALL);
    TSTORE(out, a), pipe_barrier(PIPE_ALL);
    TLOAD(b, out);

  CASE // a_pipe_stores_the_same_twice: a2a3
    TLOAD(a, in), pipe_barrier(PIPE_ALL);
    TSTORE(out, a), TSTORE(out, a);

  CASE // a_pipe_stores_two_values: a2a3
    // "which TSTORE (@, PIPE_MTE3) writes, and nothing orders the two. Put pipe_barrier(PIPE_MTE3)"
    TLOAD(a, in), TEXPANDS(b, 2.0f), pipe_barrier(PIPE_ALL);
    TSTORE(out, a); // THERE
    TSTORE(out, b); // HERE

  CASE // blocks_store_the_same_but_the_last: a2a3 blocks=9
    // "block 8 of 9: ...which TSTORE (@, PIPE_MTE3, block 7) writes"
    TEXPANDS(a, float(block / 8)), pipe_barrier(PIPE_ALL);
    TSTORE(out, a); // HERE THERE

  CASE // blocks_store_the_same_scalars: a2a3 blocks=40
    for (int i = 0; i < 100; i++) y[i] = x[i];

  CASE // blocks_race_through_pointers: a2a3 cpu blocks=2
    // "a store: ...writes bytes 256 to 260 of 'y', which a store (@"
    for (int i = 0; i <= 64; i++) y[64 * block + i] = x[i]; // HERE THERE

  CASE // blocks_count_through_a_pointer: a2a3 blocks=2
    // "a load: on PIPE_S, reads bytes 0 to 4 of 'y', which a store (@, PIPE_S, block 0) writes"
    *y += 1; // HERE THERE

  CASE // blocks_race_through_memcpy: a2a3 blocks=2
    // "a store: on PIPE_S, writes bytes 0 to 256 of 'y'"
    __builtin_memcpy(y, x + block, size_t(256 * (1 + lane))); // HERE

  CASE // scalars_share_a_line: a2a3 a5 blocks=2
    // "writes bytes 60 to 64 of 'y', in a cache line that a store (@, PIPE_S, block 0) writes too"
    y[15 * block] = 1; // HERE THERE
    dcci(y, cache_line_t::SINGLE_CACHE_LINE);

  CASE // the_host_has_coherent_caches: cpu blocks=2
    y[block] = 1;

  CASE // scalars_have_a_line_each: a2a3 blocks=8
    y[16 * block + 15] = 1;

  CASE // scalars_take_turns_at_a_line: a2a3 blocks=2
    if (block == 1) SYNCALL();
    y[block] = 1, dcci(y, cache_line_t::SINGLE_CACHE_LINE);
    if (block == 0) SYNCALL();

  CASE // scalars_go_around_the_cache: a2a3 blocks=2
    st_dev(1, reinterpret_cast<int *>(y) + block, 0);

  CASE // blocks_wait_in_memory: a2a3 blocks=2
    if (block == 1) TEXPANDS(a, 1.0f), pipe_barrier(PIPE_ALL), TSTORE(out, a), pipe_barrier(PIPE_ALL), y[2000] = 1;
    do dcci(y, cache_line_t::ENTIRE_DATA_CACHE);
    while (*static_cast<volatile float *>(y + 2000) == 0);
    TLOAD(b, out);

  CASE // a_pointer_leaves_its_tensor: a2a3 a5 wild
    // "a load: reads outside its tensor: bytes 8448 to 8452 of 'y'"
    *y = y[2112]; // HERE

  CASE // a_pointer_leaves_its_space: a2a3 always
    // "a pointer reaches byte 196608 of the vec space, which has 196608"
    a.data()[49152] = 1; // HERE

  CASE // a_pointer_is_a_chips_address: a2a3 cpu always
    // "a pointer holds the address 0x100"
    *y = *reinterpret_cast<float *>(0x100); // HERE

  CASE // a_pointer_writes_an_input: a2a3
    // "a store: writes bytes 8 to 12 of 'x', which its task takes as an input"
    x[2] = 1; // HERE

  CASE // a_pointer_fills_a_tile: a2a3 a5
    for (int i = 0; i < 1024; i++) a.data()[i] = float(i);
    order(PIPE_S, PIPE_MTE3), TSTORE(out, a);

  CASE // a_pointer_overtakes_a_load: a2a3 a5
    // "a load: on PIPE_S, reads bytes 20 to 24 of the vec space, which TLOAD (@, PIPE_MTE2) writes"
    TLOAD(a, in); // THERE
    *y = a.data()[5]; // HERE

  CASE // padding_beside_a_load: a2a3 a5
    TLOAD(top, Global<8, 64>(x)), TFILLPAD_INPLACE(all, top);
    order(PIPE_MTE2, PIPE_MTE3), order(PIPE_V, PIPE_MTE3), TSTORE(out, all);

  CASE // padding_in_a_block_that_is_loaded: a2a3 a5
    // "TFILLPAD_INPLACE: on PIPE_V, ... which TLOAD (@, PIPE_MTE2) writes"
    TLOAD(part, Global<16, 61>(x)); // THERE
    TFILLPAD_INPLACE(all, part); // HERE

  CASE // several_faults: a2a3 blocks=3
    // "waits for ever"
    for (int i = 0; i < 3; i++) {
      TLOAD(a, in), TEXP(b, a);
      TSTORE(out, b), pipe_barrier(PIPE_ALL);
    }
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); // HERE

  CASE // many_faults: a2a3
    // "waits for ever"
    for (int i = 0; i < 60; i++) wait_flag(PIPE_V, PIPE_M, 0, {__FILE__, __LINE__ + i}); // HERE

  CASE // blocks_add_atomically: a2a3 blocks=8
    TLOAD(a, in), pipe_barrier(PIPE_ALL);
    TSTORE<Vec, Global<16, 64>, AtomicType::AtomicAdd>(out, a);

  CASE // blocks_meet: a2a3 blocks=2
    TLOAD(a, in), pipe_barrier(PIPE_ALL);
    TSTORE(Global<16, 64>(y + 1024 * block), a);
    SYNCALL();
    TLOAD(a, Global<16, 64>(y + 1024 * (1 - block)));

  CASE // blocks_scatter_apart: a2a3 blocks=2
    TLOAD(a, in), index.SetValue(0, block), pipe_barrier(PIPE_ALL);
    MSCATTER(out, vec(0, 1), index);

  CASE // blocks_scatter_together: a2a3 blocks=2
    // "MSCATTER: on PIPE_V, writes bytes 768 to 1024 of 'y', which MSCATTER (@, PIPE_V, block 0)"
    TEXPANDS(a, float(block)), index.SetValue(0, 3), pipe_barrier(PIPE_ALL);
    MSCATTER(out, vec(0, 1), index); // HERE THERE

  CASE // gather_is_vector_work: a2a3 a5
    TEXPANDS(index, 2), TLOAD(a, in), order(PIPE_MTE2, PIPE_V);
    MGATHER(vec(0, 1), in, index);
    TEXP(b, a);

  CASE // halves_without_a_fence: a2a3 a5 mixed
    // "of 'y', which TSTORE (@, PIPE_FIX, cube core) writes, and nothing orders the two"
    if (on_cube) TSTORE(Global<16, 16>(y), square(x)); // THERE
    else TLOAD(a, out); // HERE

  CASE // halves_with_a_flag: a2a3 mixed
    if (on_cube) TSTORE(Global<16, 16>(y), square(x)), ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(2, 5));
    else wait_flag_dev(5), TLOAD(a, out);

  CASE // all_meet_by_flags: a2a3 mixed blocks=2
    if (on_cube) {
      wait_flag_dev(1), ffts_cross_core_sync(PIPE_FIX, getFFTSMsg(0, 2));
      wait_flag_dev(2), ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 3));
    } else {
      TEXPANDS(a, 1.0f), pipe_barrier(PIPE_ALL);
      TSTORE(Global<8, 64>(y + 512 * (2 * block + lane)), a), pipe_barrier(PIPE_ALL);
      ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(2, 1)), wait_flag_dev(3);
      TLOAD(a, Global<16, 64>(y + 1024 * (1 - block)));
    }

  CASE // halves_with_flags: a5 mixed
    if (on_cube) TSTORE(Global<16, 16>(y), square(x)), set_intra_block(PIPE_FIX, 5), set_intra_block(PIPE_FIX, 21);
    else wait_intra_block(PIPE_MTE2, 5), TLOAD(a, out);

  CASE // flag_from_the_wrong_pipe: a2a3 mixed
    // "Send a FIFO entry or a flag between the cores, from PIPE_FIX after the first"
    if (on_cube) TSTORE(Global<16, 16>(y), square(x)), ffts_cross_core_sync(PIPE_M, getFFTSMsg(2, 5));
    else wait_flag_dev(5), TLOAD(a, out); // HERE

  CASE // fifo: a2a3 a5 mixed blocks=3
    if (on_cube) acc = square(x);
    for (int i = 0; i < 40; i++) {
      Half result;
      TASSIGN(result, 0);
      if (on_cube) push(fifo, acc);
      else pop(fifo, half), order(PIPE_MTE2, PIPE_V), TEXP(result, half), give_back(fifo), pipe_barrier(PIPE_ALL);
    }

  CASE // entry_left_in_fifo: a2a3 a5 mixed
    // "TPUSH: entries are left in FIFO 0: 2 pushed, 1 popped"
    if (on_cube) acc = square(x), push(fifo, acc), TPUSH<Fifo, Acc, TILE_UP_DOWN>(fifo, acc); // HERE
    else pop(fifo, half), give_back(fifo);

  CASE // slot_never_freed: a5 mixed
    // "TPOP: slots of FIFO 0 are never given back: 1 popped, 0 freed"
    if (on_cube) acc = square(x), push(fifo, acc);
    else TPOP<Fifo, Half, TILE_UP_DOWN>(fifo, half); // HERE

  CASE // ends_disagree: a2a3 a5 mixed
    // "TPOP: takes an entry of FIFO 0 split by rows, which TPUSH (@) has sent split by columns"
    if (on_cube) TPUSH<Fifo, Acc, TILE_LEFT_RIGHT>(fifo, square(x)); // THERE
    else TPOP<Fifo, Half, TILE_UP_DOWN>(fifo, half); // HERE

  CASE // the_cube_need_not_split: a2a3 mixed
    if (on_cube) TPUSH<Fifo, Acc, TILE_NO_SPLIT>(fifo, square(x));
    else pop(fifo, half);

  CASE // slot_read_after_it_is_freed: a5 mixed
    // "reads bytes 32768 to 33280 of the vec space, which TFREE (@, PIPE_V) has given back to its FIFO"
    if (on_cube) acc = square(x), push(fifo, acc);
    else pop(fifo, half), TFREE<Fifo, TILE_UP_DOWN>(fifo); // THERE
    if (!on_cube) TSTORE(Global<8, 16>(y + 512 * lane), half); // HERE

  CASE // slot_read_by_another_pipe: a5 mixed
    // "TSTORE: on PIPE_MTE3, reads bytes 32768 to 33280 of the vec space, which TPOP (@, PIPE_V) writes"
    if (on_cube) acc = square(x), push(fifo, acc);
    else TPOP<Fifo, Half, TILE_UP_DOWN>(fifo, half), TSTORE(Global<8, 16>(y + 512 * lane), half); // HERE THERE

  CASE // slot_freed_while_it_is_read: a5 mixed
    // "TFREE: on PIPE_V, frees bytes 32768 to 33280 of the vec space, which TSTORE (@, PIPE_MTE3) reads"
    if (on_cube) acc = square(x), push(fifo, acc);
    else pop(fifo, half), order(PIPE_V, PIPE_MTE3), TSTORE(Global<8, 16>(y + 512 * lane), half); // THERE
    if (!on_cube) TFREE<Fifo, TILE_UP_DOWN>(fifo); // HERE
  }
  // clang-format on
}
