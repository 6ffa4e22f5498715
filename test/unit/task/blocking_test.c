// Blocks that wait for each other.
#include "harness.h"

#include <sched.h>

typedef struct {
  atomic_int *counter;
  int least;
} Threshold;

static bool is_reached(void *context) {
  const Threshold *threshold = context;
  return *threshold->counter >= threshold->least;
}

static void await(atomic_int *counter, int least, const char *what) {
  pto_block_wait(is_reached, &(Threshold){counter, least}, what);
}

static void advance(atomic_int *counter) {
  ++*counter;
  pto_block_notify();
}

// A one-slot channel from a cube core to each of its vector cores.
typedef struct {
  atomic_int pushed, popped;
  uint32_t value;
} Channel;

enum { MESSAGES = 50, CLUSTERS = 24 };

static void producer(int64_t *args) {
  (void)args;
  for (int i = 0; i < 2 * MESSAGES; i++) {
    Channel *channel = pto_block_shared(PTO_SHARE_CLUSTER, i % 2, sizeof *channel);
    await(&channel->popped, i / 2, "a free slot");
    channel->value = (uint32_t)(pto_block_info()->index + i % 2);
    advance(&channel->pushed);
  }
}

static void consumer(int64_t *args) {
  const PtoBlockInfo *block = pto_block_info();
  Channel *channel =
      pto_block_shared(PTO_SHARE_CLUSTER, (uint64_t)block->sub_index, sizeof *channel);
  for (int i = 0; i < MESSAGES; i++) {
    await(&channel->pushed, i + 1, "a message");
    first_element(args, 0)[block->index * COLUMNS + block->sub_index] += channel->value;
    advance(&channel->popped);
  }
}

static void mixed(const PtoTensor *tensors) {
  SUBMIT(.cube = KERNEL(CUBE_KERNEL), .vector = KERNEL(0), .second_vector = KERNEL(0),
         .blocks = ROWS, .uses = {{PTO_USE_UPDATE, tensors}});
}

static const int thread_counts[] = {1, 2, 8};

TEST(the_halves_of_mixed_blocks_talk) {
  relay_kernels[CUBE_KERNEL] = producer;
  relay_kernels[0] = consumer;
  for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
    expect_success(mixed, THREADS(thread_counts[i]));
    for (int block = 0; block < ROWS; block++) {
      assert_int_equal(grid.cells[block][0], MESSAGES * block);
      assert_int_equal(grid.cells[block][1], MESSAGES * (block + 1));
    }
  }
}

// Passes each block's value to its neighbour, three times.
static void rotate(int64_t *args) {
  const PtoBlockInfo *block = pto_block_info();
  atomic_int *arrivals = pto_block_shared(PTO_SHARE_TASK, 0, sizeof *arrivals);
  uint32_t *row = first_element(args, 0), value = (uint32_t)block->index;
  for (int phase = 1; phase <= 6; phase++) {
    if (phase % 2 == 1) row[block->index] = value;
    else value = row[(block->index + 1) % block->count];
    advance(arrivals);
    await(arrivals, phase * block->count, "the barrier");
  }
  row[block->index] = value;
}

static int64_t width;
static bool sync_start;

static void barriers(const PtoTensor *tensors) {
  for (uint32_t i = 0; i < 4; i++) {
    PtoTensor row = window(tensors, i, 0, 1, COLUMNS);
    SUBMIT(.vector = KERNEL(0), .blocks = width - i, .sync_start = sync_start,
           .uses = {{PTO_USE_WRITE, &row}});
  }
}

TEST(tasks_with_barriers_share_the_chip) {
  relay_kernels[0] = rotate;
  width = 2 * CLUSTERS;
  sync_start = true;
  for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
    expect_success(barriers, THREADS(thread_counts[i]));
    for (int row = 0; row < 4; row++)
      for (int block = 0; block < width - row; block++)
        assert_int_equal(grid.cells[row][block], (block + 3) % (width - row));
  }
}

TEST(a_barrier_wider_than_the_chip_is_reported) {
  relay_kernels[0] = rotate;
  width = 2 * CLUSTERS + 1;
  sync_start = true;
  expect_failure(barriers, THREADS(2),
                 "49 blocks must start together, but the chip has room for 48");
  sync_start = false;
  expect_failure(barriers, THREADS(2), "block 48 of 49 waits for one of the 48 vector cores");
  assert_contains(failure.message, "of 49 waits for the barrier");
  assert_contains(failure.message, "and 36 more blocks wait");
}

static void nothing(int64_t *args) { (void)args; }

static void starved(const PtoTensor *tensors) {
  SUBMIT(.cube = KERNEL(CUBE_KERNEL), .second_vector = KERNEL(2),
         .uses = {{PTO_USE_UPDATE, tensors}});
  SUBMIT(.vector = KERNEL(1), .uses = {{PTO_USE_UPDATE, tensors}});
  pto_tensor_get(tensors, 2, (uint32_t[]){0, 0}, (PtoTaskSite){"model.py", 9});
}

TEST(a_deadlock_says_who_waits_for_what) {
  for (size_t i = 0; i < COUNT_OF(thread_counts); i++) {
    relay_kernels[CUBE_KERNEL] = relay_kernels[1] = nothing;
    relay_kernels[2] = relay_kernels[0] = consumer;
    expect_failure(starved, THREADS(thread_counts[i]),
                   "relay: deadlock\n  task 0 'th\"ird' (model.py:7), vector core 1 waits for a "
                   "message\n  task 1 'second'");
    assert_contains(failure.message,
                    "waits for task 0\n  task 2 'get_tensor_data' (model.py:9) waits for task 1\n  "
                    "the orchestration waits to read an element");
    relay_kernels[CUBE_KERNEL] = producer;
    expect_success(mixed, THREADS(thread_counts[i]));
    assert_int_equal(grid.cells[1][0], MESSAGES);
  }
}

static atomic_int turn;

static void take_turn(int64_t *args) {
  const PtoBlockInfo *block = pto_block_info();
  while (turn != block->count - 1 - block->index) pto_block_yield();
  first_element(args, 0)[turn] = (uint32_t)block->index;
  turn++;
}

static void turns(const PtoTensor *tensors) {
  SUBMIT(.vector = KERNEL(0), .blocks = 5, .uses = {{PTO_USE_WRITE, tensors}});
}

TEST(blocks_that_spin_make_progress_on_one_thread) {
  relay_kernels[0] = take_turn;
  expect_success(turns, THREADS(1));
  assert_memory_equal(grid.cells[0], ((uint32_t[]){4, 3, 2, 1, 0}), 5 * sizeof(uint32_t));
}

static atomic_int arrived;

static void meet_everyone(int64_t *args) {
  const PtoBlockInfo *block = pto_block_info();
  for (arrived++; arrived < block->count;) sched_yield();
  first_element(args, 0)[block->index] = 1;
}

TEST(blocks_that_spin_without_yielding_are_given_threads) {
  relay_kernels[0] = meet_everyone;
  expect_success(turns, THREADS(1));
  assert_memory_equal(grid.cells[0], ((uint32_t[]){1, 1, 1, 1, 1}), 5 * sizeof(uint32_t));
}

static void disagree(int64_t *args) {
  (void)args;
  pto_block_shared(PTO_SHARE_TASK, 1, 8 + (size_t)pto_block_info()->index);
}

TEST(shared_memory_has_one_size) {
  relay_kernels[0] = disagree;
  expect_failure(turns, THREADS(1),
                 "block 1 of 5: asks for 9 shared bytes where another core asked for 8");
}

TEST(nothing_waits_outside_a_task) {
  atomic_int counter = 0;
  assert_null(pto_block_info());
  assert_null(pto_block_shared(PTO_SHARE_TASK, 0, 8));
  assert_false(pto_block_wait(is_reached, &(Threshold){&counter, 1}, "nothing"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_halves_of_mixed_blocks_talk),
      cmocka_unit_test(tasks_with_barriers_share_the_chip),
      cmocka_unit_test(a_barrier_wider_than_the_chip_is_reported),
      cmocka_unit_test(a_deadlock_says_who_waits_for_what),
      cmocka_unit_test(blocks_that_spin_make_progress_on_one_thread),
      cmocka_unit_test(blocks_that_spin_without_yielding_are_given_threads),
      cmocka_unit_test(shared_memory_has_one_size),
      cmocka_unit_test(nothing_waits_outside_a_task),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
