// The scheduling controls, as a trace shows them, and the bounds on memory.
#include "harness.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <malloc.h>
#include <unistd.h>

typedef struct {
  int task, core, thread;
  double start, end;
} Event;

enum { CHAINS = 4, LINKS = 3, TASKS = CHAINS * LINKS };

static Event events[TASKS]; // in the order of their ends

static double number(const cJSON *object, const char *key) {
  const cJSON *value = cJSON_GetObjectItem(object, key);
  assert_true(cJSON_IsNumber(value));
  return value->valuedouble;
}

static const char *string(const cJSON *object, const char *key) {
  return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

static void increment(int64_t *args) { ++*first_element(args, 0); }

// Each scope is a chain of its own.
static void chains(const PtoTensor *tensors) {
  for (uint32_t chain = 0; chain < CHAINS; chain++) {
    PtoTensor cell = window(tensors, 0, chain, 1, 1);
    pto_scope_begin(false);
    for (int link = 0; link < LINKS; link++)
      SUBMIT(.vector = KERNEL(2), .uses = {{PTO_USE_UPDATE, &cell}});
    pto_scope_end();
  }
}

static void trace_chains(PtoRunOptions options) {
  relay_kernels[2] = increment;
  char *path = strdup(scratch_path("trace.json"));
  options.trace = path;
  expect_success(chains, options);
  size_t size, count = 0;
  char *text = read_file(path, &size);
  cJSON *trace = cJSON_Parse(text), *event;
  assert_int_equal(number(trace, "format"), 2);
  cJSON_ArrayForEach(event, cJSON_GetObjectItem(trace, "traceEvents")) {
    if (strcmp(string(event, "ph"), "X") != 0) continue;
    const cJSON *args = cJSON_GetObjectItem(event, "args");
    assert_string_equal(string(event, "name"), "th\"ird");
    assert_string_equal(string(args, "source"), "model.py:7");
    assert_true(count < TASKS);
    events[count++] =
        (Event){(int)number(args, "task"), (int)number(args, "core"), (int)number(args, "thread"),
                number(event, "ts"), number(event, "ts") + number(event, "dur")};
  }
  assert_int_equal(count, TASKS);
  cJSON_Delete(trace);
  free(text);
  free(path);
}

static void expect_order(const int tasks[TASKS]) {
  for (int i = 0; i < TASKS; i++) assert_int_equal(events[i].task, tasks[i]);
  for (int i = 1; i < TASKS; i++) assert_true(events[i].start >= events[i - 1].end - 1e-6);
}

TEST(by_default_tasks_start_as_they_become_ready) {
  trace_chains(THREADS(1));
  expect_order((int[]){0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11});
}

TEST(an_affine_consumer_follows_its_producer) {
  trace_chains((PtoRunOptions){.threads = 1, .device_sched_mode = 1});
  expect_order((int[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST(stitching_limits_the_scopes_in_flight) {
  trace_chains((PtoRunOptions){.threads = 1, .stitch_function_max_num = 2});
  expect_order((int[]){0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11});
  trace_chains((PtoRunOptions){.threads = 4, .stitch_function_max_num = 1});
  expect_order((int[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST(a_trace_that_cannot_be_written_is_an_error) {
  relay_kernels[2] = increment;
  expect_failure(chains, (PtoRunOptions){.trace = "/no/such/folder/trace.json"},
                 "cannot write /no/such/folder/trace.json: No such file");
}

static void predicated(const PtoTensor *tensors) {
  PtoTensor flag = window(tensors, 9, 0, 1, 1);
  for (uint32_t test = PTO_IF_EQ; test <= PTO_IF_LE; test++) {
    for (uint32_t i = 0; i < 3; i++) {
      PtoTensor cell = window(tensors, test, i, 1, 1);
      SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &cell}},
             .predicate = {test, &tensors[1], 1, {i}, 0});
    }
  }
  // The flag is read when the task is ready, after the tasks before it and before those after.
  for (uint32_t i = 0; i < 4; i++) {
    PtoTensor cell = window(tensors, 0, i, 1, 1);
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &flag}});
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &cell}},
           .predicate = {PTO_IF_EQ, &flag, 2, {0, 0}, 3});
  }
}

TEST(a_predicate_decides_whether_a_task_runs) {
  relay_kernels[0] = increment;
  expect_success(predicated, (PtoRunOptions){.threads = 2, .check = true});
  const uint32_t expected[][4] = {{0, 0, 1, 0}, {0, 1, 0}, {1, 0, 1}, {0, 0, 1},
                                  {1, 0, 0},    {0, 1, 1}, {1, 1, 0}};
  for (size_t row = 0; row < COUNT_OF(expected); row++)
    assert_memory_equal(grid.cells[row], expected[row], sizeof *expected);
}

static size_t heap_bytes(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

static size_t heap_at_the_end;

static void a_million_tasks(const PtoTensor *tensors) {
  PtoTensor shared = window(tensors, 1, 0, 1, COLUMNS);
  for (uint32_t i = 0; i < 1000 * 1000; i++) {
    PtoTensor cell = window(tensors, 0, i % 50, 1, 1);
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_UPDATE, &cell}, {PTO_USE_READ, &shared}});
  }
  heap_at_the_end = heap_bytes();
}

TEST(a_million_tasks_in_one_scope_need_little_memory) {
  relay_kernels[0] = increment;
  size_t before = heap_bytes();
  expect_success(a_million_tasks, THREADS(2));
  for (int i = 0; i < 50; i++) assert_int_equal(grid.cells[0][i], 20000);
  assert_in_range(heap_at_the_end, 0, before + (4 << 20));
}

static void store(int64_t *args) { *first_element(args, 0) = (uint32_t)args[1]; }
static void add(int64_t *args) { *first_element(args, 0) += *first_element(args, 1); }

static void many_large_scopes(const PtoTensor *tensors) {
  for (uint32_t i = 0; i < 200; i++) {
    pto_scope_begin(false);
    const PtoTensor *buffer = allocate(1000 + i % 7 * 100, 1024);
    SUBMIT(.vector = KERNEL(0), .uses = {{PTO_USE_WRITE, buffer}}, .scalars = {i});
    SUBMIT(.vector = KERNEL(1), .uses = {{PTO_USE_UPDATE, tensors}, {PTO_USE_READ, buffer}});
    pto_scope_end();
  }
  heap_at_the_end = heap_bytes();
}

TEST(workspace_is_reused) {
  relay_kernels[0] = store;
  relay_kernels[1] = add;
  size_t before = heap_bytes();
  for (int run = 0; run < 3; run++) {
    expect_success(many_large_scopes, (PtoRunOptions){.threads = 1 + run % 2, .check = run == 2});
    assert_int_equal(grid.cells[0][0], 199 * 200 / 2);
    assert_in_range(heap_at_the_end, 0, before + (200 << 20)); // of the 1 GB that it asks for
  }
}

static void read_unwritten(const PtoTensor *tensors) {
  SUBMIT(.vector = KERNEL(1), .uses = {{PTO_USE_UPDATE, tensors}, {PTO_USE_READ, allocate(1, 1)}});
}

TEST(a_checked_run_poisons_new_buffers) {
  relay_kernels[1] = add;
  expect_success(read_unwritten, (PtoRunOptions){.check = true});
  assert_int_equal(grid.cells[0][0], UINT32_MAX);
}

// The state letter in each other thread's /proc entry is 'S'.
static bool other_threads_sleep(void) {
  DIR *threads = opendir("/proc/self/task");
  assert_non_null(threads);
  int awake = 0;
  for (const struct dirent *entry; (entry = readdir(threads));) {
    char path[300], line[300] = "";
    (void)snprintf(path, sizeof path, "/proc/self/task/%s/stat", entry->d_name);
    FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
    if (!file) continue;
    awake +=
        fgets(line, sizeof line, file) && strstr(line, "(pto-worker)") && !strstr(line, ") S ");
    (void)fclose(file);
  }
  closedir(threads);
  return awake == 0;
}

static atomic_int arrived;

static void meet_four(int64_t *args) {
  first_element(args, 0)[pto_block_info()->index] = meet(&arrived, 4);
}

static void four_blocks(const PtoTensor *tensors) {
  SUBMIT(.vector = KERNEL(0), .blocks = 4, .uses = {{PTO_USE_WRITE, tensors}});
}

TEST(the_blocks_of_a_task_run_at_once_and_then_the_pool_sleeps) {
  relay_kernels[0] = meet_four;
  expect_success(four_blocks, THREADS(4));
  assert_memory_equal(grid.cells[0], ((uint32_t[]){1, 1, 1, 1}), 4 * sizeof(uint32_t));
  for (int tries = 0; tries < 2000 && !other_threads_sleep(); tries++) usleep(10000);
  assert_true(other_threads_sleep());
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(by_default_tasks_start_as_they_become_ready),
      cmocka_unit_test(an_affine_consumer_follows_its_producer),
      cmocka_unit_test(stitching_limits_the_scopes_in_flight),
      cmocka_unit_test(a_trace_that_cannot_be_written_is_an_error),
      cmocka_unit_test(a_predicate_decides_whether_a_task_runs),
      cmocka_unit_test(a_million_tasks_in_one_scope_need_little_memory),
      cmocka_unit_test(workspace_is_reused),
      cmocka_unit_test(a_checked_run_poisons_new_buffers),
      cmocka_unit_test(the_blocks_of_a_task_run_at_once_and_then_the_pool_sleeps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
