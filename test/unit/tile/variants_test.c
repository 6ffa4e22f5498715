// Every set of vector kernels gives what the reference gives, and writes nothing else.
#include "tile/core_impl.h"
#include "tile/view.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// AVX-512's shapes, built for the baseline processor.
extern const PtoKernels pto_kernels_wide;

// An operand is three letters: its layout, and its valid rows and columns (m, n, k or 1).
// Layouts: r and c by rows or columns; N, Z and z are NZ, ZN and ZZ; P is panels; global g and G
// are by rows or columns.
typedef struct {
  PtoOpcode opcode;
  const char *operands;
  PtoElement to, from; // of the first operand, and of the others
  int option;
} Case;

#define SAME(op, operands, type) {PTO_OP_##op, operands, PTO_##type, PTO_##type, 0}
#define MIXED(op, operands, to, from) {PTO_OP_##op, operands, PTO_##to, PTO_##from, 0}
#define FLOATS(op, operands)                                                                       \
  SAME(op, operands, F32), SAME(op, operands, F16), SAME(op, operands, BF16)
#define ALL(op, operands) FLOATS(op, operands), SAME(op, operands, I32)
#define WIDENING(op, operands)                                                                     \
  SAME(op, operands, F32), MIXED(op, operands, F32, F16), MIXED(op, operands, F32, BF16)
#define PRODUCT(operands, to, from, stored) {PTO_OP_TGEMM, operands, PTO_##to, PTO_##from, stored}
#define PRODUCTS(operands, stored)                                                                 \
  PRODUCT(operands, F32, F32, stored), PRODUCT(operands, F32, F16, stored),                        \
      PRODUCT(operands, F32, BF16, stored), PRODUCT(operands, I32, I8, stored)
#define COMPARISON(how)                                                                            \
  {PTO_OP_TCMP, "rmn rmn rmn", PTO_U8, PTO_F32, how},                                              \
      {PTO_OP_TCMP, "rmn rmn rmn", PTO_U8, PTO_I32, how}, {                                        \
    PTO_OP_TCMPS, "rmn rmn", PTO_U8, PTO_F32, how                                                  \
  }
#define FAMILY(F)                                                                                  \
  ALL(T##F, "rmn rmn rmn"), ALL(T##F##S, "rmn rmn"), ALL(TROWEXPAND##F, "rmn rmn rm1"),            \
      SAME(TROWEXPAND##F, "rmn cm1 rmn", F32), ALL(TCOLEXPAND##F, "rmn rmn r1n")

static const Case cases[] = {
    FAMILY(ADD),
    FAMILY(SUB),
    FAMILY(MUL),
    FAMILY(DIV),
    FAMILY(MAX),
    FAMILY(MIN),
    {PTO_OP_TDIVS, "rmn rmn", PTO_F32, PTO_F32, true},
    SAME(TADD, "cmn cmn rmn", F32),
    ALL(TNEG, "rmn rmn"),
    ALL(TABS, "rmn rmn"),
    FLOATS(TEXP, "rmn rmn"),
    FLOATS(TSQRT, "rmn rmn"),
    FLOATS(TRSQRT, "rmn rmn"),
    ALL(TRELU, "rmn rmn"),
    FLOATS(TRECIP, "rmn rmn"),
    FLOATS(TPRELU, "rmn rmn rmn"),
    SAME(TAND, "rmn rmn rmn", I32),
    SAME(TOR, "rmn rmn rmn", I16),
    SAME(TNOT, "rmn rmn", I32),
    SAME(TSHL, "rmn rmn rmn", I32),
    SAME(TSHR, "rmn rmn rmn", I16),
    SAME(TROWPROD, "rm1 rmn", I32),
    {PTO_OP_TCVT, "rmn rmn", PTO_F32, PTO_F32, PTO_ROUND_FLOOR},
    {PTO_OP_TCVT, "rmn rmn", PTO_F32, PTO_F32, PTO_ROUND_EVEN},
    SAME(TROWEXPANDEXPDIF, "rmn rmn cm1", F32),
    COMPARISON(PTO_EQUAL),
    COMPARISON(PTO_UNEQUAL),
    COMPARISON(PTO_LESS),
    COMPARISON(PTO_AT_MOST),
    COMPARISON(PTO_GREATER),
    COMPARISON(PTO_AT_LEAST),
    ALL(TSEL, "rmn rmn rmn rmn"),
    SAME(TSELS, "rmn rmn rmn", F32),
    MIXED(TROWARGMAX, "cm1 rmn", U32, F32),
    SAME(TEXPANDS, "rmn", I8),
    ALL(TEXPANDS, "rmn"),
    ALL(TROWEXPAND, "rmn cm1"),
    ALL(TCOLEXPAND, "rmn r1n"),
    ALL(TROWSUM, "rm1 rmn"),
    ALL(TROWMAX, "cm1 rmn"),
    ALL(TROWMIN, "rm1 rmn"),
    ALL(TCOLSUM, "r1n rmn"),
    ALL(TCOLMAX, "r1n rmn"),
    ALL(TCOLMIN, "r1n rmn"),
    ALL(TTRANS, "rnm rmn"),
    SAME(TTRANS, "rnm rmn", I8),
    ALL(TMOV, "zmn Nmn"),
    SAME(TMOV, "Zmn Nmn", I8),
    ALL(TSTORE, "gmn Pmn"),
    ALL(TMOV, "Zmn Nmn"),
    ALL(TLOAD, "rmn gmn"),
    ALL(TLOAD, "Nmn gmn"),
    ALL(TLOAD, "Zmn Gmn"),
    ALL(TLOAD, "Pmn Gmn"),
    ALL(TSTORE, "gmn rmn"),
    ALL(TSTORE, "Gmn cmn"),
    WIDENING(TMATMUL, "Pmn zmk Zkn"),
    WIDENING(TMATMUL_ACC, "Pmn Nmk Zkn"),
    SAME(TMATMUL, "rmn rmk Pkn", F32),
    SAME(TMATMUL_ACC, "rmn rmk Pkn", F32),
    MIXED(TMATMUL_ACC, "Pmn zmk Zkn", I32, I8),
    MIXED(TMATMUL, "Pmn rmk rkn", I32, U8),
    PRODUCTS("gmn gmk gkn", true),
    PRODUCTS("gmn Gmk Gkn", true),
    PRODUCTS("rmn gmk Gkn", false),
};

// m, n and k, and how much longer than its valid region a tile or tensor is.
static const int shapes[][4] = {{0, 5, 3, 0},    {5, 0, 3, 0},   {1, 1, 1, 0},   {16, 64, 32, 0},
                                {7, 13, 5, 0},   {33, 1, 2, 1},  {1, 150, 9, 3}, {20, 83, 37, 16},
                                {3, 53, 102, 1}, {14, 9, 530, 2}};

enum { SLOT = 64 << 10, SLOTS = 4, CAPACITY = SLOT * SLOTS };

typedef struct {
  PtoCore *core;
  char *global;
  char *result; // the slot of the first operand
} Machine;

static Machine machine_create(const PtoKernels *kernels) {
  size_t capacity[PTO_SPACE_COUNT];
  for (int space = 0; space < PTO_SPACE_COUNT; space++) capacity[space] = CAPACITY;
  Machine machine = {pto_core_create(capacity), aligned_alloc(64, CAPACITY), NULL};
  machine.core->kernels = kernels;
  return machine;
}

static void machine_destroy(Machine machine) {
  pto_core_destroy(machine.core);
  free(machine.global);
}

// Small multiples of a quarter, whose sums are exact in any order, and now and then a special
// value.
static const char *numbers(PtoElement element) {
  static _Alignas(8) char made[PTO_DTYPE_COUNT][CAPACITY];
  static bool ready[PTO_DTYPE_COUNT];
  if (ready[element]) return made[element];
  static const double special[] = {NAN, INFINITY, -INFINITY};
  ready[element] = true;
  unsigned seed = 1;
  for (int i = 0; i < CAPACITY * 8 / pto_bits(element); i++) {
    int random = rand_r(&seed);
    double value = random % 700 ? (random % 65 - 32) / 4.0 : special[i % 3];
    pto_bits_store(element, made[element], i, pto_element_encode(element, value));
  }
  return made[element];
}

static int extent(char letter, const int shape[4]) {
  return letter == '1' ? 1 : shape[letter == 'm' ? 0 : letter == 'n' ? 1 : 2];
}

static PtoTileType tile_type(char layout, PtoElement element, int rows, int cols) {
  PtoTileType type = {.element = element, .box_rows = 1, .box_cols = 1};
  type.col_major = strchr("cNP", layout);
  if (strchr("NZzP", layout)) {
    int line = layout == 'P' ? 16 : 256 / pto_bits(element);
    type.box = layout == 'Z' ? PTO_BOX_COL_MAJOR : PTO_BOX_ROW_MAJOR;
    type.box_rows = layout == 'Z' ? line : 16;
    type.box_cols = layout == 'Z' ? 16 : line;
  }
  type.rows = (int32_t)pto_round_up(pto_max(rows, 1), type.box_rows);
  type.cols = (int32_t)pto_round_up(pto_max(cols, 1), type.box_cols);
  return type;
}

static void run(Machine *machine, const Case *test, const int shape[4]) {
  PtoCall call = {test->opcode, {__FILE__, __LINE__}, .options = {test->option}};
  call.scalar = (PtoScalar){.integer = 3};
  PtoTileType types[SLOTS];
  PtoTile tiles[SLOTS];
  PtoGlobal globals[SLOTS];
  bool matmul = test->opcode == PTO_OP_TMATMUL || test->opcode == PTO_OP_TMATMUL_ACC;
  for (size_t i = 0; 4 * i < strlen(test->operands); i++) {
    const char *form = test->operands + 4 * i;
    PtoElement element = i ? test->from : test->to;
    int rows = extent(form[1], shape), cols = extent(form[2], shape), extra = shape[3];
    char *data = machine->global + i * SLOT;
    if (*form == 'g' || *form == 'G') {
      bool by_rows = *form == 'g';
      globals[i] = (PtoGlobal){data,
                               element,
                               by_rows ? PTO_LAYOUT_ND : PTO_LAYOUT_DN,
                               {1, 1, 1, rows, cols},
                               {0, 0, 0, by_rows ? cols + extra : 1, by_rows ? 1 : rows + extra}};
      call.operands[i] = &globals[i];
    } else {
      types[i] = tile_type(*form, element, rows + extra, cols + extra);
      types[i].space = matmul ? (PtoSpace[]){PTO_ACC, PTO_LEFT, PTO_RIGHT}[i] : PTO_VEC;
      data = machine->core->spaces[types[i].space].data + i * SLOT;
      tiles[i] =
          (PtoTile){.type = &types[i], .address = data, .valid_rows = rows, .valid_cols = cols};
      call.operands[i] = &tiles[i];
    }
    memcpy(data, numbers(element) + i * SLOT, SLOT);
    if (i == 0) machine->result = data;
  }
  if (test->opcode == PTO_OP_TMATMUL_ACC) call.operands[3] = call.operands[0];
  pto_core_enter(machine->core, 0, 1);
  pto_core_stream(machine->core, shape[3] % 2);
  pto_issue(&call);
  const char *fault = pto_core_leave(machine->core);
  if (fault) fail_msg("%s", fault);
}

// Equal as numbers, to within `slack` units in the last place.
static bool agree(PtoElement element, uint64_t a, uint64_t b, uint64_t slack) {
  if (a - b + slack <= 2 * slack) return true;
  double x = pto_element_decode(element, a), y = pto_element_decode(element, b);
  return !pto_is_integer(element) && (x == y || (isnan(x) && isnan(y)));
}

static void instructions_match_the_reference(void **state) {
  Machine actual = machine_create(*state), wanted = machine_create(&pto_kernels_reference);
  for (const Case *test = cases; test < cases + COUNT(cases); test++) {
    for (size_t s = 0; s < COUNT(shapes); s++) {
      run(&actual, test, shapes[s]);
      run(&wanted, test, shapes[s]);
      if (!shapes[s][0] || !shapes[s][1])
        assert_memory_equal(actual.result, numbers(test->to), SLOT);
      if (memcmp(actual.result, wanted.result, SLOT) == 0) continue;
      for (int i = 0; i < SLOT * 8 / pto_bits(test->to); i++) {
        uint64_t a = pto_bits_load(test->to, actual.result, i);
        uint64_t b = pto_bits_load(test->to, wanted.result, i);
        if (!agree(test->to, a, b,
                   test->opcode == PTO_OP_TEXP || test->opcode == PTO_OP_TROWEXPANDEXPDIF))
          fail_msg("case %td (%s, %s), shape %zu, element %d: %g, not %g", test - cases,
                   test->operands, pto_element_name(test->to), s, i,
                   pto_element_decode(test->to, a), pto_element_decode(test->to, b));
      }
    }
  }
  machine_destroy(actual);
  machine_destroy(wanted);
}

enum { SAMPLES = 1 << 16 };

// Every 16-bit pattern, or patterns spread over the whole range and rich in ties.
static void fill_patterns(PtoElement element, void *data) {
  static const uint64_t low[] = {0, 0x8000, 0x1000, 0x7fff, 0x8001, 0x3000, 0xffff, 0x0fff, 0x1001};
  int bits = pto_bits(element);
  for (uint64_t i = 0; i < SAMPLES; i++)
    pto_bits_store(element, data, (int64_t)i,
                   bits > 16 ? i << (bits - 16) | low[i % COUNT(low)] : i);
}

static void conversions_match_the_reference(void **state) {
  static const PtoElement pairs[][2] = {
      {PTO_F32, PTO_F16},    {PTO_F32, PTO_BF16}, {PTO_F32, PTO_I32},  {PTO_F32, PTO_I8},
      {PTO_F16, PTO_I8},     {PTO_I64, PTO_I32},  {PTO_F16, PTO_I32},  {PTO_I32, PTO_I8},
      {PTO_F16, PTO_U8},     {PTO_F32, PTO_I16},  {PTO_F32, PTO_U8},   {PTO_F32, PTO_F8E4M3},
      {PTO_F32, PTO_F8E5M2}, {PTO_I64, PTO_U32},  {PTO_F32, PTO_I64},  {PTO_I32, PTO_I16},
      {PTO_I32, PTO_U8},     {PTO_I32, PTO_U16},  {PTO_BF16, PTO_I32}, {PTO_F16, PTO_I16},
  };
  static uint64_t in[SAMPLES], actual[SAMPLES], wanted[SAMPLES];
  const PtoKernels *kernels = *state;
  for (size_t p = 0; p < 2 * COUNT(pairs); p++) {
    PtoElement to = pairs[p / 2][p % 2], from = pairs[p / 2][!(p % 2)];
    fill_patterns(from, in);
    PtoRows src = {.data = (char *)in, .element = from};
    PtoRows a = {.data = (char *)actual, .element = to},
            b = {.data = (char *)wanted, .element = to};
    for (int mode = 0; mode < 2 * (PTO_ROUND_ODD + 1); mode++) {
      PtoCast cast = {(PtoRound)(mode / 2), mode % 2};
      kernels->convert(&a, &src, 1, SAMPLES - 1, cast);
      pto_kernels_reference.convert(&b, &src, 1, SAMPLES - 1, cast);
      for (int i = 0; i < SAMPLES - 1; i++)
        if (!agree(to, pto_bits_load(to, actual, i), pto_bits_load(to, wanted, i), 0))
          fail_msg("%s %a to %s, mode %d: %a", pto_element_name(from),
                   pto_element_decode(from, pto_bits_load(from, in, i)), pto_element_name(to), mode,
                   pto_element_decode(to, pto_bits_load(to, actual, i)));
    }
  }
}

static void exp_is_within_one_unit(void **state) {
  static float in[SAMPLES], out[SAMPLES];
  const PtoKernels *kernels = *state;
  PtoRows src = {.data = (char *)in, .element = PTO_F32};
  PtoRows dst = {.data = (char *)out, .element = PTO_F32};
  fill_patterns(PTO_F32, in);
  for (int pass = 0; pass < 2; pass++) {
    kernels->map(PTO_FN_EXP, &dst, &src, &src, 1, SAMPLES);
    for (int i = 0; i < SAMPLES; i++) {
      uint64_t wanted = pto_element_encode(PTO_F32, exp((double)in[i]));
      if (!agree(PTO_F32, pto_bits_load(PTO_F32, out, i), wanted, 1))
        fail_msg("exp(%a) gave %a", in[i], out[i]);
      in[i] = -106 + 196.0F * (float)i / SAMPLES;
    }
  }
}

static void log_is_within_one_unit(void **state) {
  static float in[SAMPLES], out[SAMPLES];
  const PtoKernels *kernels = *state;
  PtoRows src = {.data = (char *)in, .element = PTO_F32};
  fill_patterns(PTO_F32, in);
  kernels->map(PTO_FN_LOG, &(PtoRows){.data = (char *)out, .element = PTO_F32}, &src, &src, 1,
               SAMPLES);
  for (int i = 0; i < SAMPLES; i++)
    if (!agree(PTO_F32, pto_bits_load(PTO_F32, out, i),
               pto_element_encode(PTO_F32, log((double)in[i])), 1))
      fail_msg("log(%a) gave %a", in[i], out[i]);
}

// The keys have many ties, both zeros and NaNs. The sizes reach counting, selection and radix sort.
static void sorts_match_the_reference(void **state) {
  enum { MOST = 3001 };
  static const int sizes[][2] = {{1, 1},   {31, 31},   {65, 3},     {190, 190},
                                 {999, 1}, {MOST, 70}, {MOST, MOST}};
  static int32_t actual[MOST], wanted[MOST], spare[5 * MOST];
  const PtoKernels *kernels = *state;
  for (size_t i = 0; i < 4 * COUNT(sizes); i++) {
    PtoSort sort = {actual, numbers(PTO_F32), sizes[i / 4][0], sizes[i / 4][1], i & 1, i & 2,
                    spare};
    kernels->sort(&sort);
    sort.positions = wanted;
    pto_kernels_reference.sort(&sort);
    assert_memory_equal(actual, wanted, (size_t)sort.wanted * sizeof *actual);
  }
}

int main(void) {
  const PtoKernels *sets[] = {&pto_kernels_wide, pto_kernels_choose("portable"),
                              pto_kernels_choose("avx2"), pto_kernels_choose("avx512")};
  int failures = 0;
  for (size_t i = 0; i < COUNT(sets); i++) {
    if (!sets[i]) continue;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(instructions_match_the_reference, (void *)sets[i]),
        cmocka_unit_test_prestate(conversions_match_the_reference, (void *)sets[i]),
        cmocka_unit_test_prestate(exp_is_within_one_unit, (void *)sets[i]),
        cmocka_unit_test_prestate(log_is_within_one_unit, (void *)sets[i]),
        cmocka_unit_test_prestate(sorts_match_the_reference, (void *)sets[i]),
    };
    print_message("%s kernels\n", sets[i]->name);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
  }
  return failures;
}
