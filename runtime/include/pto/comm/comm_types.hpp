// The operands of the instructions that reach other chips.
#ifndef PTO_COMM_COMM_TYPES_HPP
#define PTO_COMM_COMM_TYPES_HPP

#include "pto/common/call.hpp"
#include "pto/common/global_tensor.hpp"

namespace pto::comm {

enum class NotifyOp : uint8_t { AtomicAdd, Set };
enum class WaitCmp : uint8_t { EQ, NE, GT, GE, LT, LE };
enum class ReduceOp : uint8_t { Sum, Max, Min };
enum class DmaEngine : uint8_t { SDMA }; // an a5's URMA and RDMA are absent,
enum class CollEngine : uint8_t { AIV }; // as is its CCU

// One tensor on each rank, in an array of the caller's.
template <class Global> struct ParallelGroup {
  using value_type = Global;
  Global *tensors = nullptr;
  int nranks = 0, rootIdx = -1;

  constexpr ParallelGroup() = default;
  constexpr ParallelGroup(Global *members, int count, int root)
      : tensors(members), nranks(count), rootIdx(root) {}
  static constexpr ParallelGroup Create(Global *members, int count, int root) {
    return {members, count, root};
  }
  constexpr int GetRootIdx() const { return rootIdx; }
  constexpr int GetSize() const { return nranks; }
  constexpr bool empty() const { return nranks == 0; }
  constexpr Global &operator[](int rank) const { return tensors[rank]; }
};

template <class Group> struct ParallelGroupTraits {
  using GlobalDataType = typename Group::value_type;
};

template <class T, class Shape_, class Stride_, Layout L = Layout::ND>
using GlobalSignal = GlobalTensor<T, Shape_, Stride_, L>;
using Signal = GlobalSignal<int32_t, Shape<1, 1, 1, 1, 1>, Stride<1, 1, 1, 1, 1>>;

template <int Rows, int Cols>
struct Signal2D : GlobalSignal<int32_t, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, DYNAMIC, 1>> {
  Signal2D(int32_t *cells, int row_stride = Cols)
      : Signal2D::GlobalTensor(cells, {}, {row_stride}) {}
};

// How the chip's copy engine cuts a copy up does not change its result.
namespace sdma {
constexpr uint32_t UB_ALIGN_SIZE = 256, kUbAlignSize = UB_ALIGN_SIZE;
constexpr uint32_t kAutoChannelGroupIdx = UINT32_MAX;
constexpr uint64_t kDefaultSdmaBlockBytes = 1 << 20;
struct SdmaBaseConfig {
  uint64_t block_bytes, comm_block_offset;
  uint32_t queue_num;
};
} // namespace sdma

struct AsyncSession {
  bool valid = false;
  uint64_t commBlockOffset = 0;
};

// Waiting for a copy waits for the core's earlier ones too. An event that is not valid is complete.
struct AsyncEvent {
  uint64_t handle = 0;

  constexpr bool valid() const { return handle != 0; }
  template <class Session> bool Wait(const Session &, PTO_SITE) const {
    if (valid()) pto_impl::issue(PTO_OP_wait_copies, site, {});
    return true;
  }
  template <class Session> bool Test(const Session &session, PTO_SITE) const {
    return Wait(session, site);
  }
};

} // namespace pto::comm

#endif
