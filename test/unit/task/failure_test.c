// How a run fails, and that the next one works.
#include "harness.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void increment(int64_t *args) { ++*first_element(args, 0); }

static void count_to(const PtoTensor *tensors, uint64_t count) {
  for (uint64_t i = 0; i < count; i++) {
    PtoTensor cell = window(tensors, 0, i % 4, 1, 1);
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &cell}});
  }
}

static void count_to_4000(const PtoTensor *tensors) { count_to(tensors, 4000); }
static void count_for_ever(const PtoTensor *tensors) { count_to(tensors, UINT64_MAX); }

static bool is_counted(const Grid *cells) {
  return memcmp(cells->cells[0], (uint32_t[]){1000, 1000, 1000, 1000, 0}, 5 * sizeof(uint32_t)) ==
         0;
}

static void expect_a_working_run(void) {
  relay_kernels[0] = increment;
  expect_success(count_to_4000, THREADS(2));
  assert_true(is_counted(&grid));
}

static void give_up(int64_t *args) { pto_run_abort("bad value %u", *first_element(args, 0)); }

static void fail_midway(const PtoTensor *tensors) {
  count_to(tensors, 40);
  SUBMIT(.vector = KERNEL(2), .uses = {{PTO_USE_UPDATE, tensors}});
  count_for_ever(tensors);
}

TEST(the_first_error_cancels_the_rest) {
  for (int threads = 1; threads <= 8; threads *= 2) {
    relay_kernels[0] = increment;
    relay_kernels[2] = give_up;
    expect_failure(fail_midway, THREADS(threads),
                   "relay: task 40 'th\"ird' (model.py:7): bad value 10");
    assert_int_equal(grid.cells[0][3], 10);
    expect_a_working_run();
  }
}

static void endless(int64_t *args) {
  (void)args;
  for (;;) pto_block_poll();
}

static void endless_blocks(const PtoTensor *tensors) {
  SUBMIT(.vector = KERNEL(1), .blocks = 100, .uses = {{PTO_USE_READ, tensors}});
}

static void watch_an_element(const PtoTensor *tensors) {
  while (pto_tensor_get(&tensors[0], 2, (uint32_t[]){0, 0}, (PtoTaskSite){0}) == 0) continue;
}

static void watch_a_constant(const PtoTensor *tensors) {
  while (pto_tensor_get(&tensors[1], 1, (uint32_t[]){1}, (PtoTaskSite){0}) == 0) continue;
}

typedef struct {
  pthread_t thread;
  int asked;
} Interrupter;

static bool on_second_asking(void *context) {
  Interrupter *interrupter = context;
  assert_true(pthread_equal(interrupter->thread, pthread_self()));
  return ++interrupter->asked == 2;
}

TEST(a_run_can_be_interrupted) {
  Entry *const entries[] = {count_for_ever, endless_blocks, watch_an_element, watch_a_constant};
  for (size_t i = 0; i < 2 * COUNT_OF(entries); i++) {
    relay_kernels[0] = increment;
    relay_kernels[1] = endless;
    Interrupter interrupter = {.thread = pthread_self()};
    expect_failure(entries[i / 2],
                   (PtoRunOptions){.threads = 1 + 2 * (i % 2),
                                   .interrupted = on_second_asking,
                                   .context = &interrupter},
                   "relay: interrupted");
    expect_a_working_run();
  }
}

static int mistake;
static const char *const mistakes[] = {
    "asks for kernel 9, but the program has 4",
    "'cube' is a cube kernel, but was submitted to a vector core",
    "the number of blocks must be from 0 to 2147483647, but is -1",
    "depends on task 7, which has not been submitted",
    "writes tensor 0, an argument that the manifest does not mark as written",
    "tensor 0 was allocated by task 0 in a scope that has closed",
    "no memory for a new tensor of shape [134217728, 134217728]",
    "a new tensor has shape [4294967295, 4294967295], which no memory can hold",
    "a view of shape [2, 2] at [95, 0] leaves its tensor of shape [96, 96]",
    "only a contiguous tensor can be reshaped, but shape [2, 2] has strides [96, 1]",
    "shape [96, 96] has 9216 elements, so it cannot become [5] with 5",
    "[1, 1] is not a permutation",
    "a tensor of shape [96, 96] has no axis 2",
    "a tensor of shape [96, 96] has no element [0, 96]",
    "an external tensor must have a rank of 1 to 5, but has rank 6",
    "an automatic scope cannot be opened inside a manual one",
    "scopes may be nested only 64 deep",
    "a scope was ended that had not begun",
    "a task takes at most 32 tensors and 16 scalars, but this one has 33 and 0",
    "a predicate must read an integer, but this one reads FLOAT32",
    "only an orchestration function may submit a task",
};

static void submit_from_a_kernel(int64_t *args) {
  (void)args;
  SUBMIT(.vector = KERNEL(0));
}

static void use_after_scope(void) {
  pto_scope_begin(false);
  PtoTensor stale = *allocate(4, 4);
  pto_scope_end();
  pto_scope_begin(false);
  allocate(4, 4);
  pto_scope_end();
  allocate(4, 4);
  SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_READ, &stale}});
}

static void make_mistake(const PtoTensor *tensors) {
  PtoTensor view = tensors[0], corner = window(tensors, 0, 0, 2, 2);
  switch (mistake) {
  case 0: SUBMIT(.vector = KERNEL(9)); break;
  case 1: SUBMIT(.vector = KERNEL(CUBE_KERNEL)); break;
  case 2: SUBMIT(.vector = KERNEL(0), .blocks = -1); break;
  case 3: SUBMIT(.after = (PtoTaskId[]){7}, .after_count = 1); break;
  case 4: SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &tensors[1]}}); break;
  case 5: use_after_scope(); break;
  case 6: allocate(1 << 27, 1 << 27); break;
  case 7: allocate(UINT32_MAX, UINT32_MAX); break;
  case 8: window(tensors, ROWS - 1, 0, 2, 2); break;
  case 9: pto_tensor_reshape(&corner, 1, (uint32_t[]){4}); break;
  case 10: pto_tensor_reshape(&view, 1, (uint32_t[]){5}); break;
  case 11: pto_tensor_permute(&view, (uint32_t[]){1, 1}); break;
  case 12: pto_tensor_transpose(&view, 0, 2); break;
  case 13: pto_tensor_get(&view, 2, (uint32_t[]){0, COLUMNS}, (PtoTaskSite){0}); break;
  case 14: pto_tensor_wrap(&view, &grid, PTO_I32, 6, (uint32_t[6]){0}, NULL); break;
  case 15: pto_scope_begin(true), pto_scope_begin(false); break;
  case 16:
    for (;;) pto_scope_begin(false);
  case 17: pto_scope_end(); break;
  case 18:
    pto_task_submit(&(PtoLaunch){.kernels = {-1, 0, -1}}, &(PtoTaskArguments){.tensor_count = 33},
                    NULL, NULL);
    break;
  case 19: view.dtype = PTO_F32, SUBMIT(.predicate = {PTO_IF_EQ, &view, 2, {0, 0}, 0}); break;
  default: SUBMIT(.vector = KERNEL(1));
  }
}

TEST(mistakes_in_an_orchestration_are_errors) {
  relay_kernels[1] = submit_from_a_kernel;
  for (mistake = 0; mistake < (int)COUNT_OF(mistakes); mistake++)
    expect_failure(make_mistake, THREADS(2), mistakes[mistake]);
  expect_a_working_run();
}

static void carry_between_scopes(const PtoTensor *tensors) {
  (void)tensors;
  PtoTensor carried = *allocate(4, 4);
  for (int i = 0; i < 3; i++) {
    pto_scope_begin(false);
    PtoTensor next = *allocate(4, 4);
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &carried}});
    carried = next;
    pto_scope_end();
  }
}

TEST(only_an_unchecked_run_lets_a_buffer_into_the_next_scope) {
  relay_kernels[0] = increment;
  expect_success(carry_between_scopes, (PtoRunOptions){.threads = 2, .no_check = true});
  expect_failure(carry_between_scopes, (PtoRunOptions){.threads = 2, .strict = true}, "has closed");
}

static uint32_t scope_tasks, scope_rows;

static void two_scopes(const PtoTensor *tensors) {
  for (int i = 0; i < 2; i++) {
    pto_scope_begin(false);
    allocate(scope_rows, 1 << 16);
    count_to(tensors, scope_tasks - 1);
    pto_scope_end();
  }
}

TEST(strict_mode_keeps_to_the_rings) {
  relay_kernels[0] = increment;
  const PtoRunOptions strict = {.threads = 2, .strict = true};
  scope_tasks = 16383, scope_rows = 1024;
  expect_success(two_scopes, strict);
  scope_tasks++;
  expect_failure(two_scopes, strict, "simpler lets a scope hold only 16383 tasks");
  scope_rows++;
  expect_failure(two_scopes, strict,
                 "a scope may allocate only 268435456 bytes, but this one needs 268697600");
  expect_success(two_scopes, THREADS(2));
}

TEST(bad_settings_are_refused) {
  expect_failure(count_to_4000, THREADS(-1), "threads must be from 0 to 1024, but is -1");
  expect_failure(count_to_4000, (PtoRunOptions){.device_sched_mode = 2},
                 "device_sched_mode must be from 0 to 1, but is 2");
  setenv("PTO_NUM_THREADS", "2x", 1);
  expect_failure(count_to_4000, THREADS(0),
                 "PTO_NUM_THREADS must be a whole number from 0 to 1024, but is '2x'");
  unsetenv("PTO_NUM_THREADS");
}

static void *run_repeatedly(void *cells) {
  for (int i = 0; i < 10; i++) {
    PtoError error;
    memset(cells, 0, sizeof(Grid));
    if (!run_on(cells, THREADS(1 + i % 4), &error) || !is_counted(cells)) return NULL;
  }
  return cells;
}

TEST(several_threads_run_at_once) {
  expect_a_working_run();
  static Grid grids[4];
  pthread_t threads[COUNT_OF(grids)];
  for (size_t i = 0; i < COUNT_OF(grids); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_repeatedly, &grids[i]), 0);
  for (size_t i = 0; i < COUNT_OF(grids); i++) {
    void *result;
    pthread_join(threads[i], &result);
    assert_non_null(result);
  }
}

static atomic_int arrived;

static void meet_three(int64_t *args) {
  first_element(args, 0)[pto_block_info()->index] = meet(&arrived, 3);
}

static void three_blocks(const PtoTensor *tensors) {
  SUBMIT(.vector = KERNEL(1), .blocks = 3, .uses = {{PTO_USE_WRITE, tensors}});
}

TEST(a_child_forked_during_a_run_has_threads_of_its_own) {
  expect_a_working_run();
  static Grid parent;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, run_repeatedly, &parent), 0);
  for (int i = 0; i < 5; i++) {
    pid_t child = fork();
    if (child == 0) {
      relay_entry = three_blocks;
      relay_kernels[1] = meet_three;
      bool ran = run_on(&grid, THREADS(3), &failure);
      _exit(ran && grid.cells[0][0] == 1 && grid.cells[0][1] == 1 && grid.cells[0][2] == 1 ? 0 : 1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
  }
  void *result;
  pthread_join(thread, &result);
  assert_non_null(result);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_first_error_cancels_the_rest),
      cmocka_unit_test(a_run_can_be_interrupted),
      cmocka_unit_test(mistakes_in_an_orchestration_are_errors),
      cmocka_unit_test(only_an_unchecked_run_lets_a_buffer_into_the_next_scope),
      cmocka_unit_test(strict_mode_keeps_to_the_rings),
      cmocka_unit_test(bad_settings_are_refused),
      cmocka_unit_test(several_threads_run_at_once),
      cmocka_unit_test(a_child_forked_during_a_run_has_threads_of_its_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
