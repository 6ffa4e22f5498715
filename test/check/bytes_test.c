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
  static const PtoElement elements[] = {PTO_I4, PTO_I8, PTO_F32};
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
  size_t visited;
} Model;

static History *compare_and_change(void *context, History *history, Patch part) {
  Model *model = context;
  for (uintptr_t i = 0; i < part.rows * part.length; i++, model->visited++) {
    uint64_t *tick = &model->ticks[part.begin + i / part.length * part.stride + i % part.length];
    if (*tick != history->event.tick) fail();
    if (model->next) *tick = model->next->event.tick;
  }
  return model->next ? model->next : history;
}

// Mostly of the pitch that is in fashion, as the tiles of a matrix are.
static Patch random_patch(int64_t fashion) {
  int64_t stride = pick(0, 9) ? fashion : pick(2, 300), rows = pick(0, 3) ? pick(1, 40) : 1;
  int64_t length = rows > 1 ? pick(1, stride) : pick(1, pick(0, 99) ? 100 : BYTES - 8);
  int64_t begin = pick(8, BYTES - length - (rows - 1) * stride);
  return (Patch){(uintptr_t)begin, (uintptr_t)length, (uintptr_t)rows, (uintptr_t)stride};
}

static void a_shadow_remembers_every_byte(void **state) {
  (void)state;
  static Model model;
  for (uintptr_t base = 0; base <= 8; base += 8) {
    Past past = {0};
    Shadow shadow = {&past, .base = base};
    for (uint64_t tick = 1; tick <= 9000; tick++) {
      Patch patch = random_patch(64 + (int64_t)tick / 1000 * 24);
      model.next = tick % 3 ? shadow_new_history(&shadow, &(Event){.tick = tick}, NULL) : NULL;
      model.visited = 0;
      shadow_update(&shadow, patch, compare_and_change, &model);
      assert_int_equal(model.visited, patch.rows * patch.length);
      if (tick % 3000) continue;
      shadow_clear(&shadow);
      memset(model.ticks, 0, sizeof model.ticks);
    }
    past_destroy(&past);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(runs_and_range_are_those_of_the_elements),
                                     cmocka_unit_test(a_shadow_remembers_every_byte)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
