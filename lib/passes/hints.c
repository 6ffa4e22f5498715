#include "passes/hints.h"
#include "support/text.h"
#include <inttypes.h>
#include <string.h>

static Attr entry(Attr dictionary, const char *name) {
  return dictionary.ptr && mlirAttributeIsADictionary(dictionary)
             ? mlirDictionaryAttrGetElementByName(dictionary, string_ref(name))
             : (Attr){0};
}

static int entry_count(Attr dictionary) {
  return dictionary.ptr && mlirAttributeIsADictionary(dictionary)
             ? (int)mlirDictionaryAttrGetNumElements(dictionary)
             : 0;
}

// An array's element. Anything else is an array of itself.
static Attr item(Attr attr, int index) {
  if (!attr.ptr || !mlirAttributeIsAArray(attr)) return index ? (Attr){0} : attr;
  return index < mlirArrayAttrGetNumElements(attr) ? mlirArrayAttrGetElement(attr, index)
                                                   : (Attr){0};
}

static int64_t as_int(Attr attr, int64_t fallback) {
  return attr.ptr && mlirAttributeIsAInteger(attr) ? mlirIntegerAttrGetValueInt(attr) : fallback;
}

static const char *as_string(Attr attr) {
  return attr.ptr && mlirAttributeIsAString(attr) ? mlirStringAttrGetValue(attr).data : NULL;
}

Attr hint(Op op, const char *name) { return entry(op_attr(op, HINTS_ATTR), name); }
int64_t hint_int(Op op, const char *name, int64_t fallback) {
  return as_int(hint(op, name), fallback);
}
const char *hint_label(Op op, int index) { return as_string(item(hint(op, "label"), index)); }

void set_hint(Builder *b, Op op, const char *name, Attr value) {
  Attr old = op_attr(op, HINTS_ATTR);
  VEC(MlirNamedAttribute) entries = {0};
  MlirIdentifier key = mlirIdentifierGet(b->context, string_ref(name));
  for (int i = 0; i < entry_count(old); i++)
    if (!SAME(mlirDictionaryAttrGetElement(old, i).name, key))
      VEC_PUSH(b->arena, &entries, mlirDictionaryAttrGetElement(old, i));
  VEC_PUSH(b->arena, &entries, (MlirNamedAttribute){key, value});
  op_set_attr(op, HINTS_ATTR, mlirDictionaryAttrGet(b->context, (intptr_t)entries.len, entries.at));
}

void merge_hints(Builder *b, Op from, Op into) {
  VEC(Attr) labels = {0};
  for (int side = 0; side < 2; side++)
    for (int i = 0; hint_label(side ? from : into, i); i++) {
      Attr label = item(hint(side ? from : into, "label"), i);
      bool known = false;
      FOR_EACH(other, labels) known |= SAME(*other, label);
      if (!known) VEC_PUSH(b->arena, &labels, label);
    }
  Attr theirs = op_attr(from, HINTS_ATTR);
  for (int i = 0; i < entry_count(theirs); i++) {
    MlirNamedAttribute named = mlirDictionaryAttrGetElement(theirs, i);
    const char *name = mlirIdentifierStr(named.name).data;
    if (!hint(into, name).ptr) set_hint(b, into, name, named.attribute);
  }
  if (labels.len > 1)
    set_hint(b, into, "label", mlirArrayAttrGet(b->context, (intptr_t)labels.len, labels.at));
}

bool is_tuned_apart(Op op) {
  static const char *const settings[] = {"vec_nbuffer", "cube_nbuffer", "scope", "split_k"};
  bool tuned = false;
  for (size_t i = 0; i < COUNT(settings); i++) tuned |= hint(op, settings[i]).ptr != NULL;
  return !hint_int(op, "fuse_loops", !tuned);
}

bool in_one_scope(Op a, Op b) {
  return hint(a, "scope").ptr && SAME(hint(a, "scope"), hint(b, "scope"));
}

static bool is_closed(Op op) { return hint(op, "scope").ptr && !hint(op, "scope_cross").ptr; }

bool scopes_may_mix(Op a, Op b) { return in_one_scope(a, b) || (!is_closed(a) && !is_closed(b)); }

static struct SettingKey *remember(Setting *setting, const char *key, Op op) {
  FOR_EACH(known, setting->keys)
    if (strcmp(known->key, key) == 0) return known;
  VEC_PUSH(setting->arena, &setting->keys, (struct SettingKey){key, op, false});
  return &setting->keys.at[setting->keys.len - 1];
}

// Takes the setting's entry for `key`, unless an earlier key has given one.
static void offer(Setting *setting, Op op, const char *key, bool listed, Choice *choice) {
  bool known = !listed;
  FOR_EACH(other, setting->existing) known |= strcmp(*other, key) == 0;
  if (!known) VEC_PUSH(setting->arena, &setting->existing, key);
  remember(setting, key, op)->matched = true;
  Attr value = entry(hint(op, setting->name), key);
  if (choice->count || !value.ptr) return;
  *choice = (Choice){MAX(as_int(item(value, 0), 1), 1), as_string(item(value, 1)),
                     strcmp(key, "DEFAULT") != 0};
}

const char *group_key(Arena *arena, Op op, int order) {
  return arena_printf(arena, "func%" PRId64 "_%d", hint_int(op, "root", 0), order);
}

Choice choose(Setting *setting, Op op, int order) {
  Attr entries = hint(op, setting->name);
  for (int i = 0; i < entry_count(entries); i++)
    remember(setting, mlirIdentifierStr(mlirDictionaryAttrGetElement(entries, i).name).data, op);
  Choice choice = {0};
  Arena *arena = setting->arena;
  offer(setting, op, group_key(arena, op, order), true, &choice);
  for (int i = 0; hint_label(op, i); i++) offer(setting, op, hint_label(op, i), true, &choice);
  offer(setting, op, arena_printf(arena, "%d", order), false, &choice);
  offer(setting, op, "DEFAULT", false, &choice);
  return choice;
}

void warn_of_unmatched_keys(const Setting *setting) {
  Text existing = {.arena = setting->arena};
  FOR_EACH(key, setting->existing) text_printf(&existing, ", %s", *key);
  FOR_EACH(key, setting->keys)
    if (!key->matched)
      loc_warning(op_loc(key->op),
                  "the key '%s' of %s_setting matches nothing; there are DEFAULT%s", key->key,
                  setting->name, text_string(&existing));
}
