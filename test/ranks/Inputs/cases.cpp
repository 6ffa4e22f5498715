// Hand-written kernels for test_ranks.py. A comment names the line that an error should point at.
#include "intrinsic.h"
#include "platform_comm/comm_context.h"
#include "pto/pto-inst.hpp"
#include "tensor.h"

using namespace pto;
using comm::NotifyOp;
using comm::WaitCmp;

extern "C" int raise(int);

namespace {

using Matrix = GlobalTensor<float, Shape<1, 1, 1, DYNAMIC, DYNAMIC>, Stride<0, 0, 0, 64, 1>>;
using Staging = Tile<TileType::Vec, float, 4, 64>;
enum { PAGE = 16 * 64 };

struct Rank {
  float *x, *out, *window;
  int32_t *signals;
  const CommContext *context;
  int self = int(context->rankId), count = int(context->rankNum), next = (self + 1) % count;
  int meetings = 0;
  bool uses_pointers = false;
  Staging ping = {}, pong = {}, total = {};

  template <class T> T *at(T *own, int rank) const {
    return (T *)((uint64_t)own - context->windowsIn[self] + context->windowsIn[rank]);
  }
  Matrix input(int rows = 16, int cols = 64) const { return {x, {rows, cols}}; }
  Matrix result(int page, int rows = 16) const { return {out + page * PAGE, {rows, 64}}; }
  Matrix page(int index, int rank, int rows = 16, int cols = 64) const {
    return {at(window, rank) + index * PAGE, {rows, cols}};
  }
  comm::Signal signal(int index, int rank) const { return at(signals, rank) + index; }

  void meet_through_pointers() { // as the device's headers do
    for (int r = 0; r < count; r++) __atomic_fetch_add(at(signals, r) + self, 1, __ATOMIC_SEQ_CST);
    meetings++;
    for (int r = 0; r < count; r++) do
        dcci(signals + r, cache_line_t::SINGLE_CACHE_LINE);
      while (__atomic_load_n(signals + r, __ATOMIC_SEQ_CST) < meetings);
  }

  void meet() {
    pipe_barrier(PIPE_ALL);
    if (uses_pointers) return meet_through_pointers();
    for (int r = 0; r < count; r++) comm::TNOTIFY(signal(self, r), 1, NotifyOp::AtomicAdd);
    GlobalTensor<int32_t, Shape<1, 1, 1, 1, DYNAMIC>, Stride<0, 0, 0, 0, 1>> all(signals, {count});
    comm::TWAIT(all, ++meetings, WaitCmp::GE);
  }

  void copies() {
    comm::TPUT(page(1, next), input(), ping);
    comm::TPUT(page(2, next, 5, 24), input(5, 24), ping, pong);
    for (int i = 0; i < 50; i++) comm::TPUT<AtomicType::AtomicAdd>(page(3, 0), input(), ping);
    comm::TGET(result(0), page(0, next), ping);
    comm::TGET(result(1), page(0, next, 7, 40), ping, pong);

    comm::AsyncSession session;
    comm::BuildAsyncSession(total, nullptr, session);
    comm::TPUT_ASYNC(page(4, next), input(), session);
    comm::AsyncEvent event = comm::TGET_ASYNC(result(2), page(0, next), session);
    while (!event.Test(session)) continue;
  }

  void tiles() {
    TLOAD(ping, page(0, next));
    pipe_barrier(PIPE_ALL);
    TSTORE(page(5, next), ping);
    TSTORE<Staging, Matrix, AtomicType::AtomicAdd>(page(6, count - 1), ping);
  }

  void collectives() {
    Matrix members[4];
    auto group = [&](int index, int rows) {
      for (int r = 0; r < count; r++) members[r] = page(index, r, rows);
      return comm::ParallelGroup<Matrix>::Create(members, count, self);
    };
    comm::TGATHER(group(0, 4), result(3), ping);
    comm::TREDUCE(group(0, 16), result(4), total, ping, comm::ReduceOp::Sum);
    comm::TREDUCE(group(0, 16), result(5), total, ping, pong, comm::ReduceOp::Max);
    comm::TREDUCE(group(0, 16), result(6), total, ping, comm::ReduceOp::Min);
    if (self != count - 1) return;
    comm::TSCATTER(group(7, 4), input(), ping, pong);
    comm::TBROADCAST(group(8, 16), input(), ping);
  }

  void sound() {
    comm::TPUT(page(0, self), input(), ping);
    meet();
    copies();
    pipe_barrier(PIPE_ALL);
    tiles();
    pipe_barrier(PIPE_ALL);
    collectives();
    meet();
    comm::TNOTIFY(signal(7, next), 100 + self, NotifyOp::Set);
    while (!comm::TTEST(signal(7, self), 0, WaitCmp::NE)) continue;
    const bool answers[] = {
        comm::TTEST(signal(0, self), 2, WaitCmp::EQ), comm::TTEST(signal(0, self), 2, WaitCmp::GT),
        comm::TTEST(signal(0, self), 2, WaitCmp::LE), comm::TTEST(signal(0, self), 2, WaitCmp::LT)};
    for (int i = 0; i < 4; i++)
      comm::TNOTIFY(signal(6, self), answers[i] << i, NotifyOp::AtomicAdd);
  }

  // The last rank goes wrong, while the others wait for it.
  void fail(int64_t how) {
    if (self != count - 1) return comm::TWAIT(signal(0, self), 3, WaitCmp::GE); // waits
    if (how == 2) comm::TGET(result(0), page(0, count), ping);                  // no such rank
    if (how == 3) comm::TPUT(page(8, 0, 17), result(0, 17), ping);              // too long
    if (how == 4) comm::TWAIT(signal(0, 0), 1, WaitCmp::GE);                    // not its own
    if (how == 5) comm::TGET(result(0, 3), page(0, 0), ping);                   // too small
    if (how == 6) raise(9);
    if (how == 7) raise(11);
    if (how == 8) raise(19);
    while (how == 9 && !comm::TTEST(signal(1, self), 1, WaitCmp::EQ)) continue; // polls
    while (how == 10) TLOAD(ping, input());
  }

  // These give the right values, or may, and only the checker objects.
  void race(int64_t how) {
    comm::AsyncSession session;
    comm::BuildAsyncSession(total, nullptr, session);
    if (how == 20) {
      comm::TPUT(page(0, self, 8, 8), input(8, 8), ping); // publishes
      comm::TGET(result(0), page(0, next), ping);         // fetches too soon
    } else if (how == 21) {
      comm::TPUT(page(0, next), input(), ping);         // sends
      comm::TNOTIFY(signal(0, next), 1, NotifyOp::Set); // overtakes
    } else {
      comm::TGET_ASYNC(result(0), page(0, next), session); // starts
      if (how == 22) TLOAD(ping, result(0));               // does not wait
    }
  }
};

template <class T> T *data(int64_t argument) {
  return reinterpret_cast<ChipTensor *>(argument)->data_as<T>();
}

} // namespace

extern "C" void kernel_entry(int64_t *args) {
  Rank rank = {data<float>(args[0]), data<float>(args[1]), data<float>(args[2]),
               data<int32_t>(args[3]), reinterpret_cast<const CommContext *>(args[4])};
  TASSIGN(rank.ping, 0);
  TASSIGN(rank.pong, 1024);
  TASSIGN(rank.total, 2048);
  rank.uses_pointers = args[5] == 30;
  if (args[5] == 0 || rank.uses_pointers) rank.sound();
  else if (args[5] < 20) rank.fail(args[5]);
  else rank.race(args[5]);
}
