// The packer, on seeded random lifetimes.
#include "passes/isa/packing.h"
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ITEMS = 40, TIMES = 30, SIZES = 5, ALIGNMENT = 32, ROUNDS = 2000 };
static const int64_t sizes[SIZES] = {32, 96, 160, 1024, 1120};

static Items random_items(Item *at, unsigned *seed) {
  for (int i = 0; i < ITEMS; i++) {
    int first = rand_r(seed) % TIMES, length = rand_r(seed) % (rand_r(seed) % 4 ? 4 : TIMES);
    at[i] = (Item){.bytes = sizes[rand_r(seed) % SIZES],
                   .first = first,
                   .last = first + length,
                   .group = rand_r(seed) % 3};
  }
  return (Items){at, ITEMS};
}

// The sum, over the sizes, of the size times the most items of that size that are live at once.
static int64_t promised_bytes(Items items) {
  int64_t sum = 0;
  for (int s = 0; s < SIZES; s++) {
    int most = 0;
    for (int time = 0; time < TIMES; time++) {
      int live = 0;
      FOR_EACH(item, items)
        live += item->bytes == sizes[s] && item->first <= time && time <= item->last;
      most = MAX(most, live);
    }
    sum += most * sizes[s];
  }
  return sum;
}

static void assert_valid(Items items, int64_t capacity) {
  FOR_EACH(a, items) {
    assert_true(a->address >= 0 && a->address + a->bytes <= capacity);
    assert_int_equal(a->address % ALIGNMENT, 0);
    for (const Item *b = items.at; b < a; b++)
      assert_true(a->last < b->first || b->last < a->first || a->address + a->bytes <= b->address ||
                  b->address + b->bytes <= a->address);
  }
}

static void tight_packing_keeps_its_promise(void **state) {
  (void)state;
  for (unsigned round = 0, seed = 1; round < ROUNDS; round++) {
    Arena arena = {0};
    Items items = random_items((Item[ITEMS]){0}, &seed);
    int time;
    assert_false(pack_tightly(&arena, items, pack_peak(&arena, items, &time) - 1));
    assert_true(pack_tightly(&arena, items, promised_bytes(items)));
    assert_valid(items, promised_bytes(items));
    arena_free(&arena);
  }
}

static void spreading_keeps_clear_of_what_is_fixed(void **state) {
  (void)state;
  int spread = 0;
  for (unsigned round = 0, seed = 2; round < ROUNDS; round++) {
    Arena arena = {0};
    Items items = random_items((Item[ITEMS]){0}, &seed);
    items.at[0].fixed = true;
    items.at[0].address = 2048;
    int64_t capacity = promised_bytes(items) + (int64_t)(round % 200) * ALIGNMENT;
    if (pack_spread(&arena, items, capacity, ALIGNMENT)) {
      assert_valid(items, capacity);
      assert_int_equal(items.at[0].address, 2048);
      spread++;
    }
    arena_free(&arena);
  }
  assert_true(spread > ROUNDS * 9 / 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tight_packing_keeps_its_promise),
                                     cmocka_unit_test(spreading_keeps_clear_of_what_is_fixed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
