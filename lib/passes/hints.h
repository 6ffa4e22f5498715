// An op's `pto.hints`: the tuning options in force where it was written.
// They pass from tensor ops to grids, and from grids to calls. One of the wrong kind is absent.
//
//   label = "qk"                          set_semantic_label
//   split_k                               enable_split_k
//   cpu_vec_tile, cpu_cube_tile           the tile shapes for cpu
//   cube_l1_reuse = {KEY = n}             cube_l1_reuse_setting; n may be [n, "left"]
//   vec_nbuffer, cube_nbuffer = {KEY = n} the settings of those names; the key -1 is DEFAULT
//   fuse_loops = 0 or 1                   auto_mix_partition
//   scope = 3, scope_parallel, scope_cross  sg_set_scope
#ifndef PTO_PASSES_HINTS_H
#define PTO_PASSES_HINTS_H

#include "ir/build.h"

Attr hint(Op op, const char *name); // null when absent
int64_t hint_int(Op op, const char *name, int64_t fallback);
const char *hint_label(Op op, int index); // a fused grid has several; NULL past the last
void set_hint(Builder *b, Op op, const char *name, Attr value);
void merge_hints(Builder *b, Op from, Op into); // `into` keeps its own, and gains the other labels

// Settings that merge or part tasks are about those tasks, unless the program asks for both.
bool is_tuned_apart(Op op);

bool in_one_scope(Op a, Op b);
bool scopes_may_mix(Op a, Op b);

// Finds the entry of one setting, such as "vec_nbuffer", for each group of blocks, and remembers
// the keys that it has met. Start with (Setting){.name = name, .arena = arena}.
typedef struct {
  const char *name;
  Arena *arena;
  VEC(struct SettingKey {
    const char *key;
    Op op;
    bool matched;
  })
  keys;
  VEC(const char *) existing;
} Setting;

typedef struct {
  int64_t count;    // 0 when no key matches
  const char *side; // "left", "right" or NULL
  bool named;       // by a key other than DEFAULT
} Choice;

// The group of `op` is the `order`th of its kind in its root function.
const char *group_key(Arena *arena, Op op, int order);
Choice choose(Setting *setting, Op op, int order);
void warn_of_unmatched_keys(const Setting *setting);

#endif
