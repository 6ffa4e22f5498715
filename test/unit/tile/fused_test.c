// TFUSED: every set of vector kernels gives what the reference gives, and bad programs are faults.
#include "tile/core_impl.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// AVX-512's shapes, built for the baseline processor.
extern const PtoKernels pto_kernels_wide;

enum { ROWS = 19, PITCH = 331, ELEMENTS = ROWS * PITCH };

static PtoGlobal window(void *data, PtoElement element, int64_t rows, int64_t cols, int64_t pitch) {
  return (PtoGlobal){data, element, PTO_LAYOUT_ND, {1, 1, 1, rows, cols}, {0, 0, 0, pitch, 1}};
}

typedef struct {
  PtoElement element; // of %0 and of %5
  int64_t cols, pitch;
  bool stream;
} Setting;

// %0 and %1 are matrices, %2 a column, %3 the rows, %4 the columns, and %5 the result.
static const char *run(const PtoKernels *kernels, const char *program, Setting s,
                       uint32_t sources[2][ELEMENTS], uint32_t *result) {
  static PtoCore *core;
  if (!core) core = pto_core_create((size_t[PTO_SPACE_COUNT]){0});
  core->kernels = kernels;
  pto_core_stream(core, s.stream);
  pto_core_outgrow_cache(core, s.cols % 2);
  PtoGlobal globals[] = {window(sources[0], s.element, ROWS, s.cols, s.pitch),
                         window(sources[1], PTO_F32, ROWS, s.cols, s.pitch),
                         window(sources[1], PTO_F32, ROWS, 1, 1),
                         window(result, s.element, ROWS, s.cols, s.pitch)};
  PtoFusedOperand operands[] = {
      {PTO_IS_GLOBAL, {&globals[0]}},      {PTO_IS_GLOBAL, {&globals[1]}},
      {PTO_IS_GLOBAL, {&globals[2]}},      {PTO_IS_INTEGER, .integer = ROWS},
      {PTO_IS_INTEGER, .integer = s.cols}, {PTO_IS_GLOBAL, {&globals[3]}}};
  memset(result, 0x55, ELEMENTS * sizeof *result);
  pto_core_enter(core, 0, 1);
  pto_issue(
      &(PtoCall){PTO_OP_TFUSED, {"test", 1}, {program, operands}, .options = {COUNT(operands)}});
  return pto_core_leave(core);
}

// Small multiples of a half add up exactly in any order, and their bits are telling integers too.
static void fill(uint32_t sources[2][ELEMENTS], bool with_specials) {
  static const float specials[] = {NAN,         INFINITY, -INFINITY, -0.0F, 0,
                                   0x1p23F + 1, 1e-40F,   65520,     0.3F};
  uint32_t state = 1;
  for (int i = 0; i < 2 * ELEMENTS; i++) {
    uint32_t draw = (state = state * 1664525 + 1013904223) >> 16, *to = &sources[i % 2][i / 2];
    float value = with_specials && draw % 8 == 0 ? specials[draw / 8 % COUNT(specials)]
                                                 : (float)(draw / 8 % 13) / 2 - 3;
    memcpy(to, &value, sizeof value);
    if (with_specials && draw % 8 == 1) *to = draw / 8 % 48 - 8; // counts for shifts
  }
}

static bool agree(PtoElement element, uint64_t got, uint64_t wanted, uint64_t slack) {
  return got - wanted + slack <= 2 * slack ||
         (element != PTO_I32 && isnan(pto_element_decode(element, got)) &&
          isnan(pto_element_decode(element, wanted)));
}

static void compare(const PtoKernels *kernels, const char *program, PtoElement element,
                    bool specials, uint64_t slack) {
  static uint32_t sources[2][ELEMENTS], got[ELEMENTS], wanted[ELEMENTS];
  static const Setting settings[] = {{.cols = 0, 1},        {.cols = 1, 1},
                                     {.cols = 1, 3},        {.cols = 13, 13},
                                     {.cols = 111, 120},    {.cols = 301, PITCH, true},
                                     {.cols = 64, 64, true}};
  fill(sources, specials);
  for (size_t i = 0; i < COUNT(settings); i++) {
    Setting s = settings[i];
    s.element = element;
    assert_null(run(kernels, program, s, sources, got));
    assert_null(run(&pto_kernels_reference, program, s, sources, wanted));
    for (int at = 0; at < ELEMENTS * 32 / pto_bits(element); at++)
      if (!agree(element, pto_bits_load(element, got, at), pto_bits_load(element, wanted, at),
                 slack))
        fail_msg("'%s' differs at %d, with %d columns", program, at, (int)s.cols);
  }
}

static void steps_match_the_reference(void **state) {
  for (int code = 0; code < PTO_DO_END; code++) {
    PtoFusedRow row = pto_fused_rows[code];
    bool tests = row.kind == PTO_FUSED_REAL_TEST || row.kind == PTO_FUSED_INTEGER_TEST;
    if (!*row.name || row.kind == PTO_FUSED_ELSE || row.kind == PTO_FUSED_PUT ||
        pto_fused_folds(code))
      continue;
    for (int operand = 1; operand <= (code < PTO_DO_PUT ? 2 : 1); operand++) {
      char program[80];
      if (code < PTO_DO_PUT)
        snprintf(program, sizeof program, "over %%4; get %%0; %s %%%d; %sput %%5", row.name,
                 operand,
                 !tests         ? ""
                 : operand == 1 ? "else %1; "
                                : "else #7; ");
      else snprintf(program, sizeof program, "over %%4; get %%0; %s; put %%5", row.name);
      bool integers = row.kind == PTO_FUSED_INTEGER || row.kind == PTO_FUSED_TO_INTEGER;
      compare(*state, program, integers ? PTO_I32 : PTO_F32, true,
              code == PTO_DO_EXP || code == PTO_DO_LOG);
    }
  }
  for (const PtoLibraryFunction *f = pto_library; f->name; f++) {
    char program[80];
    snprintf(program, sizeof program, "over %%4; get %%0; %s%s; put %%5", f->name,
             f->of_two ? " %1" : "");
    compare(*state, program, PTO_F32, true, 5);
  }
}

static void loops_match_the_reference(void **state) {
  const char *folds = "over %4; get %0; mul %1; put t0; rowsum t1; rowmax t2; rowmin t3; "
                      "over #1; get t1; add t2; sub t3; put t4; "
                      "over %4; get t0; put r3; add t4; mul r3; add %1; put %5";
  compare(*state, folds, PTO_F32, false, 0);
  compare(*state, "over %4; get %0; rowmax t0; over %4; get t0; abs; put %5", PTO_F32, true, 0);
  compare(*state, "over %4; get #bf800000; rowprod t0; over %4; get t0; put %5", PTO_F32, true, 0);
  compare(*state, "over %4; get %0; add %1; put %5", PTO_F16, true, 0);
  compare(*state, "over %4; get %0; add %1; put %5", PTO_BF16, true, 0);
  compare(*state,
          "over %4; get %0; rowisum t0; rowimax t1; rowimin t2; over %4; get t0; xor t1; isub t2; "
          "put %5",
          PTO_I32, true, 0);
  static const PtoElement narrow[] = {PTO_I16, PTO_I8, PTO_U8};
  for (size_t i = 0; i < COUNT(narrow); i++)
    compare(*state, "over %4; get %0; shr #1; iadd %1; put %5", narrow[i], true, 0);
}

static void bad_programs_are_faults(void **state) {
  static const char *const cases[][2] = {
      {"", "cannot take the step ''"},
      {"get %0", "cannot take the step 'get %0'"},
      {"over %4; frob; put %5", "cannot take the step 'frob'"},
      {"over %4; get r32", "cannot take the step 'get r32'"},
      {"over %4; put #0", "cannot take the step 'put #0'"},
      {"over %4; get", "cannot take the step 'get'"},
      {"over %0", "%0 is no number of rows or columns"},
      {"over %4; get %6", "there is no operand %6"},
      {"over %4; put %3", "cannot write the scalar %3"},
      {"over %4; get t0", "t0 must be written once"},
      {"over %4; put %2", "needs 19x8 elements of %2, which has 19x1"},
      {"over #9; get %1", "needs 19x9 elements of %1, which has 19x8"},
      {"over %4; add %0", "f16 elements are not supported"},
  };
  static uint32_t sources[2][ELEMENTS], result[ELEMENTS];
  for (size_t i = 0; i < COUNT(cases); i++) {
    const char *fault = run(*state, cases[i][0], (Setting){PTO_F16, 8, 8, false}, sources, result);
    if (!fault || !strstr(fault, cases[i][1])) fail_msg("'%s' gave: %s", cases[i][0], fault);
  }
}

int main(void) {
  const PtoKernels *sets[] = {&pto_kernels_wide, pto_kernels_choose("portable"),
                              pto_kernels_choose("avx2"), pto_kernels_choose("avx512")};
  int failures = 0;
  for (const PtoKernels **set = sets; set < sets + COUNT(sets); set++) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(steps_match_the_reference, (void *)*set),
        cmocka_unit_test_prestate(loops_match_the_reference, (void *)*set),
        cmocka_unit_test_prestate(bad_programs_are_faults, (void *)*set),
    };
    if (*set) failures += cmocka_run_group_tests_name((*set)->name, tests, NULL, NULL);
  }
  return failures;
}
