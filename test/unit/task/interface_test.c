// The C++ headers, through interface_program.cpp.
#include "harness.h"

static void check_library(const char *library) {
  PtoProgram *program = open_manifest(
      library,
      "{'format':1,'name':'f','target':'a5','library':'program.so','memory':{},'parameters':["
      "{'name':'factor','dtype':'f32'},{'name':'x','dtype':'f32','shape':[4,4]},"
      "{'name':'rows','dtype':'i32'},{'name':'out','dtype':'f32','shape':null,'returned':true}],"
      "'kernels':[{'name':'scale','core':'vector','symbol':'scale_kernel'},"
      "{'name':'stamp','core':'vector','symbol':'stamp_kernel'},"
      "{'name':'cube_stamp','core':'cube','symbol':'cube_stamp_kernel'},"
      "{'name':'overflow','core':'vector','symbol':'overflow_kernel','location':'model.py:3'}]}",
      &failure);
  if (!program) fail_msg("%s", failure.message);

  float x[16], out[9][4];
  for (int i = 0; i < 16; i++) x[i] = (float)i;
  const float expected[9][4] = {
      {0.5F, 2.5F, 4.5F, 6.5F},
      {1.5F, 3.5F, 5.5F, 7.5F},
      {10, 11, 12, 13}, // views
      {24, 64, 24, 24}, // allocations
      {5, 20, 20, 0},
      {5, 21, 21, 0},
      {-5, -21, -21, -0.0F}, // mixed and manual
      {0, 0, 0, 0},
      {0, 1, 2, 3}, // predicates
  };
  PtoArgument arguments[] = {{PTO_F32, .real = 0.5},
                             {PTO_F32, 2, {4, 4}, {x}},
                             {PTO_I32, .integer = 9},
                             {PTO_F32, 2, {9, 4}, {out}}};
  for (int threads = 1; threads <= 3; threads++) {
    memset(out, 0, sizeof out);
    if (!pto_program_run(program, arguments, 4,
                         (PtoRunOptions){.threads = threads, .no_check = true}, &failure))
      fail_msg("%s", failure.message);
    assert_memory_equal(out, expected, sizeof out);
  }

  const PtoRunOptions unchecked = {.threads = 2, .no_check = true};
  arguments[2].integer = -1;
  assert_false(pto_program_run(program, arguments, 4, unchecked, &failure));
  assert_string_equal(failure.message, "f: -1 rows on 72 cores");

  arguments[2].integer = 0;
  assert_false(pto_program_run(program, arguments, 4, unchecked, &failure));
  assert_contains(failure.message, "f: task 0 'overflow' (model.py:3): ");

  arguments[2].integer = 10;
  assert_false(pto_program_run(program, arguments, 4, unchecked, &failure));
  assert_string_equal(failure.message, "f: 9:10:1 is not a slice of axis 0 of shape [9, 4]");

  // An empty launch is ours alone, and the message has the line of the submit.
  assert_false(pto_program_run(program, arguments, 4, THREADS(2), &failure));
  assert_contains(failure.message, "interface_program.cpp:");
  assert_contains(failure.message, "the number of blocks must be from 1 to 32767, but is 0");
  pto_program_close(program);
}

TEST(built_with_the_project) { check_library(INTERFACE_PROGRAM); }

TEST(built_with_gxx) {
#ifdef GXX_PROGRAM
  check_library(GXX_PROGRAM);
#else
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(built_with_the_project),
                                     cmocka_unit_test(built_with_gxx)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
