// Which tasks follow which: by inference, in strict mode, and as the checker sees it.
#include "harness.h"

static uint32_t draw(uint64_t *seed, uint32_t limit) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*seed >> 33) % limit;
}

// A window of the matrix at one of three pitches, perhaps stepped, transposed or of rank 3.
static PtoTensor random_view(const PtoTensor *matrix, uint64_t *seed, uint32_t reach) {
  PtoTensor view = *matrix;
  uint32_t cells = view.shape[0] * view.shape[1], form = draw(seed, 8);
  if (form == 0) pto_tensor_reshape(&view, 2, (uint32_t[]){cells / 64, 64});
  if (form == 1) pto_tensor_reshape(&view, 3, (uint32_t[]){cells / 96, 8, 12});
  for (uint32_t axis = 0; axis < view.rank; axis++) {
    uint32_t start = draw(seed, view.shape[axis]), end = start + draw(seed, reach + 1);
    if (draw(seed, 24) == 0) start = 0, end = view.shape[axis];
    pto_tensor_slice(&view, axis, start, end < view.shape[axis] ? end : view.shape[axis],
                     1 + (draw(seed, 6) == 0));
  }
  if (draw(seed, 4) == 0) pto_tensor_transpose(&view, 0, view.rank - 1);
  return view;
}

static uint32_t element_count(const PtoTensor *tensor) {
  uint32_t count = 1;
  for (uint32_t axis = 0; axis < tensor->rank; axis++) count *= tensor->shape[axis];
  return count;
}

static uint32_t *element(const PtoTensor *tensor, uint32_t position) {
  uint64_t offset = tensor->offset;
  for (uint32_t axis = tensor->rank; axis-- > 0; position /= tensor->shape[axis])
    offset += (uint64_t)(position % tensor->shape[axis]) * tensor->strides[axis];
  return (uint32_t *)tensor->address + offset;
}

// Every element written depends on every element read, so any wrong order shows.
static void stir(const PtoTensor *from, const PtoTensor *to, uint32_t hash, bool update) {
  for (uint32_t i = 0, count = element_count(from); i < count; i++)
    hash = hash * 31 + *element(from, i);
  for (uint32_t i = 0, count = element_count(to); i < count; i++)
    *element(to, i) = hash + i + (update ? *element(to, i) * 7 : 0);
}

static void stir_kernel(int64_t *args) {
  if (args[2] % 3 == 0) pto_block_yield(); // reorders tasks even on one thread
  stir((const PtoTensor *)args[0], (const PtoTensor *)args[1], (uint32_t)args[2], args[3]);
}

static uint64_t graph_seed;
static bool in_order; // do the work at once instead of submitting it

static void stir_task(const PtoTensor *from, const PtoTensor *to, uint32_t salt, bool update) {
  if (in_order) stir(from, to, salt, update);
  else
    SUBMIT(.vector = KERNEL(0),
           .uses = {{PTO_USE_READ, from}, {update ? PTO_USE_UPDATE : PTO_USE_WRITE, to}},
           .scalars = {salt, update});
}

static void random_graph(const PtoTensor *tensors) {
  uint64_t seed = graph_seed;
  uint32_t reach = 2 + draw(&seed, 20);
  for (uint32_t scope = 0; scope < 100; scope++) {
    pto_scope_begin(false);
    const PtoTensor *buffers[] = {allocate(16, 24), tensors, tensors};
    PtoTensor corner = window(tensors, scope % ROWS, 0, 1, 3);
    stir_task(&corner, buffers[0], scope, false);
    for (uint32_t i = 0; i < 30; i++) {
      PtoTensor from = random_view(buffers[draw(&seed, 3)], &seed, reach);
      PtoTensor to = random_view(buffers[draw(&seed, 3)], &seed, reach);
      stir_task(&from, &to, i, draw(&seed, 2));
    }
    if (graph_seed % 2 == 1 && scope % 10 == 0) {
      uint32_t at[] = {draw(&seed, ROWS), draw(&seed, COLUMNS)};
      pto_tensor_set(tensors, 2, at,
                     pto_tensor_get(buffers[0], 2, (uint32_t[]){3, 3}, (PtoTaskSite){0}),
                     (PtoTaskSite){0});
    }
    pto_scope_end();
  }
}

TEST(random_graphs_give_the_bytes_of_running_in_order) {
  relay_kernels[0] = stir_kernel;
  for (graph_seed = 0; graph_seed < 12; graph_seed++) {
    in_order = true;
    expect_success(random_graph, THREADS(1));
    static Grid expected;
    expected = grid;
    in_order = false;
    const int threads[] = {1, 2, 8};
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
      expect_success(random_graph, (PtoRunOptions){.threads = threads[i],
                                                   .check = graph_seed % 4 == 3,
                                                   .device_sched_mode = graph_seed % 3 == 0});
      assert_memory_equal(&grid, &expected, sizeof grid);
    }
  }
}

static void nothing(int64_t *args) { (void)args; }

static bool views_share_a_cell;

static void two_unordered_views(const PtoTensor *tensors) {
  uint64_t seed = graph_seed;
  PtoTensor a = random_view(tensors, &seed, 70), b = random_view(tensors, &seed, 70);
  for (uint32_t i = 0; i < element_count(&a); i++) *element(&a, i) = 1;
  views_share_a_cell = false;
  for (uint32_t i = 0; i < element_count(&b); i++) views_share_a_cell |= *element(&b, i);
  pto_scope_begin(true);
  SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_WRITE, &a}});
  SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_READ, &b}});
}

TEST(the_checker_reports_exactly_the_views_that_share_bytes) {
  relay_kernels[0] = nothing;
  relay_entry = two_unordered_views;
  int reported = 0;
  for (graph_seed = 0; graph_seed < 3000; graph_seed++) {
    memset(&grid, 0, sizeof grid);
    bool passed = run_on(&grid, (PtoRunOptions){.threads = 1, .check = true}, &failure);
    assert_int_equal(!passed, views_share_a_cell);
    reported += !passed;
  }
  assert_in_range(reported, 300, 2700);
}

static atomic_int arrived;

static void meet_eight(int64_t *args) { *first_element(args, 0) = meet(&arrived, 8); }

static void eight_disjoint_views(const PtoTensor *tensors) {
  PtoTensor views[8];
  for (uint32_t i = 0; i < 4; i++) views[i] = window(tensors, i / 2 * 24, i % 2 * 48, 24, 48);
  for (uint32_t i = 4; i < 8; i++) { // interleaved columns, one of them transposed
    views[i] = window(tensors, 48, 0, 48, COLUMNS);
    pto_tensor_slice(&views[i], 1, i - 4, COLUMNS, 4);
  }
  pto_tensor_transpose(&views[7], 0, 1);
  for (int i = 0; i < 8; i++)
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &views[i]}, {PTO_USE_READ, &tensors[1]}});
}

TEST(disjoint_views_run_at_once) {
  relay_kernels[0] = meet_eight;
  expect_success(eight_disjoint_views, THREADS(8));
  uint32_t met = 0;
  for (int i = 0; i < ROWS * COLUMNS; i++) met += grid.cells[i / COLUMNS][i % COLUMNS];
  assert_int_equal(met, 8);
}

typedef enum {
  PLAIN,
  STATED,
  THROUGH_A_DUMMY,
  MANUAL_SCOPE,
  MANUAL_TENSOR,
  REWRAPPED,
  AFTER_A_READ
} Setting;

static struct Pair {
  PtoUse first, second;
  Setting setting;
  bool ordered, ordered_when_strict;
} pair;

static void slow_stamp(int64_t *args) {
  (void)args;
  pto_block_yield();
  grid.cells[9][0] = 1;
}

static void copy_stamp(int64_t *args) {
  (void)args;
  grid.cells[9][1] = grid.cells[9][0];
}

static void submit_pair(const PtoTensor *tensors) {
  PtoTensor a = window(tensors, 0, 0, 2, 2), b = window(tensors, 1, 1, 2, 2),
            aside = window(tensors, 5, 5, 1, 1);
  b.manual = pair.setting == MANUAL_TENSOR;
  if (pair.setting == REWRAPPED)
    pto_tensor_wrap(&b, &grid.cells[1][1], PTO_I32, 1, (uint32_t[]){3}, NULL);
  pto_scope_begin(pair.setting == MANUAL_SCOPE);
  PtoTaskId first =
      SUBMIT(.vector = KERNEL(0), .uses = {{pair.first, &a}, {PTO_USE_UPDATE, &aside}});
  if (pair.setting == THROUGH_A_DUMMY) first = SUBMIT(.after = &first, .after_count = 1);
  if (pair.setting == AFTER_A_READ) pto_tensor_get(&aside, 2, (uint32_t[]){0, 0}, (PtoTaskSite){0});
  SUBMIT(.vector = KERNEL(1), .uses = {{pair.second, &b}}, .after = &first,
         .after_count = pair.setting == STATED || pair.setting == THROUGH_A_DUMMY);
}

TEST(each_kind_of_pair_is_ordered_or_reported) {
  const struct Pair pairs[] = {
      {PTO_USE_WRITE, PTO_USE_READ, PLAIN, true, true},
      {PTO_USE_WRITE, PTO_USE_UPDATE, PLAIN, true, true},
      {PTO_USE_READ, PTO_USE_UPDATE, PLAIN, true, false},
      {PTO_USE_WRITE, PTO_USE_WRITE, PLAIN, true, false},
      {PTO_USE_READ, PTO_USE_READ, PLAIN, false, false},
      {PTO_USE_WRITE, PTO_USE_UNTRACKED, PLAIN, false, false},
      {PTO_USE_READ, PTO_USE_UPDATE, STATED, true, true},
      {PTO_USE_READ, PTO_USE_WRITE, THROUGH_A_DUMMY, true, true},
      {PTO_USE_READ, PTO_USE_WRITE, AFTER_A_READ, true, true},
      {PTO_USE_WRITE, PTO_USE_READ, MANUAL_SCOPE, false, false},
      {PTO_USE_WRITE, PTO_USE_READ, MANUAL_TENSOR, false, false},
      {PTO_USE_WRITE, PTO_USE_READ, REWRAPPED, true, false},
  };
  relay_kernels[0] = slow_stamp;
  relay_kernels[1] = copy_stamp;
  for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
    pair = pairs[i / 2];
    PtoRunOptions options = {.threads = 1, .strict = i % 2};
    bool ordered = options.strict ? pair.ordered_when_strict : pair.ordered;
    expect_success(submit_pair, options);
    if (grid.cells[9][1] != ordered) fail_msg("pair %zu, strict %d", i / 2, options.strict);

    options.check = true;
    bool conflict = pair.second != PTO_USE_UNTRACKED &&
                    (pair.first != PTO_USE_READ || pair.second != PTO_USE_READ);
    if (ordered || !conflict) {
      expect_success(submit_pair, options);
      continue;
    }
    expect_failure(submit_pair, options, "task 1 'second' (order_test.c:");
    assert_contains(failure.message, "nothing orders it after task 0 'first' (order_test.c:");
  }
}

static void increment(int64_t *args) { ++*first_element(args, 0); }

static void total(int64_t *args) {
  const PtoTensor *from = (const PtoTensor *)args[1];
  for (uint32_t i = 0; i < element_count(from); i++) *first_element(args, 0) += *element(from, i);
}

static void wide_fan(const PtoTensor *tensors) {
  PtoTensor body = window(tensors, 1, 0, 10, COLUMNS);
  for (uint32_t round = 0; round < 2; round++) {
    for (uint32_t i = 0; i < 10 * COLUMNS; i++) {
      PtoTensor cell = window(&body, i / COLUMNS, i % COLUMNS, 1, 1);
      SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &cell}});
    }
    for (uint32_t i = 0; i < COLUMNS; i++) {
      PtoTensor sum = window(tensors, 0, i, 1, 1);
      SUBMIT(.vector = KERNEL(1), .uses = {{PTO_USE_UPDATE, &sum}, {PTO_USE_READ, &body}});
    }
  }
}

TEST(a_task_may_follow_any_number_of_others) {
  relay_kernels[0] = increment;
  relay_kernels[1] = total;
  for (int threads = 1; threads <= 2; threads++) {
    expect_success(wide_fan, THREADS(threads));
    for (int i = 0; i < COLUMNS; i++) assert_int_equal(grid.cells[0][i], 3 * 10 * COLUMNS);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_graphs_give_the_bytes_of_running_in_order),
      cmocka_unit_test(the_checker_reports_exactly_the_views_that_share_bytes),
      cmocka_unit_test(disjoint_views_run_at_once),
      cmocka_unit_test(each_kind_of_pair_is_ordered_or_reported),
      cmocka_unit_test(a_task_may_follow_any_number_of_others),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
