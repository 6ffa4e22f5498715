#include "cores_kernels.h"

#define PTO_NO_DEVICE_RULES // these kernels use what only one chip or the other has
#include "pto/pto-inst.hpp"
#include "ptoc/block.h"

using namespace pto;

Passing passing;
Memory *memory;
int32_t counts[BLOCKS][3];

namespace {

using Matrix = GlobalTensor<float, TileShape2D<float, SIDE, SIDE>, BaseShape2D<float, SIDE, SIDE>>;
using Mat =
    Tile<TileType::Mat, float, SIDE, SIDE, BLayout::ColMajor, SIDE, SIDE, SLayout::RowMajor>;
using Acc = TileAcc<float, SIDE, SIDE>;
using Vec = Tile<TileType::Vec, float, SIDE, SIDE, BLayout::RowMajor, DYNAMIC, DYNAMIC>;
using Pipe = TPipe<0, DIR_BOTH, sizeof(float) * SIDE * SIDE, 2>;

Pipe open_pipe() {
  Pipe pipe(memory->slots[get_block_idx()], 0, 0);
  if (passing.direct) pipe.chip = PTO_CHIP_A5, pipe.through_global = false;
  return pipe;
}

void push_quantised(Pipe &pipe, const Acc &acc) {
  constexpr uint64_t half_as_word = 0x3f000000;
  Tile<TileType::Scaling, uint64_t, 1, SIDE> words;
  TASSIGN(words, 0);
  TEXPANDS(words, half_as_word);
  SET_QUANT_VECTOR(words);
  SET_QUANT_SCALAR<float>(0.5F);
  if (pipe.prod.getTileId() % 2)
    TPUSH<Pipe, Acc, FixpipeParams<LayoutMode_t::NZ2ND, VQF322F32_PRE>>(pipe, acc);
  else TPUSH<Pipe, Acc, FixpipeParams<LayoutMode_t::NZ2ND, QF322F32_PRE>>(pipe, acc);
}

template <TileSplitAxis Split> void cube() {
  Pipe pipe = open_pipe();
  Acc acc;
  Mat mat;
  Matrix slot;
  TASSIGN(acc, 0);
  TASSIGN(mat, 0);
  // Two entries are under way at a time.
  for (int i = 0; i <= ENTRIES + passing.extra_pops; i++) {
    if (i < ENTRIES) {
      __builtin_memcpy(acc.data(), memory->matrices[get_block_idx()][i], Acc::GetSizeInBytes());
      if (passing.as_global) {
        TALLOC<Pipe, Matrix, Split>(pipe, slot);
        TSTORE(slot, acc);
        TPUSH<Pipe, Matrix, Split>(pipe, slot);
      } else if (passing.quantised) {
        push_quantised(pipe, acc);
      } else {
        TPUSH<Pipe, Acc, Split>(pipe, acc);
      }
    }
    if (i == 0) continue;
    if (passing.as_global) {
      TPOP<Pipe, Matrix, Split>(pipe, slot);
      TLOAD(mat, slot);
      TFREE<Pipe, Matrix, Split>(pipe, slot);
    } else {
      passing.direct ? TPOP<Pipe, Mat, Split>(pipe, mat) : TPOP(mat, pipe);
      TFREE<Pipe, Split>(pipe);
    }
    TSTORE(Matrix(memory->matrices[get_block_idx()][i - 1][0]), mat);
  }
}

template <TileSplitAxis Split> void vector() {
  if (passing.direct && Split == TILE_NO_SPLIT && get_subblockid() == 1) return;
  Pipe pipe = open_pipe();
  Vec in(Split == TILE_UP_DOWN ? SIDE / 2 : SIDE, Split == TILE_LEFT_RIGHT ? SIDE / 2 : SIDE),
      out = in;
  TASSIGN(out, 2048);
  for (int i = 0; i < ENTRIES; i++) {
    TPOP<Pipe, Vec, Split>(pipe, in);
    TADDS(out, in, 1 + get_subblockid());
    TFREE<Pipe, Split>(pipe);
    TPUSH<Pipe, Vec, Split>(pipe, out);
  }
}

// Cores are numbered 0 and 1 (vector) and 2 (cube).
int this_core() { return pto_block_info()->is_cube ? 2 : int(get_subblockid()); }

int32_t arrived[BLOCKS][3];

void arrive() { __atomic_store_n(&arrived[get_block_idx()][this_core()], 1, __ATOMIC_RELAXED); }

// Counts the arrivals among these cores of these blocks.
void count(int first_block, int blocks, int first_core, int cores) {
  for (int block = first_block; block < first_block + blocks; block++)
    for (int core = first_core; core < first_core + cores; core++)
      counts[get_block_idx()][this_core()] +=
          __atomic_load_n(&arrived[block][core], __ATOMIC_RELAXED);
}

void forget() {
  SYNCALL<SyncCoreType::Mix>();
  arrived[get_block_idx()][this_core()] = 0;
}

} // namespace

void fifo_cube(int64_t *) {
  (passing.split == 0   ? cube<TILE_NO_SPLIT>
   : passing.split == 1 ? cube<TILE_UP_DOWN>
                        : cube<TILE_LEFT_RIGHT>)();
}

void fifo_vector(int64_t *) {
  (passing.split == 0   ? vector<TILE_NO_SPLIT>
   : passing.split == 1 ? vector<TILE_UP_DOWN>
                        : vector<TILE_LEFT_RIGHT>)();
}

void meet_all(int64_t *) {
  arrive();
  SYNCALL<SyncCoreType::AIVOnly>();
  SYNCALL<SyncCoreType::AICOnly>();
  this_core() == 2 ? count(0, BLOCKS, 2, 1) : count(0, BLOCKS, 0, 2);
  forget();
}

void meet_by_flags(int64_t *) {
  arrive();
  ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(0, 5));
  ffts_cross_core_sync(PIPE_MTE3, getFFTSMsg(FFTS_MODE_VAL, 6));
  wait_flag_dev(5);
  wait_flag_dev(6);
  this_core() == 2 ? count(0, BLOCKS, 2, 1) : count(0, BLOCKS, 0, 2);
  this_core() == 2 ? count(int(get_block_idx()), 1, 0, 2) : count(int(get_block_idx()), 1, 2, 1);
  forget();
}

void meet_in_pairs(int64_t *) {
  arrive();
  for (int flag = 3; flag < (this_core() == 2 ? 32 : 16); flag += 16) {
    set_intra_block(PIPE_V, flag);
    wait_intra_block(PIPE_V, flag);
  }
  this_core() == 2 ? count(int(get_block_idx()), 1, 0, 2) : count(int(get_block_idx()), 1, 2, 1);
  forget();
}

void misplace(int64_t *) {
  TileLeft<float, SIDE, SIDE> tile;
  TASSIGN(tile, 0);
  tile.data()[0] = 1;
}

void with_events(float *data) {
  Vec tile(2, 3), tmp(1, 1), sums(2, 1);
  TASSIGN(tile, 0);
  TASSIGN(tmp, 1024);
  TASSIGN(sums, 2048);
  Event<Op::TLOAD, Op::TROWSUM> loaded;
  Event<Op::TROWSUM, Op::TSTORE_VEC, false, EVENT_ID5> summed;
#line 100 "user.cpp"
  loaded = TLOAD(tile, Matrix(data));
  summed = TROWSUM(sums, tile, tmp, loaded);
  TSYNC<Op::TROWSUM>();
  summed.Wait();
  TSTORE(Matrix(data), sums);
}
