// FIFOs, barriers and flags between cores, on the task runtime.
#include "../task/harness.h"
#include "cores_kernels.h"

static float original(int block, int entry, int row, int col) {
  return (float)(2 * (((block * ENTRIES + entry) * SIDE + row) * SIDE + col));
}

#define FOR_EACH(block, entry, row, col)                                                           \
  for (int block = 0; block < BLOCKS; block++)                                                     \
    for (int entry = 0; entry < ENTRIES; entry++)                                                  \
      for (int row = 0; row < SIDE; row++)                                                         \
        for (int col = 0; col < SIDE; col++)

static void launch(const PtoTensor *tensors) {
  _Static_assert(sizeof *memory <= sizeof grid, "the grid is too small");
  memory = (Memory *)(uintptr_t)tensors->address;
  FOR_EACH(b, e, r, c) memory->matrices[b][e][r][c] = original(b, e, r, c);
  SUBMIT(.cube = KERNEL(CUBE_KERNEL), .vector = KERNEL(0), .second_vector = KERNEL(0),
         .blocks = BLOCKS, .sync_start = true, .uses = {{PTO_USE_UPDATE, tensors}});
}

static void prepare(Passing how) {
  passing = how;
  relay_kernels[CUBE_KERNEL] = fifo_cube;
  relay_kernels[0] = fifo_vector;
}

// The modelled cores wait for one another, so slower signals make them slower.
static void expect_waits(Entry *entry) {
  double usual = modelled_us(entry);
  setenv("PTO_MODEL", "signal_latency=100000", true);
  assert_true(modelled_us(entry) > usual + 50);
  unsetenv("PTO_MODEL");
}

TEST(entries_travel_both_ways) {
  static const Passing ways[] = {
      {.split = 0},
      {.split = 1},
      {.split = 2},
      {.split = 0, .direct = true},
      {.split = 1, .direct = true},
      {.split = 2, .direct = true},
      {.split = 0, .as_global = true},
      {.split = 2, .as_global = true},
      {.split = 0, .quantised = true},
  };
  for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
    Passing how = ways[i / 2];
    prepare(how);
    if (i % 2) expect_waits(launch);
    expect_success(launch, THREADS(i % 2 ? 4 : 1));
    FOR_EACH(b, e, r, c) {
      int core = how.split && (how.split == 1 ? r : c) >= SIDE / 2;
      float wanted = original(b, e, r, c) / (how.quantised ? 2.0F : 1.0F) + 1 + (float)core;
      if (memory->matrices[b][e][r][c] != wanted)
        fail_msg("way %zu, entry %d (%d, %d): %g, not %g", i / 2, e, r, c,
                 memory->matrices[b][e][r][c], wanted);
    }
  }
}

TEST(a_pop_too_many_is_reported_with_its_line) {
  prepare((Passing){.extra_pops = 1});
  expect_failure(launch, THREADS(2), "an entry in a FIFO (TPOP at ");
}

TEST(a_fault_ends_its_block_at_once) {
  relay_kernels[0] = relay_kernels[CUBE_KERNEL] = misplace;
  expect_failure(launch, THREADS(2),
                 "TASSIGN: address 0 is outside the left space, which has 0 bytes");
}

TEST(cores_meet) {
  static const struct {
    KernelBody *kernel;
    int seen_by_vector, seen_by_cube;
  } meetings[] = {{meet_all, 2 * BLOCKS, BLOCKS},
                  {meet_by_flags, 2 * BLOCKS + 1, BLOCKS + 2},
                  {meet_in_pairs, 1, 2}};
  for (size_t i = 0; i < 2 * COUNT_OF(meetings); i++) {
    relay_kernels[0] = relay_kernels[CUBE_KERNEL] = meetings[i / 2].kernel;
    if (i % 2) expect_waits(launch);
    memset(counts, 0, sizeof counts);
    expect_success(launch, THREADS(i % 2 ? 4 : 1));
    for (int block = 0; block < BLOCKS; block++)
      for (int core = 0; core < 3; core++)
        assert_int_equal(counts[block][core],
                         core < 2 ? meetings[i / 2].seen_by_vector : meetings[i / 2].seen_by_cube);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(entries_travel_both_ways),
      cmocka_unit_test(a_pop_too_many_is_reported_with_its_line),
      cmocka_unit_test(a_fault_ends_its_block_at_once),
      cmocka_unit_test(cores_meet),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
