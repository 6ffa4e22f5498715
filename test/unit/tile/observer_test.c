// An observer sees each instruction, flag and barrier, with its line, pipe and accesses.
#include "cores_kernels.h"
#include "tile/step.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static void record(void *log, PtoStep *step) {
  static const char *const pipes[] = {"S", "V", "MTE1", "MTE2", "MTE3", "M", "ALL", "FIX"};
  if (step->call->opcode == PTO_OP_TASSIGN) return;
  (void)fprintf(log, "%d %s %s", step->call->site.line, step->name, pipes[step->pipe]);
  for (const PtoAccess *a = step->accesses; a < step->accesses + step->access_count; a++)
    (void)fprintf(log, " %s:%s%dx%d",
                  a->role == PTO_READ    ? "read"
                  : a->role == PTO_WRITE ? "write"
                                         : "scratch",
                  a->tile ? "" : "global", (int)a->view.rows, (int)a->view.cols);
  (void)fprintf(log, "\n");
}

static void steps_are_seen_in_order(void **state) {
  (void)state;
  char text[1024] = "";
  float data[SIDE * SIDE] = {1, 2, 3, 100};
  PtoCore *core = pto_core_create((size_t[PTO_SPACE_COUNT]){[PTO_VEC] = 4096});
  core->observer = record;
  core->observer_context = fmemopen(text, sizeof text, "w");
  pto_core_enter(core, 0, 1);
  with_events(data);
  assert_null(pto_core_leave(core));
  (void)fclose(core->observer_context);
  pto_core_destroy(core);
  assert_true(data[0] == 6);
  assert_string_equal(text, "100 TLOAD MTE2 read:global2x3 write:2x3\n"
                            "100 set_flag MTE2\n"
                            "101 wait_flag V\n"
                            "101 TROWSUM V read:2x3 write:2x1 scratch:16x16\n"
                            "101 set_flag V\n"
                            "102 TSYNC V\n"
                            "103 wait_flag MTE3\n"
                            "104 TSTORE MTE3 write:global2x1 read:2x1\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(steps_are_seen_in_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
