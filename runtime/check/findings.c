#include "check/findings.h"
#include "tile/record.h"

#include <stdio.h>
#include <string.h>

static bool is_same_text(const char *a, const char *b) {
  return a == b || (a && b && strcmp(a, b) == 0);
}

static bool is_same_party(const FaultKey *a, int i, const FaultKey *b, int j) {
  return a->sites[i].line == b->sites[j].line && is_same_text(a->names[i], b->names[j]) &&
         is_same_text(a->sites[i].file, b->sites[j].file);
}

static Finding *find(const FindingList *list, const FaultKey *key) {
  for (size_t i = 0; i < list->count; i++) {
    const FaultKey *other = &list->items[i]->key;
    if (key->kind == other->kind &&
        ((is_same_party(key, 0, other, 0) && is_same_party(key, 1, other, 1)) ||
         (key->is_mutual && is_same_party(key, 0, other, 1) && is_same_party(key, 1, other, 0))))
      return list->items[i];
  }
  return NULL;
}

static bool is_before(Place a, Place b) {
  return a.task != b.task     ? a.task < b.task
         : a.block != b.block ? a.block < b.block
                              : a.core < b.core;
}

static Finding *append(Findings *findings, FindingList *list, const Finding *finding) {
  Finding *copy = malloc(sizeof *copy);
  char *text = strdup(finding->text);
  if (copy && text && VECTOR_PUSH(list, copy)) {
    *copy = (Finding){finding->key, finding->place, text};
    return copy;
  }
  free(copy), free(text);
  findings->exhausted = true;
  return NULL;
}

bool findings_want(Findings *findings, const FaultKey *key, Place place) {
  pthread_mutex_lock(&findings->lock);
  const Finding *known = find(&findings->faults, key);
  bool wanted = !known || is_before(place, known->place);
  pthread_mutex_unlock(&findings->lock);
  return wanted;
}

// The earliest place is kept, so that the report depends little on timing.
void findings_add(Findings *findings, const Finding *fault) {
  pthread_mutex_lock(&findings->lock);
  Finding *known = find(&findings->faults, &fault->key);
  char *text = known && is_before(fault->place, known->place) ? strdup(fault->text) : NULL;
  if (text) free(known->text), known->text = text, known->place = fault->place;
  if (!known) append(findings, &findings->faults, fault);
  pthread_mutex_unlock(&findings->lock);
  if (!known && record_mode)
    record_fault(pto_core_current(), findings_site(findings, fault->key.sites[0]), fault->text);
}

const Finding *findings_origin(Findings *findings, const Finding *origin) {
  pthread_mutex_lock(&findings->lock);
  const Finding *known = find(&findings->origins, &origin->key);
  if (!known && origin->text) known = append(findings, &findings->origins, origin);
  pthread_mutex_unlock(&findings->lock);
  return known;
}

PtoSite findings_site(Findings *findings, PtoSite site) {
  if (site.line != LINE_OF_CODE) return site;
  pthread_mutex_lock(&findings->lock);
  size_t i = 0;
  while (i < findings->sites.count && findings->sites.items[i].code != site.file) i++;
  if (i == findings->sites.count &&
      VECTOR_PUSH(&findings->sites, (struct CodeSite){.code = site.file}))
    findings->sites.items[i].site = source_of(site.file);
  site = i < findings->sites.count ? findings->sites.items[i].site : (PtoSite){0};
  pthread_mutex_unlock(&findings->lock);
  return site.file ? site : (PtoSite){"?", 0};
}

// Stable, since the faults of one core are in the order in which it has met them.
static void sort_by_place(FindingList *list) {
  for (size_t i = 1; i < list->count; i++) {
    Finding *finding = list->items[i];
    size_t at = i;
    for (; at > 0 && is_before(finding->place, list->items[at - 1]->place); at--)
      list->items[at] = list->items[at - 1];
    list->items[at] = finding;
  }
}

static void write_faults(const FindingList *faults, const char *program, PtoError *error) {
  enum { ROOM_FOR_COUNT = 100 };
  PtoError last = *error;
  size_t shown = 0, room = sizeof last.message - ROOM_FOR_COUNT;
  room -= strnlen(last.message, room / 2);
  pto_fail(error, "%s%s", program, *program ? ": " : "");
  for (; shown < faults->count; shown++) {
    const char *text = faults->items[shown]->text;
    if (shown && strlen(error->message) + strlen(text) >= room) break;
    error_append(error, "%s%s", shown ? "\n" : "", text);
  }
  for (size_t i = shown; i < faults->count; i++)
    (void)fprintf(stderr, "error: %s: %s\n", program, faults->items[i]->text);
  if (shown < faults->count)
    error_append(error, "\nand %zu more faults, which are on standard error",
                 faults->count - shown);
  if (*last.message) error_append(error, "\n%s", last.message);
}

static void free_list(FindingList *list) {
  for (size_t i = 0; i < list->count; i++) free(list->items[i]->text), free(list->items[i]);
  free((void *)list->items);
  *list = (FindingList){0};
}

bool findings_conclude(Findings *findings, const char *program, PtoError *error) {
  bool sound = !findings->faults.count && !findings->exhausted;
  if (findings->exhausted && !*error->message) pto_fail(error, "no memory for the checker");
  sort_by_place(&findings->faults);
  if (findings->faults.count) write_faults(&findings->faults, program, error);
  free_list(&findings->faults);
  free_list(&findings->origins);
  while (findings->sites.count)
    free((char *)findings->sites.items[--findings->sites.count].site.file);
  free(findings->sites.items);
  findings->sites.items = NULL, findings->sites.capacity = 0;
  findings->exhausted = false;
  return sound;
}
