// The .npy format: a magic string, a version, a Python dictionary as text, then the elements.
#include "ptoc/npy.h"
#include "ptoc/elements.h"
#include "task/file.h"
#include "task/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const char MAGIC[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
enum { ALIGNMENT = 64, MAX_HEADER = 4096, GAP = 1 << 30 };

// NumPy's letter for a kind of element. A float that it lacks is raw bytes to it.
static char letter_of(const PtoFormat *format) {
  if (format->id == PTO_BOOL) return 'b';
  if (format->kind >= PTO_KIND_SIGNED && format->bits >= 8)
    return format->kind == PTO_KIND_SIGNED ? 'i' : 'u';
  return format->bits > 8 && format->id != PTO_BF16 ? 'f' : 'V';
}

// The gap is address space alone. Where even that is limited, arrays do without.
static size_t gap_size(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY ? GAP : ALIGNMENT;
}

bool pto_array_allocate(PtoArray *array, PtoError *error) {
  if (shape_bytes(array->shape, array->rank, pto_dtype_size(array->dtype), &array->size)) {
    array->data =
        mmap(NULL, array->size + gap_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (array->data == MAP_FAILED) array->data = NULL;
    else if (mprotect(array->data, array->size, PROT_READ | PROT_WRITE) == 0) return true;
    pto_array_free(array);
  }
  return pto_fail(error, "no memory for shape %s", shape_text(array->shape, array->rank).text);
}

void pto_array_free(PtoArray *array) {
  if (array->data) munmap(array->data, array->size + gap_size());
  array->data = NULL;
}

static const char *skip_spaces(const char *text) { return text + strspn(text, " "); }

// The text after `'key':`, or "" if there is none.
static const char *value_of(const char *header, const char *quoted_key) {
  const char *at = strstr(header, quoted_key);
  if (!at) return "";
  at = skip_spaces(at + strlen(quoted_key));
  return *at == ':' ? skip_spaces(at + 1) : "";
}

// How a file's elements differ from ours.
typedef struct {
  bool fortran, big_endian;
} Layout;

static bool parse_dtype(const char *text, PtoDType *out_dtype, Layout *layout, PtoError *error) {
  char order, code[32];
  if (sscanf(text, "'%c%31[^']", &order, code) != 2)
    return pto_fail(error, "the elements are not plain numbers");
  layout->big_endian = order == '>';
  for (int i = 0; i < PTO_DTYPE_COUNT && strchr("<>|=", order); i++) { // the first that fits
    const PtoFormat *format = &pto_formats[ *out_dtype = (PtoDType)i];
    bool fits = *code == letter_of(format) || (*code == 'f' && i == PTO_F8E5M2);
    if (fits && code[1] == '0' + format->bytes && !code[2]) return true;
  }
  return pto_fail(error, "the element type is '%c%s', but must be an integer or float", order,
                  code);
}

static bool parse_shape(const char *text, PtoArray *array, PtoError *error) {
  if (*text != '(') return pto_fail(error, "the header has no shape");
  for (text = skip_spaces(text + 1); *text != ')'; array->rank++) {
    if (array->rank == PTO_NPY_MAX_RANK)
      return pto_fail(error, "the rank is above the limit of %d", PTO_NPY_MAX_RANK);
    char *end;
    errno = 0;
    array->shape[array->rank] = strtoll(text, &end, 10);
    if (end == text || errno != 0 || array->shape[array->rank] < 0)
      return pto_fail(error, "the header's shape is damaged");
    text = skip_spaces(end + (*end == ','));
  }
  return true;
}

static bool read_header(FILE *file, PtoArray *array, Layout *layout, PtoError *error) {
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
  layout->fortran = strncmp(order, "True", 4) == 0;
  if (!layout->fortran && strncmp(order, "False", 5) != 0)
    return pto_fail(error, "the header is damaged");
  return parse_dtype(value_of(header, "'descr'"), &array->dtype, layout, error) &&
         parse_shape(value_of(header, "'shape'"), array, error);
}

static bool to_row_major(PtoArray *array, PtoError *error) {
  PtoArray rows = *array;
  if (!pto_array_allocate(&rows, error)) return false;
  size_t element = pto_dtype_size(array->dtype);
  for (size_t from = 0; from < array->size / element; from++) {
    size_t to = 0, rest = from;
    for (int axis = 0; axis < array->rank; axis++) {
      size_t extent = (size_t)array->shape[axis];
      to = to * extent + rest % extent;
      rest /= extent;
    }
    memcpy((char *)rows.data + to * element, (char *)array->data + from * element, element);
  }
  pto_array_free(array);
  *array = rows;
  return true;
}

static void swap_bytes(const PtoArray *array) {
  size_t width = pto_dtype_size(array->dtype);
  for (char *element = array->data; element < (char *)array->data + array->size; element += width)
    for (char *low = element, *high = element + width - 1; low < high; low++, high--) {
      char held = *low;
      *low = *high, *high = held;
    }
}

static bool read_array(FILE *file, PtoArray *array, PtoError *error) {
  Layout layout = {0};
  if (!read_header(file, array, &layout, error) || !pto_array_allocate(array, error)) return false;
  size_t found = fread(array->data, 1, array->size, file);
  if (found != array->size)
    return pto_fail(error, "shape %s needs %zu bytes of data, but the file has %zu",
                    shape_text(array->shape, array->rank).text, array->size, found);
  if (layout.big_endian) swap_bytes(array);
  return !layout.fortran || to_row_major(array, error);
}

bool pto_npy_read(const char *path, PtoArray *out_array, PtoError *error) {
  *out_array = (PtoArray){0};
  FILE *file = fopen(path, "rbe");
  if (!file) return pto_fail(error, "%s: %s", path, strerror(errno));
  PtoError reason;
  bool read = read_array(file, out_array, &reason);
  (void)fclose(file);
  if (!read) pto_array_free(out_array);
  return read || pto_fail(error, "%s: %s", path, reason.message);
}

static bool write_array(FILE *file, const void *context) {
  const PtoArray *array = context;
  PtoError text = {""};
  error_append(&text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
               pto_dtype_size(array->dtype) == 1 ? '|' : '<', letter_of(&pto_formats[array->dtype]),
               pto_dtype_size(array->dtype));
  for (int axis = 0; axis < array->rank; axis++)
    error_append(&text, "%s%" PRId64, axis ? ", " : "", array->shape[axis]);
  error_append(&text, "%s), }", array->rank == 1 ? "," : "");
  int before = sizeof MAGIC + 4;
  int length = (before + (int)strlen(text.message) + ALIGNMENT) / ALIGNMENT * ALIGNMENT - before;
  return fprintf(file, "%.6s%c%c%c%c%-*s\n", MAGIC, 1, 0, length & 255, length >> 8, length - 1,
                 text.message) > 0 &&
         (array->size == 0 || fwrite(array->data, array->size, 1, file) == 1);
}

bool pto_npy_write(const char *path, const PtoArray *array, PtoError *error) {
  if (!pto_dtype_size(array->dtype))
    return pto_fail(error, "%s: .npy has no such element type", path);
  return file_replace(path, write_array, array, error);
}
