// The ops that only tiles have, and the ISA's instructions as far as front ends use them.
// A tile's array is its valid region, and the rest of the tile lies around that.
#include "interpret/machine.h"
#include "pto/attrs.h"
#include "tile/instruction.h"
#include <math.h>
#include <string.h>

static Array whole_input(Machine *m, Op op, int i) {
  return whole_of(array_of(m, op, i), op_operand(op, i));
}
static Type result_elem(Op op) { return bounds_of(op_result(op, 0)).elem; }
static double *at(const Array *array, int64_t row, int64_t col) {
  return element(array, (Position){{row, col}, false});
}

// With its stated extents.
static Array make_tile(Machine *m, Op op) {
  Value tile = op_result(op, 0);
  Valid valid = tile_valid(tile);
  int64_t size[2];
  for (int d = ROWS; d <= COLS; d++)
    size[d] = valid.at[d].ptr ? cell(m, valid.at[d])->integer : tile_of(tile).dims[d];
  return make_array(m, tile, 2, size);
}

// The whole result, starting as a copy of the first operand.
static Array make_copy(Machine *m, Op op) {
  Array whole = whole_of(make_tile(m, op), op_result(op, 0));
  copy_array(whole_input(m, op, 0), whole);
  return whole;
}

static void step_copy(Machine *m, Op op) { make_copy(m, op); }
static void step_empty(Machine *m, Op op) { make_tile(m, op); }

static void step_position(Machine *m, Op op) {
  cell(m, op_result(op, 0))->integer = is_tile_lane(op) ? m->core % m->lanes
                                       : is_tile_block_count(op)
                                           ? m->blocks
                                           : m->first_block + m->core / m->lanes;
}

// What lies from the corner on that operands `first` and `first + 1` give. Empty after a failure.
static Array from_corner(Machine *m, Op op, Array whole, int first) {
  int64_t corner[] = {index_of(m, op, first), index_of(m, op, first + 1)};
  if (corner[ROWS] >= 0 && corner[COLS] >= 0) return array_part(whole, corner, whole.size);
  fail(m, op, "an offset is negative");
  return (Array){.rank = 2};
}

static void step_extract(Machine *m, Op op) {
  copy_array(from_corner(m, op, whole_input(m, op, 0), TILE_EXTRACT_ROW),
             whole_of(make_tile(m, op), op_result(op, 0)));
}

static void step_insert(Machine *m, Op op) {
  copy_array(array_of(m, op, TILE_INSERT_PART),
             from_corner(m, op, make_copy(m, op), TILE_INSERT_ROW));
}

static void step_fillpad(Machine *m, Op op) {
  static const double paddings[] = {[FILL_ZERO] = 0, [FILL_MAX] = INFINITY, [FILL_MIN] = -INFINITY};
  Array out = whole_of(make_tile(m, op), op_result(op, 0));
  FOR_POSITIONS(p, out)
    *element(&out, p) = convert(result_elem(op), paddings[tile_fillpad_pad(op)], 0,
                                !type_is_float(result_elem(op)));
  copy_array(array_of(m, op, 0), out);
}

// The bytes of a whole tile.
static char *bytes_of(Machine *m, Op op, int i) {
  Array in = whole_input(m, op, i);
  Type elem = tile_of(op_operand(op, i)).elem;
  char *bytes = scratch_bytes(m, (size_t)(array_count(in) * number_bytes(elem)));
  for (int64_t n = 0; n < array_count(in); n++) write_number(elem, bytes, n, in.data[n]);
  return bytes;
}

static void step_reshape(Machine *m, Op op) {
  const char *bytes = bytes_of(m, op, 0);
  Array out = whole_of(make_tile(m, op), op_result(op, 0));
  for (int64_t n = 0; n < array_count(out); n++)
    out.data[n] = read_number(result_elem(op), bytes, n);
}

// ---- Windows and single elements ----

static void step_window(Machine *m, Op op) {
  Array buffer = array_of(m, op, TILE_WINDOW_BUFFER),
        window = {.rank = tile_window_sizes(op).count};
  int64_t first = index_of(m, op, TILE_WINDOW_OFFSET), last = first;
  bool inside = index_of(m, op, TILE_WINDOW_INSIDE);
  for (int d = 0; d < window.rank; d++) {
    window.size[d] = MAX(index_of(m, op, tile_window_sizes(op).first + d), 0);
    window.stride[d] = index_of(m, op, tile_window_strides(op).first + d);
    last += (window.size[d] - 1) * window.stride[d];
    inside &= window.stride[d] >= 0;
  }
  inside &= !array_count(window) || (first >= 0 && last < array_count(buffer));
  if (inside && array_count(window)) window.data = buffer.data + first;
  *cell(m, op_result(op, 0)) = (Cell){.integer = inside, .array = window};
}

static Array window_of(Machine *m, Op op, Value window) {
  if (cell(m, window)->integer) return cell(m, window)->array;
  fail(m, op, "this reaches outside its tensor");
  return (Array){.rank = 2};
}

// Where a window's element lies in a tile: the leading axes are the rows.
static double *in_tile(Machine *m, Op op, const Array *tile, const Array *window, Position p,
                       bool transposed) {
  static double nowhere;
  int64_t place[] = {0, p.at[window->rank - 1]};
  for (int d = 0; d + 1 < window->rank; d++) place[ROWS] = place[ROWS] * window->size[d] + p.at[d];
  if (place[transposed] < tile->size[ROWS] && place[!transposed] < tile->size[COLS])
    return at(tile, place[transposed], place[!transposed]);
  fail(m, op, "a window is larger than its tile");
  return &nowhere;
}

void step_window_access(Machine *m, const Access *access) {
  Op op = access->op;
  Array window = window_of(m, op, op_result(access->window, 0));
  Array tile =
      whole_of(access->writes ? cell(m, access->tile)->array : make_tile(m, op), access->tile);
  FOR_POSITIONS(p, window) {
    double *far = element(&window, p),
           *near = in_tile(m, op, &tile, &window, p, access->axes[ROWS]);
    Type elem = value_shape(access->buffer).elem;
    if (!access->writes) *near = *far;
    else *far = rounded(elem, rounded(elem, *near) + (is_tile_atomic_add(op) ? *far : -0.0));
  }
}

static void step_load_into(Machine *m, Op op) {
  Array window = window_of(m, op, tile_load_into_window(op));
  Array part = from_corner(m, op, make_copy(m, op), TILE_LOAD_INTO_ROW);
  FOR_POSITIONS(p, window) *in_tile(m, op, &part, &window, p, false) = *element(&window, p);
}

static void step_element(Machine *m, Op op) {
  Value holder = op_operand(op, 0);
  Array place = is_window(holder)
                    ? window_of(m, op, holder)
                    : from_corner(m, op, is_tile_set(op) ? make_copy(m, op) : whole_input(m, op, 0),
                                  TILE_GET_ROW);
  if (!place.data || !array_count(place)) return fail(m, op, "an index is out of range");
  if (is_tile_read(op) || is_tile_get(op)) return set_scalar(m, op_result(op, 0), *place.data);
  Type elem = is_window(holder) ? value_shape(buffer_behind(holder)).elem : result_elem(op);
  *place.data = rounded(elem, scalar_of(m, op, op_operand_count(op) - 1));
}

// ---- Instructions ----

// An input's element, whether it is a tile or a scalar.
static double input_at(Machine *m, Op op, int i, Position p, Type elem) {
  if (!is_tile(op_operand(op, i))) return rounded(elem, scalar_of(m, op, i));
  Array in = whole_input(m, op, i);
  return p.at[ROWS] < in.size[ROWS] && p.at[COLS] < in.size[COLS] ? *element(&in, p) : 0;
}

static double formula(const char *name, Type elem, const double *x) {
  if (strcmp(name, "trecip") == 0) return 1 / x[0];
  if (strcmp(name, "trsqrt") == 0) return 1 / sqrt(x[0]);
  if (strcmp(name, "tlog") == 0) return log(x[0]);
  if (strcmp(name, "tnot") == 0) return -1 - x[0];
  if (strstr(name, "relu")) return x[0] > 0 || isnan(x[0]) ? x[0] : x[0] * x[1] + 0.0;
  if (strncmp(name, "tadd", 4) == 0) return rounded(elem, x[0] + x[1]) + x[2];
  if (strncmp(name, "tsub", 4) == 0) return rounded(elem, x[0] - x[1]) + x[2];
  return binary_named(strcmp(name, "tdiv") == 0 ? "div" : "remainder", elem)(x[0], x[1]);
}

static void step_formula(Machine *m, Op op) {
  Array out = make_tile(m, op);
  Type elem = result_elem(op);
  FOR_POSITIONS(p, out) {
    double x[3] = {0};
    for (int i = 0; i < instruction_inputs(op).count; i++) x[i] = input_at(m, op, i, p, elem);
    *element(&out, p) = rounded(elem, formula(op_mnemonic(op), elem, x));
  }
}

static void step_partial(Machine *m, Op op) {
  const char *stem = op_mnemonic(op) + strlen("tpart");
  Binary *join = binary_named(strcmp(stem, "max") == 0   ? "maximum"
                              : strcmp(stem, "min") == 0 ? "minimum"
                                                         : stem,
                              result_elem(op));
  Array a = array_of(m, op, 0), b = array_of(m, op, 1), out = make_tile(m, op);
  Array both = array_part(a, (int64_t[]){0, 0}, b.size);
  copy_array(a, out), copy_array(b, out);
  both = array_part(both, (int64_t[]){0, 0}, out.size);
  FOR_POSITIONS(p, both)
    *element(&out, p) = rounded(result_elem(op), join(*element(&a, p), *element(&b, p)));
}

static void step_compare(Machine *m, Op op) {
  Array in = array_of(m, op, 0), mask = whole_of(make_tile(m, op), op_result(op, 0));
  int mode = MAX(enum_read(op_attr(op, "cmpMode"), ENUM_CMP), 0);
  in = array_part(in, (int64_t[]){0, 0}, (int64_t[]){mask.size[ROWS], 8 * mask.size[COLS]});
  FOR_POSITIONS(p, in)
    *at(&mask, p.at[ROWS], p.at[COLS] / 8) +=
        satisfies((Predicate)mode, *element(&in, p),
                  input_at(m, op, 1, p, tile_of(op_operand(op, 0)).elem))
        << p.at[COLS] % 8;
}

static void step_select(Machine *m, Op op) {
  Array out = make_tile(m, op);
  Type elem = tile_of(op_operand(op, 0)).elem;
  int bits = 8 * number_bytes(elem);
  FOR_POSITIONS(p, out) {
    int64_t word =
        (int64_t)input_at(m, op, 0, (Position){{p.at[ROWS], p.at[COLS] / bits}, false}, elem);
    *element(&out, p) = input_at(m, op, word >> p.at[COLS] % bits & 1 ? 1 : 2, p, result_elem(op));
  }
}

// A column's sum, or the position of a line's first extreme.
static void step_fold(Machine *m, Op op) {
  Array in = array_of(m, op, 0), out = make_tile(m, op);
  int axis = strstr(op_mnemonic(op), "row") ? COLS : ROWS;
  bool sums = strstr(op_mnemonic(op), "sum"), largest = strstr(op_mnemonic(op), "max");
  out.size[!axis] = MIN(out.size[!axis], in.size[!axis]), out.size[axis] = MIN(out.size[axis], 1);
  FOR_POSITIONS(p, out) {
    const double *line = element(&in, p);
    double total = 0;
    int64_t best = 0, step = in.stride[axis];
    for (int64_t i = 0; i < in.size[axis]; total += line[i++ * step])
      if (largest ? line[i * step] > line[best * step] : line[i * step] < line[best * step])
        best = i;
    *element(&out, p) = sums ? rounded(result_elem(op), total) : (double)best;
  }
}

static void step_pattern(Machine *m, Op op) {
  Array out = make_tile(m, op);
  int64_t given = index_of(m, op, 0);
  bool other_way = op_int_attr(op, "descending", 0) || op_int_attr(op, "upperOrLower", 0);
  FOR_POSITIONS(p, out) {
    int64_t above = p.at[COLS] - p.at[ROWS] - given;
    *element(&out, p) =
        op_is(op, "pto_tile.tci")
            ? rounded(result_elem(op), (double)(given + (other_way ? -p.at[COLS] : p.at[COLS])))
        : other_way ? above >= 0
                    : above <= 0;
  }
}

// tgather and tscatter pair each element of a `listed` tile with a place in the other.
static void step_indexed(Machine *m, Op op) {
  static const int patterns[][2] = {{2, 0}, {2, 1}, {4, 0}, {4, 1},
                                    {4, 2}, {4, 3}, {1, 0}}; // pitch, first
  bool gathers = op_is(op, "pto_tile.tgather");
  int pattern = enum_read(op_attr(op, "maskPattern"), ENUM_MASK);
  Array out = make_tile(m, op), listed = gathers ? out : array_of(m, op, 0);
  Array other = gathers ? whole_input(m, op, 0) : whole_of(out, op_result(op, 0));
  Type from = tile_of(op_operand(op, 0)).elem;
  FOR_POSITIONS(p, listed) {
    int64_t place = pattern < 0 ? (int64_t)input_at(m, op, 1, p, from)
                                : p.at[COLS] * patterns[pattern][0] + patterns[pattern][1];
    if (pattern >= 0 || op_has_attr(op, "by_rows")) place += p.at[ROWS] * other.size[COLS];
    if (place < 0 || place >= array_count(other)) return fail(m, op, "an index is out of range");
    char bytes[sizeof(int64_t)];
    write_number(from, bytes, 0, gathers ? other.data[place] : *element(&listed, p));
    *(gathers ? element(&listed, p) : &other.data[place]) = read_number(result_elem(op), bytes, 0);
  }
}

static void step_gather_blocks(Machine *m, Op op) {
  const char *bytes = bytes_of(m, op, 0);
  int64_t size = array_count(whole_input(m, op, 0)) * number_bytes(tile_of(op_operand(op, 0)).elem);
  Array out = make_tile(m, op);
  int per_block = 32 / number_bytes(result_elem(op));
  FOR_POSITIONS(p, out) {
    int64_t offset = (int64_t)input_at(
        m, op, 1, (Position){{p.at[ROWS], p.at[COLS] / per_block}, false}, result_elem(op));
    if (offset < 0 || offset + 32 > size) return fail(m, op, "an offset is out of range");
    *element(&out, p) = read_number(result_elem(op), bytes + offset, p.at[COLS] % per_block);
  }
}

// mgather and mscatter, by rows or by elements.
static void step_indexed_memory(Machine *m, Op op) {
  enum { UNDEFINED, CLAMP, WRAP, ZERO };
  bool gathers = op_result_count(op),
       by_rows = enum_read(op_attr(op, "coalesce"), ENUM_COALESCE) < 1;
  int beyond = MAX(enum_read(op_attr(op, "gatherOob"), ENUM_GATHER_OOB), UNDEFINED);
  Array memory = window_of(m, op, op_operand(op, gathers ? 0 : 2));
  Array tile = gathers ? make_tile(m, op) : array_of(m, op, 0);
  int64_t width = memory.size[memory.rank - 1],
          count = array_count(memory) / (by_rows ? MAX(width, 1) : 1);
  FOR_POSITIONS(p, tile) {
    int64_t place =
        (int64_t)input_at(m, op, 1, by_rows ? (Position){{0, p.at[ROWS]}, false} : p, (Type){0});
    if (beyond) place = (uint32_t)place;
    if (count && place >= count && beyond != ZERO && beyond)
      place = beyond == CLAMP ? count - 1 : place % count;
    if (place >= count && beyond == ZERO) continue;
    if (!memory.data || place < 0 || place >= count || (by_rows && p.at[COLS] >= width))
      return fail(m, op, "an index is out of range");
    double *far = by_rows ? &memory.data[place * memory.stride[memory.rank - 2] + p.at[COLS]]
                          : &memory.data[place];
    if (gathers) *element(&tile, p) = *far;
    else *far = *element(&tile, p);
  }
}

// ---- Sorting. A record is 8 bytes: a key, and an index in the last 4. ----

typedef struct {
  double key;
  char bytes[8];
} Record;

// Downwards, and stably; into `count` records of a row.
static void put_sorted(Record *records, int64_t count, Type elem, double *row) {
  for (int64_t i = 1; i < count; i++)
    for (int64_t j = i; j && records[j].key > records[j - 1].key; j--)
      SWAP(records[j], records[j - 1]);
  int parts = 8 / number_bytes(elem);
  for (int64_t i = 0; i < count * parts; i++)
    row[i] = read_number(elem, records[i / parts].bytes, i % parts);
}

static void step_sort_runs(Machine *m, Op op) {
  Array keys = array_of(m, op, 0), out = whole_of(make_tile(m, op), op_result(op, 0));
  Type elem = result_elem(op);
  int parts = 8 / number_bytes(elem);
  keys = array_part(keys, (int64_t[]){0, 0}, (int64_t[]){out.size[ROWS], out.size[COLS] / parts});
  for (int64_t row = 0; row < keys.size[ROWS]; row++)
    for (int64_t first = 0; first < keys.size[COLS]; first += SORT_NARROWEST) {
      Record run[SORT_NARROWEST] = {0};
      int64_t count = MIN(SORT_NARROWEST, keys.size[COLS] - first);
      for (int64_t i = 0; i < count; i++) {
        Position p = {{tile_of(op_operand(op, 1)).dims[ROWS] > 1 ? row : 0, first + i}, false};
        write_number(elem, run[i].bytes, 0, run[i].key = *at(&keys, row, first + i));
        write_number(tile_of(op_operand(op, 1)).elem, run[i].bytes, 1, input_at(m, op, 1, p, elem));
      }
      put_sorted(run, count, elem, at(&out, row, first * parts));
    }
}

// Merging sorted lists gives what sorting them stably does.
static void step_merge(Machine *m, Op op) {
  Array out = make_tile(m, op);
  Type elem = result_elem(op);
  int parts = 8 / number_bytes(elem);
  bool in_runs = !is_tile(op_operand(op, 1));
  if (op_int_attr(op, "exhausted", 0))
    return fail(m, op, "the interpreter does not know `exhausted`");
  Record *records = (Record *)scratch_bytes(m, (size_t)out.size[COLS] * sizeof(Record));
  for (int64_t row = 0; row < out.size[ROWS]; row++) {
    int64_t count = 0;
    for (int i = 0; i < (in_runs ? 1 : instruction_inputs(op).count); i++) {
      Array in = array_of(m, op, i);
      for (int64_t col = 0; row < in.size[ROWS] && col + parts <= in.size[COLS] &&
                            (count + 1) * parts <= out.size[COLS];
           col += parts, count++) {
        records[count].key = *at(&in, row, col);
        for (int part = 0; part < parts; part++)
          write_number(elem, records[count].bytes, part, *at(&in, row, col + part));
      }
    }
    int64_t run = in_runs ? MAX(4 * index_of(m, op, 1) / parts, 1) : count;
    for (int64_t first = 0; first < count; first += run)
      put_sorted(records + first, MIN(run, count - first), elem, at(&out, row, first * parts));
  }
}

// clang-format off
const StepRow tile_steps[] = {
    {"block_index", step_position}, {"block_count", step_position}, {"lane", step_position},
    {"set_valid", step_copy},       {"place", step_copy},           {"move", step_copy},
    {"empty", step_empty},          {"extract", step_extract},      {"insert", step_insert},
    {"fillpad", step_fillpad},      {"reshape", step_reshape},      {"window", step_window},
    {"load_into", step_load_into},  {"read", step_element},         {"write", step_element},
    {"get", step_element},          {"set", step_element},
    {"trecip", step_formula},       {"trsqrt", step_formula},       {"tlog", step_formula},
    {"tdiv", step_formula},         {"trem", step_formula},         {"trems", step_formula},
    {"trelu", step_formula},        {"tlrelu", step_formula},       {"tprelu", step_formula},
    {"taddc", step_formula},        {"tsubc", step_formula},        {"tnot", step_formula},
    {"taddsc", step_formula},       {"tsubsc", step_formula},
    {"tpartadd", step_partial},     {"tpartmul", step_partial},     {"tpartmax", step_partial},
    {"tpartmin", step_partial},     {"tcmp", step_compare},         {"tcmps", step_compare},
    {"tsel", step_select},          {"tsels", step_select},         {"tcolsum", step_fold},
    {"trowargmax", step_fold},      {"trowargmin", step_fold},      {"tcolargmax", step_fold},
    {"tcolargmin", step_fold},      {"tci", step_pattern},          {"ttri", step_pattern},
    {"tgather", step_indexed},      {"tscatter", step_indexed},     {"tgatherb", step_gather_blocks},
    {"mgather", step_indexed_memory}, {"mscatter", step_indexed_memory},
    {"tsort32", step_sort_runs},    {"tmrgsort", step_merge},
    {0},
};
// clang-format on
