// Intrinsics that sort records of eight bytes, largest first: a value, and from byte 4 its index.
#include "cce/intrinsic.h"

enum { RECORD = sizeof(uint64_t), GROUP = 32, LISTS = 4 };

// A NaN lies beyond the infinity of its sign. Both zeros are equal.
static int64_t rank_of(PtoElement element, const void *record) {
  int64_t bits = (int64_t)pto_bits_load(element, record, 0);
  int64_t sign = INT64_C(1) << (pto_bits(element) - 1);
  return bits & sign ? sign - bits : bits;
}

// Equal records keep their order.
static bool goes_before(PtoElement element, const void *a, const void *b) {
  return rank_of(element, a) > rank_of(element, b);
}

static PtoView groups(Cce *cce, int index, PtoElement element, int role) {
  return cce_access(cce, PTO_VEC, role,
                    pto_view_strided(cce_pointer(cce, index, PTO_VEC, CCE_BLOCK), element,
                                     cce_field(cce, 0, 8, "repeat count"), GROUP, GROUP, 1));
}

void pto_cce_sort(Cce *cce) {
  PtoView values = groups(cce, 1, cce->from, PTO_READ);
  PtoView indices = groups(cce, 2, PTO_U32, PTO_READ);
  PtoView dst = groups(cce, 0, PTO_U64, PTO_WRITE);
  if (!cce_begin(cce)) return;
  for (int64_t group = 0; group < dst.rows; group++) {
    uint64_t sorted[GROUP];
    for (int count = 0; count < GROUP; count++) {
      uint64_t record = pto_view_get(&values, group, count) | pto_view_get(&indices, group, count)
                                                                  << 32;
      int at = count;
      for (; at > 0 && goes_before(cce->from, &record, &sorted[at - 1]); at--)
        sorted[at] = sorted[at - 1];
      sorted[at] = record;
    }
    memcpy(dst.data + group * (int64_t)sizeof sorted, sorted, sizeof sorted);
  }
}

typedef struct {
  char *data;
  int64_t length, taken;
} List;

// Gives the number of records written. With `stops`, the first list to run out ends the merge.
static int64_t merge(PtoElement element, List lists[LISTS], int64_t offset, bool stops, char *dst) {
  for (List *list = lists; list < lists + LISTS; list++) list->taken = 0;
  for (int64_t count = 0;;) {
    List *best = NULL;
    const char *head = NULL;
    for (List *list = lists; list < lists + LISTS; list++) {
      if (list->taken == list->length) continue;
      const char *next = list->data + offset + list->taken * RECORD;
      if (!best || goes_before(element, next, head)) best = list, head = next;
    }
    if (!best) return count;
    memcpy(dst + count++ * RECORD, head, RECORD);
    if (++best->taken == best->length && stops) return count;
  }
}

// Each repeat merges the next stretch of all the lists' length together.
void pto_cce_merge(Cce *cce) {
  uint64_t lengths = (uint64_t)cce->call->fields[0], config = (uint64_t)cce->call->fields[1];
  int64_t repeats = config & 255, bytes = 0;
  bool stops = config >> 12 & 1;
  List lists[LISTS] = {0};
  for (int i = 0; i < LISTS; i++) {
    if (!(config >> (8 + i) & 1)) continue;
    lists[i] = (List){cce_pointer(cce, 1 + i, PTO_VEC, RECORD), lengths >> 16 * i & 0xffff, 0};
    bytes += lists[i].length * RECORD;
  }
  for (List *list = lists; list < lists + LISTS; list++)
    cce_runs(cce, PTO_VEC, PTO_READ, list->data, repeats, list->length * RECORD, bytes);
  char *dst = cce_pointer(cce, 0, PTO_VEC, CCE_BLOCK);
  cce_runs(cce, PTO_VEC, PTO_WRITE, dst, repeats, bytes, bytes);
  if (!cce_begin(cce)) return;
  char *merged = pto_core_scratch(cce->step.core, (size_t)bytes);
  for (int64_t at = 0; merged && at < repeats * bytes; at += bytes)
    memcpy(dst + at, merged, (size_t)merge(cce->from, lists, at, stops, merged) * RECORD);
  cce->registers->merged = 0;
  for (int i = 0; stops && i < LISTS; i++)
    cce->registers->merged |= (uint64_t)lists[i].taken << 16 * i;
}
