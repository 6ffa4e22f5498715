// Opening a program directory, and checking a call's arguments.
#include "harness.h"

static const char MANIFEST[] =
    "{'format':1,'name':'f','target':'cpu','library':'program.so','memory':{'vec':64},"
    "'parameters':[{'name':'x','dtype':'f32','shape':[-1,4],'written':true}],"
    "'kernels':[{'name':'k','core':'vector','symbol':'kernel_0'}]}";

TEST(a_damaged_manifest_is_refused) {
  const char *const cases[][3] = {
      {"'format':1", "'format':2", "manifest.json: \"format\" must be 1, but is 2"},
      {"'name':'f',", "", "\"name\" must be a string, but is missing"},
      {"'cpu'", "'gpu'", "\"target\" must be a2a3, a5 or cpu, but is \"gpu\""},
      {"64", "-64", "\"vec\" must be a number of bytes, but is -64"},
      {"'f32'", "'f33'", "parameters[0]: \"dtype\" must be an element type"},
      {"[-1,4]", "[1,1,1,1,1,1]", "\"shape\" must be null, or 1 to 5 sizes"},
      {"[-1,4]", "[1.5]", "but is [1.5]"},
      {"true", "1", "\"written\" must be true or false, but is 1"},
      {"'vector'", "'scalar'", "kernels[0]: \"core\" must be cube or vector"},
      {"'kernels':[", "'kernels':[7,", "kernels[0]: \"name\" must be a string"},
      {"kernel_0", "kernel_9", "program.so does not export 'kernel_9'"},
      {"'name':'f',", "'name':'f','entry':'graph',", "does not export 'graph'"},
      {"program.so", "other.so", "other.so: No such file"},
      {"}]}", "}]", "not valid JSON at byte"},
      {MANIFEST, "", "the file is empty"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char text[2 * sizeof MANIFEST];
    const char *at = strstr(MANIFEST, cases[i][0]);
    (void)snprintf(text, sizeof text, "%.*s%s%s", (int)(at - MANIFEST), MANIFEST, cases[i][1],
                   at + strlen(cases[i][0]));
    assert_null(open_manifest(RELAY, text, &failure));
    assert_contains(failure.message, cases[i][2]);
  }
  assert_null(pto_program_open(scratch_path("nowhere"), &failure));
  assert_contains(failure.message, "nowhere/manifest.json: No such file");
}

TEST(a_damaged_library_is_refused) {
  size_t size;
  char *bytes = read_file(RELAY, &size);
  for (size_t kept = 0; kept < 9000; kept = 3 * kept + 20) {
    write_file(scratch_path("program.so"), bytes, kept);
    assert_null(open_manifest(NULL, MANIFEST, &failure));
    assert_contains(failure.message, "program.so: not a shared library, or cut short");
  }
  free(bytes);
}

TEST(a_rebuilt_directory_gives_the_new_code) {
  PtoProgram *old = open_manifest(RELAY, MANIFEST, &failure);
  assert_non_null(old);
  assert_null(open_manifest(INTERFACE_PROGRAM, MANIFEST, &failure));
  assert_contains(failure.message, "does not export 'kernel_0'");
  pto_program_close(old);
}

static PtoTensor seen;

static void look(const PtoTensor *tensors) { seen = tensors[0]; }

static float data[16];

static bool call(PtoArgument x, PtoArgument n, PtoArgument y) {
  relay_entry = look;
  PtoProgram *program = open_relay(
      "{'name':'x','dtype':'f32','shape':[-1,4],'written':true},{'name':'n','dtype':'i32'},"
      "{'name':'y','dtype':'f32','shape':null}");
  PtoArgument arguments[] = {x, n, y};
  assert_false(pto_program_run(program, arguments, 2, THREADS(1), &failure));
  assert_string_equal(failure.message, "relay(x, n, y) takes 3 arguments, but was given 2");
  bool ran = pto_program_run(program, arguments, 3, THREADS(1), &failure);
  pto_program_close(program);
  return ran;
}

static const PtoArgument good[] = {
    {PTO_F32, 2, {2, 4}, {data}}, {PTO_I32, .integer = 1}, {PTO_F32, 1, {8}, {data + 8}}};

TEST(a_wrong_argument_is_named) {
  const struct {
    int position;
    PtoArgument argument;
    const char *message;
  } cases[] = {
      {0, {PTO_F16, 2, {2, 4}, {data}}, "relay: argument 'x' must have dtype f32, but has f16"},
      {0, {PTO_F32, 2, {2, 5}, {data}}, "'x' must have shape [?, 4], but has [2, 5]"},
      {0, {PTO_F32, 1, {8}, {data}}, "'x' must have shape [?, 4], but has [8]"},
      {0, {PTO_F32, .real = 1}, "'x' must be a tensor, but is a scalar"},
      {0, {PTO_F32, 2, {1, 4}, {(char *)data + 2}}, "'x' must be aligned to 4 bytes"},
      {0, {PTO_F32, 2, {1, 4}, {NULL}}, "'x' has 16 bytes but no data"},
      {0,
       {PTO_F32, 2, {INT64_C(1) << 32, 4}, {data}},
       "'x' has size 4294967296 on axis 0, but a size must be 0 to 4294967295"},
      {0, {PTO_F32, 2, {3, 4}, {data}}, "'x' is written, so it may not share memory with 'y'"},
      {1, {PTO_I32, 1, {1}, {data}}, "'n' must be a scalar, but is a tensor of shape [1]"},
      {1, {PTO_I32, .integer = INT64_C(1) << 31}, "'n' must fit in i32, but is 2147483648"},
      {2, {PTO_F32, 6, {1}, {data + 8}}, "'y' must have a rank of 1 to 5, but has rank 6"},
      {2, {PTO_F32, 3, {1, 65536, 65536}, {data + 8}}, "whose stride on axis 0 is 4294967296"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    PtoArgument arguments[] = {good[0], good[1], good[2]};
    arguments[cases[i].position] = cases[i].argument;
    assert_false(call(arguments[0], arguments[1], arguments[2]));
    assert_contains(failure.message, cases[i].message);
  }
}

TEST(a_tensor_arrives_as_the_abi_describes_it) {
  assert_true(call(good[0], good[1], good[2]));
  assert_ptr_equal(seen.address, data);
  assert_int_equal(seen.size, 32);
  assert_int_equal(seen.extent, 8);
  assert_memory_equal(seen.strides, ((uint32_t[]){4, 1}), 8);
  assert_true(seen.contiguous);
}

TEST(empty_tensors_need_no_data_and_overlap_nothing) {
  assert_true(call((PtoArgument){PTO_F32, 2, {0, 4}, {NULL}}, good[1], good[2]));
  assert_int_equal(seen.size, 0);
  assert_true(call(good[0], good[1], (PtoArgument){PTO_F32, 2, {3, 0}, {data + 1}}));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_damaged_manifest_is_refused),
      cmocka_unit_test(a_damaged_library_is_refused),
      cmocka_unit_test(a_rebuilt_directory_gives_the_new_code),
      cmocka_unit_test(a_wrong_argument_is_named),
      cmocka_unit_test(a_tensor_arrives_as_the_abi_describes_it),
      cmocka_unit_test(empty_tensors_need_no_data_and_overlap_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
