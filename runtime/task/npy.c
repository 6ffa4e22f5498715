// The .npy format: a magic string, a version, a Python dictionary as text, then the elements.
#include "ptoc/npy.h"
#include "task/file.h"
#include "task/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char MAGIC[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
enum { ALIGNMENT = 64, MAX_HEADER = 4096 };

// NumPy's codes, without the byte order, for the names in PTO_DTYPES.
static const struct {
  const char *dtype, *code;
} codes[] = {{"f32", "f4"}, {"f16", "f2"}, {"bf16", "V2"}, {"i8", "i1"},
             {"i16", "i2"}, {"i32", "i4"}, {"i64", "i8"},  {"u8", "u1"},
             {"u16", "u2"}, {"u32", "u4"}, {"u64", "u8"},  {"bool", "b1"}};

static const char *code_of(PtoDType dtype) {
  const char *name = pto_dtype_name(dtype);
  for (size_t i = 0; name && i < COUNT_OF(codes); i++)
    if (strcmp(codes[i].dtype, name) == 0) return codes[i].code;
  return NULL;
}

static const char *skip_spaces(const char *text) { return text + strspn(text, " "); }

// The text after `'key':`, or "" if there is none.
static const char *value_of(const char *header, const char *quoted_key) {
  const char *at = strstr(header, quoted_key);
  if (!at) return "";
  at = skip_spaces(at + strlen(quoted_key));
  return *at == ':' ? skip_spaces(at + 1) : "";
}

static bool parse_dtype(const char *text, PtoDType *out_dtype, PtoError *error) {
  char order, code[32];
  if (sscanf(text, "'%c%31[^']", &order, code) != 2)
    return pto_fail(error, "the elements are not plain numbers");
  for (int dtype = 0; dtype <= UINT8_MAX && strchr("<|=", order); dtype++) {
    const char *candidate = code_of((PtoDType)dtype);
    if (!candidate || strcmp(candidate, code) != 0) continue;
    *out_dtype = (PtoDType)dtype;
    return true;
  }
  pto_fail(error, "the element type is '%c%s', but must be one of", order, code);
  for (int dtype = 0; dtype <= UINT8_MAX; dtype++)
    if (code_of((PtoDType)dtype))
      error_append(error, " '<%s' (%s)", code_of((PtoDType)dtype), pto_dtype_name((PtoDType)dtype));
  return false;
}

static bool parse_shape(const char *text, PtoArgument *array, PtoError *error) {
  if (*text != '(') return pto_fail(error, "the header has no shape");
  for (text = skip_spaces(text + 1); *text != ')'; array->rank++) {
    if (array->rank == PTO_MAX_RANK)
      return pto_fail(error, "the rank is above the limit of %d", PTO_MAX_RANK);
    char *end;
    errno = 0;
    array->shape[array->rank] = strtoll(text, &end, 10);
    if (end == text || errno != 0 || array->shape[array->rank] < 0)
      return pto_fail(error, "the header's shape is damaged");
    text = skip_spaces(end + (*end == ','));
  }
  return true;
}

static bool read_header(FILE *file, PtoArgument *array, bool *out_fortran, PtoError *error) {
  unsigned char start[8];
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, MAGIC, sizeof MAGIC) != 0)
    return pto_fail(error, "%s", ferror(file) ? strerror(errno) : "not a .npy file");
  if (start[6] < 1 || start[6] > 3)
    return pto_fail(error, "the .npy version is %d, but must be 1 to 3", start[6]);
  uint32_t length = 0;
  char header[MAX_HEADER + 1] = "";
  if (fread(&length, start[6] == 1 ? 2 : 4, 1, file) != 1 || length > MAX_HEADER ||
      fread(header, 1, length, file) != length)
    return pto_fail(error, "the header is damaged");
  const char *order = value_of(header, "'fortran_order'");
  *out_fortran = strncmp(order, "True", 4) == 0;
  if (!*out_fortran && strncmp(order, "False", 5) != 0)
    return pto_fail(error, "the header is damaged");
  return parse_dtype(value_of(header, "'descr'"), &array->dtype, error) &&
         parse_shape(value_of(header, "'shape'"), array, error);
}

static void *allocate(size_t size) {
  return aligned_alloc(ALIGNMENT, (size / ALIGNMENT + 1) * ALIGNMENT);
}

static bool to_row_major(PtoArgument *array, size_t size, PtoError *error) {
  char *rows = allocate(size);
  if (!rows) return pto_fail(error, "no memory for %zu bytes", size);
  size_t element = pto_dtype_size(array->dtype);
  for (size_t from = 0; from < size / element; from++) {
    size_t to = 0, rest = from;
    for (int axis = 0; axis < array->rank; axis++) {
      size_t extent = (size_t)array->shape[axis];
      to = to * extent + rest % extent;
      rest /= extent;
    }
    memcpy(rows + to * element, (char *)array->data + from * element, element);
  }
  free(array->data);
  array->data = rows;
  return true;
}

static bool to_scalar(PtoArgument *array, PtoError *error) {
  void *data = array->data;
  switch (array->dtype) {
  case PTO_F32: array->real = *(float *)data; break;
  case PTO_I32: array->integer = *(int32_t *)data; break;
  case PTO_I64: array->integer = *(int64_t *)data; break;
  default:
    return pto_fail(error, "a scalar must be f32, i32 or i64, but is %s",
                    pto_dtype_name(array->dtype));
  }
  free(data);
  return true;
}

static bool read_array(FILE *file, PtoArgument *array, PtoError *error) {
  bool fortran = false;
  size_t size;
  if (!read_header(file, array, &fortran, error)) return false;
  ShapeText shape = shape_text(array->shape, array->rank);
  if (!shape_bytes(array->shape, array->rank, pto_dtype_size(array->dtype), &size) ||
      !(array->data = allocate(size)))
    return pto_fail(error, "no memory for shape %s", shape.text);
  size_t found = fread(array->data, 1, size, file);
  if (found != size)
    return pto_fail(error, "shape %s needs %zu bytes of data, but the file has %zu", shape.text,
                    size, found);
  if (array->rank == PTO_SCALAR_RANK) return to_scalar(array, error);
  return !fortran || to_row_major(array, size, error);
}

bool pto_npy_read(const char *path, PtoArgument *out_argument, PtoError *error) {
  FILE *file = fopen(path, "rbe");
  if (!file) return pto_fail(error, "%s: %s", path, strerror(errno));
  PtoArgument array = {0};
  PtoError reason;
  bool read = read_array(file, &array, &reason);
  (void)fclose(file);
  if (!read) {
    free(array.data);
    return pto_fail(error, "%s: %s", path, reason.message);
  }
  *out_argument = array;
  return true;
}

typedef struct {
  const PtoArgument *array;
  const void *data;
  size_t size;
} Contents;

static bool write_array(FILE *file, const void *context) {
  const Contents *contents = context;
  const PtoArgument *array = contents->array;
  PtoError text = {""};
  error_append(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
               pto_dtype_size(array->dtype) == 1 ? '|' : '<', code_of(array->dtype));
  for (int axis = 0; axis < array->rank; axis++)
    error_append(&text, "%s%" PRId64, axis ? ", " : "", array->shape[axis]);
  error_append(&text, "%s), }", array->rank == 1 ? "," : "");
  int before = sizeof MAGIC + 4;
  int length = (before + (int)strlen(text.message) + ALIGNMENT) / ALIGNMENT * ALIGNMENT - before;
  return fprintf(file, "%.6s%c%c%c%c%-*s\n", MAGIC, 1, 0, length & 255, length >> 8, length - 1,
                 text.message) > 0 &&
         (contents->size == 0 || fwrite(contents->data, contents->size, 1, file) == 1);
}

bool pto_npy_write(const char *path, const PtoArgument *argument, PtoError *error) {
  Contents contents = {argument, argument->data, 0};
  if (!code_of(argument->dtype)) return pto_fail(error, "%s: .npy has no such element type", path);
  if (argument->rank < 0 || argument->rank > PTO_MAX_RANK ||
      !shape_bytes(argument->shape, argument->rank, pto_dtype_size(argument->dtype),
                   &contents.size))
    return pto_fail(error, "%s: rank %d with shape %s is not a tensor", path, argument->rank,
                    shape_text(argument->shape, argument->rank).text);
  float real;
  if (argument->rank == PTO_SCALAR_RANK) {
    if (argument->dtype == PTO_F32) {
      real = (float)argument->real;
      contents.data = &real;
    } else if (argument->dtype == PTO_I32 || argument->dtype == PTO_I64) {
      contents.data = &argument->integer;
    } else {
      return pto_fail(error, "%s: a scalar must be f32, i32 or i64, but is %s", path,
                      pto_dtype_name(argument->dtype));
    }
  }
  return file_replace(path, write_array, &contents, error);
}
