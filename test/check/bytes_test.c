// The runs of random views, and a shadow under random updates, beside plain arrays.
#include "check/shadow.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { BYTES = 1 << 16 };

static int64_t pick(int64_t least, int64_t most) { return least + random() % (most - least + 1); }

static PtoAxis random_axis(void) {
  PtoAxis axis = {.depth = (int)pick(0, 3)};
  axis.origin = axis.depth ? pick(0, 9) : 0;
  for (int d = 0; d <= axis.depth; d++) {
    if (d < axis.depth) axis.size[d] = pick(2, 4);
    axis.stride[d] = pick(0, 2) ? pick(-2, 4) : pick(-60, 60);
  }
  return axis;
}

static void mark(void *unused, Range run) {
  (void)unused;
  memset((void *)run.begin, 1, run.end - run.begin); // NOLINT(performance-no-int-to-ptr)
}

static void runs_and_range_are_those_of_the_elements(void **state) {
  (void)state;
  static const PtoElement elements[] = {PTO_AS_I4, PTO_AS_I8, PTO_AS_F32};
  static char marked[BYTES], wanted[BYTES];
  for (int trial = 0; trial < 3000; trial++) {
    memset(marked, 0, BYTES), memset(wanted, 0, BYTES);
    PtoView view = {marked + BYTES / 2, elements[trial % 3], pick(1, 30),  pick(1, 30),
                    pick(-9, 9),        random_axis(),       random_axis()};
    for (int64_t i = 0; i < view.rows * view.cols; i++) {
      char *element = pto_view_address(&view, pto_view_offset(&view, i / view.cols, i % view.cols));
      memset(wanted + (element - marked), 1, (size_t)(pto_bits(view.element) + 7) / 8);
    }
    view_runs(&view, mark, NULL);
    assert_int_equal(memcmp(marked, wanted, BYTES), 0);
    Range range;
    assert_true(view_range(&view, &range));
    assert_int_equal(range.begin, (uintptr_t)memchr(marked, 1, BYTES));
    assert_int_equal(range.end, (uintptr_t)memrchr(marked, 1, BYTES) + 1);
  }
}

typedef struct {
  uint64_t ticks[BYTES]; // of each byte's last write
  History *next;         // NULL for an update that changes nothing
  uintptr_t reached;
} Model;

static History *compare_and_change(void *context, History *history, Range part) {
  Model *model = context;
  assert_int_equal(part.begin, model->reached);
  for (; model->reached < part.end; model->reached++) {
    if (model->ticks[model->reached] != history->write.tick) fail();
    if (model->next) model->ticks[model->reached] = model->next->write.tick;
  }
  return model->next ? model->next : history;
}

static void a_shadow_remembers_every_byte(void **state) {
  (void)state;
  static Model model;
  Shadow shadow = {0};
  for (uint64_t tick = 1; tick < 20000; tick++) {
    int64_t begin = pick(0, BYTES - 1), most = tick % 500 ? 100 : BYTES;
    int64_t end = pick(begin + 1, pto_min(begin + most, BYTES));
    model.next = tick % 3 ? shadow_new_history(&shadow) : NULL;
    if (model.next) model.next->write.tick = tick;
    model.reached = (uintptr_t)begin;
    shadow_update(&shadow, (Range){(uintptr_t)begin, (uintptr_t)end}, compare_and_change, &model);
    assert_int_equal(model.reached, end);
    if (tick % 7000) continue;
    shadow_clear(&shadow);
    memset(model.ticks, 0, sizeof model.ticks);
  }
  shadow_destroy(&shadow);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(runs_and_range_are_those_of_the_elements),
                                     cmocka_unit_test(a_shadow_remembers_every_byte)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
