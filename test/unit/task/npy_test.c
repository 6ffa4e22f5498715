// .npy files. The headers here are spelled as NumPy writes them.
#include "harness.h"
#include "ptoc/npy.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const int32_t six[] = {0, 1, 2, 3, 4, 5};

static bool read_with_header(const char *descr, const char *fortran, const char *shape,
                             PtoArray *out_array) {
  char dictionary[118], bytes[128 + sizeof six];
  (void)snprintf(dictionary, sizeof dictionary, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }",
                 descr, fortran, shape);
  (void)snprintf(bytes, sizeof bytes, "\x93NUMPY\1%c%c%c%-117s\n", 0, 118, 0, dictionary);
  memcpy(bytes + 128, six, sizeof six);
  write_file(scratch_path("in.npy"), bytes, sizeof bytes);
  return pto_npy_read(scratch_path("in.npy"), out_array, &failure);
}

TEST(what_is_read_is_written_back_byte_for_byte) {
  const struct {
    const char *descr, *shape;
    PtoDType dtype;
  } cases[] = {{"'<i4'", "(2, 3)", PTO_I32},
               {"'<f4'", "(6,)", PTO_F32},
               {"'<V2'", "(3, 2, 2)", PTO_BF16},
               {"'<f2'", "(12,)", PTO_F16},
               {"'|u1'", "(24,)", PTO_U8},
               {"'<f8'", "(3,)", PTO_F64},
               {"'<i8'", "(1, 1, 1, 1, 1, 1, 3)", PTO_I64}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    PtoArray array;
    assert_true(read_with_header(cases[i].descr, "False", cases[i].shape, &array));
    assert_int_equal(array.dtype, cases[i].dtype);
    assert_memory_equal(array.data, six, sizeof six);
    assert_true(pto_npy_write(scratch_path("out.npy"), &array, &failure));
    size_t in_size, out_size;
    char *in = read_file(scratch_path("in.npy"), &in_size),
         *out = read_file(scratch_path("out.npy"), &out_size);
    assert_int_equal(in_size, out_size);
    assert_memory_equal(in, out, in_size);
    free(in), free(out), pto_array_free(&array);
  }
}

TEST(fortran_order_becomes_row_major) {
  PtoArray array;
  assert_true(read_with_header("'<i4'", "True", "(2, 3)", &array));
  assert_memory_equal(array.data, ((int32_t[]){0, 2, 4, 1, 3, 5}), sizeof six);
  pto_array_free(&array);
}

TEST(single_elements_and_empty_arrays_survive) {
  const PtoArray cases[] = {{PTO_I32, .data = (void *)&six[5], .size = 4},
                            {PTO_F16, 2, {3, 0}, .size = 0}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    PtoArray back;
    assert_true(pto_npy_write(scratch_path("out.npy"), &cases[i], &failure));
    assert_true(pto_npy_read(scratch_path("out.npy"), &back, &failure));
    assert_memory_equal(&back, &cases[i], offsetof(PtoArray, data));
    if (back.size) assert_memory_equal(back.data, cases[i].data, back.size);
    pto_array_free(&back);
  }
}

TEST(what_cannot_be_read_is_refused) {
  const char *const cases[][4] = {
      {"'<c8'", "False", "(3,)", "the element type is '<c8', but must be an integer or float"},
      {"[('a', '<i4')]", "False", "(6,)", "not plain numbers"},
      {"'<i4'", "Maybe", "(6,)", "the header is damaged"},
      {"'<i4'", "False", "(7,)", "in.npy: shape [7] needs 28 bytes of data, but the file has 24"},
      {"'<i4'", "False", "(-1,)", "shape is damaged"},
      {"'<i4'", "False", "(2, 3", "shape is damaged"},
      {"'<i4'", "False", "(4611686018427387904, 4)", "no memory for shape"},
  };
  PtoArray array;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_false(read_with_header(cases[i][0], cases[i][1], cases[i][2], &array));
    assert_contains(failure.message, cases[i][3]);
  }
  write_file(scratch_path("in.npy"), "1, 2, 3, 4\n", 11);
  assert_false(pto_npy_read(scratch_path("in.npy"), &array, &failure));
  assert_contains(failure.message, "not a .npy file");
}

static const PtoArray tensor = {PTO_I32, 1, {6}, (void *)six, sizeof six};

TEST(a_failed_write_keeps_the_old_file) {
  write_file(scratch_path("out.npy"), "old", 3);
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  (void)signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){130, before.rlim_max});
  bool written = pto_npy_write(scratch_path("out.npy"), &tensor, &failure);
  setrlimit(RLIMIT_FSIZE, &before);
  assert_false(written);
  assert_contains(failure.message, "out.npy: File too large");
  size_t size;
  char *text = read_file(scratch_path("out.npy"), &size);
  assert_string_equal(text, "old");
  free(text);
}

TEST(a_write_follows_a_link_and_keeps_permissions) {
  write_file(scratch_path("target.npy"), "old", 3);
  assert_int_equal(chmod(scratch_path("target.npy"), 0600), 0);
  assert_int_equal(symlink("target.npy", scratch_path("link.npy")), 0);
  assert_true(pto_npy_write(scratch_path("link.npy"), &tensor, &failure));
  struct stat status;
  assert_int_equal(stat(scratch_path("target.npy"), &status), 0);
  assert_int_equal(status.st_size, 128 + sizeof six);
  assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_is_read_is_written_back_byte_for_byte),
      cmocka_unit_test(fortran_order_becomes_row_major),
      cmocka_unit_test(single_elements_and_empty_arrays_survive),
      cmocka_unit_test(what_cannot_be_read_is_refused),
      cmocka_unit_test(a_failed_write_keeps_the_old_file),
      cmocka_unit_test(a_write_follows_a_link_and_keeps_permissions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
