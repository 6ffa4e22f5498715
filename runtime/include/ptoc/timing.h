// How long a chip takes to do things. The cost model and the instruction scheduler both read this.
#ifndef PTOC_TIMING_H
#define PTOC_TIMING_H

#include "ptoc/tile.h"

// X(enumerator, name): instructions of one class cost about the same for the same bytes.
#define PTO_COSTS(X)                                                                               \
  X(FREE, "free")                                                                                  \
  X(SCALAR, "scalar")                                                                              \
  X(SYNC, "sync")                                                                                  \
  X(LOAD, "load")                                                                                  \
  X(STORE, "store")                                                                                \
  X(MOVE, "move")                                                                                  \
  X(MATMUL, "matmul")                                                                              \
  X(ADD, "add")                                                                                    \
  X(MUL, "multiply")                                                                               \
  X(DIV, "divide")                                                                                 \
  X(EXP, "exponential")                                                                            \
  X(SQRT, "root")                                                                                  \
  X(CONVERT, "convert")                                                                            \
  X(REDUCE, "reduce")                                                                              \
  X(SHUFFLE, "shuffle")                                                                            \
  X(SORT, "sort")                                                                                  \
  X(REMOTE, "remote") /* moves data to or from another chip */                                     \
  X(SIGNAL, "signal") /* signals another chip, or waits for one */

typedef enum {
#define PTO_COST_ENUMERATOR(id, name) PTO_COST_##id,
  PTO_COSTS(PTO_COST_ENUMERATOR)
#undef PTO_COST_ENUMERATOR
      PTO_COST_COUNT
} PtoCost;

// X(name, on a2a3, on a5). Rates are bytes a cycle, a name that ends in _us is microseconds, and
// other times are cycles. Their sources:
//
// - Fitted to published times: those that GUESSES names in bench/published.py. miss_latency is 150
//   cycles more than hit_latency.
// - Fitted to the pipes' shares of those times: a2a3's store_acc_rate and launch_us, by GEMM; a5's
//   load_mat_rate, by the MXFP4 matmul.
// - The copies that pto-kernels' fast_hadamard_a5 times: a5's hbm_rate and repeat_us.
// - pto-isa's cost tables: clock_ghz, a core's other rates, and the other vector and matrix costs.
//   Its times for TGET_ASYNC: link_rate and link_us.
// - PyPTO's descriptions of the chips: L2's size and rates, the other parts' hbm_rate,
//   vec_to_mat_rate, and a5's clock and rates on the chip.
// - simpler's profiles: submit_us, dispatch_us, start_us and resolve_us.
// - PTOAS's documents: the latencies of f32 arithmetic, loads and stores on a5's registers.
// - Assumed: burst_bytes, move_start, function_start, issue, row_wait, scalar_global, flag_latency,
//   stitch_us, block_us, the cost of shuffles, and a5's burst and signal_latency. Where no value is
//   known for a5, it has a2a3's.
#define PTO_TIMINGS(X)                                                                             \
  X(clock_ghz, 1.85, 1.65)                                                                         \
  /* The control CPUs */                                                                           \
  X(launch_us, 8.3, 8.3)                                                                           \
  X(submit_us, 0.874, 0.874)                                                                       \
  X(dispatch_us, 0.1, 0.1)                                                                         \
  X(start_us, 0.8, 0.8)                                                                            \
  X(resolve_us, 2, 2)                                                                              \
  X(stitch_us, 2, 2)                                                                               \
  /* A kernel that the host launches itself */                                                     \
  X(kernel_us, 7, 9.3)                                                                             \
  X(repeat_us, 4.2, 4.2)                                                                           \
  X(wake_us, 125, 125)                                                                             \
  X(block_us, 0.02, 0.02)                                                                          \
  X(block_start_us, 3.3, 2.5)                                                                      \
  /* A core's own ways between memories */                                                         \
  X(load_vec_rate, 88.6, 88.6)                                                                     \
  X(load_mat_rate, 93.3, 120)                                                                      \
  X(store_vec_rate, 109.4, 109.4)                                                                  \
  X(store_acc_rate, 77.9, 53.5)                                                                    \
  X(vec_to_vec_rate, 594, 594)                                                                     \
  X(vec_to_mat_rate, 128, 128)                                                                     \
  X(mat_to_left_rate, 256, 256)                                                                    \
  X(mat_to_right_rate, 128, 256)                                                                   \
  X(acc_to_chip_rate, 74.3, 128)                                                                   \
  X(other_rate, 18.6, 18.6)                                                                        \
  X(move_start, 12.7, 10)                                                                          \
  X(burst, 0.43, 1)                                                                                \
  X(burst_bytes, 256, 256)                                                                         \
  /* The vector unit */                                                                            \
  X(vector_repeat, 1, 1)                                                                           \
  X(function_start, 10, 10)                                                                        \
  X(sort_repeat, 38.4, 38.4)                                                                       \
  X(row_start, 7.6, 7.6)                                                                           \
  X(row_wait, 26, 26)                                                                              \
  X(row_trip, 23, 23)                                                                              \
  /* The scalar unit, and order */                                                                 \
  X(issue, 4, 4)                                                                                   \
  X(scalar_access, 5, 5)                                                                           \
  X(scalar_global, 20, 20)                                                                         \
  X(scalar_branch, 5.3, 5.3)                                                                       \
  X(flag_latency, 10, 10)                                                                          \
  X(signal_latency, 163, 50)                                                                       \
  /* What all the cores share */                                                                   \
  X(l2_mib, 192, 128)                                                                              \
  X(l2_read_rate, 2640, 3600)                                                                      \
  X(l2_write_rate, 2064, 3600)                                                                     \
  X(hbm_rate, 768, 2255)                                                                           \
  X(hit_latency, 190, 190)                                                                         \
  X(miss_latency, 340, 340)                                                                        \
  X(miss_line, 1.4, 1.4)                                                                           \
  X(scattered_miss, 19, 19)                                                                        \
  X(scattered_write, 0.5, 0.5)                                                                     \
  /* Other chips */                                                                                \
  X(link_rate, 5.7, 6.4)                                                                           \
  X(link_us, 2.7, 2.7)

typedef struct {
#define PTO_TIMING_FIELD(name, ...) double name;
  PTO_TIMINGS(PTO_TIMING_FIELD)
#undef PTO_TIMING_FIELD
} PtoTiming;

PTO_API const PtoTiming *pto_timing(PtoChip chip); // NULL for the host

// The same, with those of the chip's part and then those of PTO_MODEL laid over them.
PTO_API bool pto_timing_read(PtoChip chip, PtoTiming *out_timing, PtoError *error);

// Code that pto-cc has compiled calls this at each conditional branch.
PTO_API void pto_model_branch(void);

// What one instruction has to do.
typedef struct {
  PtoCost cost;
  int from, to;              // the spaces of a load, a store or a move
  int64_t lines, line_bytes; // of its largest operand; what lies densely is one line
  int sources;               // how many tiles it reads
  int64_t columns;           // of a matmul, whose lines are its left operand's
  bool is_f32;               // likewise
} PtoWork;

typedef struct {
  double busy;    // until its pipe can start another
  double latency; // from then until its result can be used
} PtoCycles;

// On a chip that is otherwise idle, with all global memory in L2.
PTO_API PtoCycles pto_work_cycles(const PtoTiming *timing, const PtoWork *work);

#endif
