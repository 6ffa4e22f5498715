#include "task/index.h"

#include <stdlib.h>

enum { KEPT_NODES = 1 << 14 };

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

static Bounds bounds_of(const Region *region) {
  Bounds bounds = {.start = region->start, .end = region->start + region->span};
  if (region->rank == 0) return bounds;
  RegionAxis outer = region->axes[region->rank - 1];
  int64_t width = region->span - (outer.count - 1) * outer.stride;
  if (width >= outer.stride) return bounds;
  bounds.pitch = outer.stride;
  bounds.left = region->start % outer.stride;
  bounds.right = bounds.left + width;
  return bounds;
}

static void bounds_include(Bounds *bounds, const Bounds *other) {
  *bounds = (Bounds){least(bounds->start, other->start), most(bounds->end, other->end),
                     bounds->pitch == other->pitch ? bounds->pitch : 0,
                     least(bounds->left, other->left), most(bounds->right, other->right)};
}

static bool bounds_meet(const Bounds *a, const Bounds *b) {
  if (a->start >= b->end || b->start >= a->end) return false;
  if (a->pitch == 0 || a->pitch != b->pitch) return true;
  // Columns count from address 0, not from a row's start, so a range may run into the next row.
  return (a->left < b->right && b->left < a->right) || a->left + a->pitch < b->right ||
         b->left + a->pitch < a->right;
}

static Access *refresh(Access *node) {
  node->subtree = node->own;
  for (int side = 0; side < 2; side++)
    if (node->children[side]) bounds_include(&node->subtree, &node->children[side]->subtree);
  return node;
}

// The side of `node` on which `access` belongs.
static int side_for(const Access *node, const Access *access) {
  if (access->own.start != node->own.start) return access->own.start > node->own.start;
  return access->serial > node->serial;
}

static void split(Access *node, const Access *at, Access **out_before, Access **out_after) {
  if (!node) {
    *out_before = *out_after = NULL;
    return;
  }
  if (side_for(node, at)) {
    *out_before = node;
    split(node->children[1], at, &node->children[1], out_after);
  } else {
    *out_after = node;
    split(node->children[0], at, out_before, &node->children[0]);
  }
  refresh(node);
}

static Access *join(Access *before, Access *after) {
  if (!before || !after) return before ? before : after;
  if (before->priority > after->priority) {
    before->children[1] = join(before->children[1], after);
    return refresh(before);
  }
  after->children[0] = join(before, after->children[0]);
  return refresh(after);
}

static void insert(Access **link, Access *access) {
  for (; *link && (*link)->priority > access->priority;
       link = &(*link)->children[side_for(*link, access)])
    bounds_include(&(*link)->subtree, &access->own);
  split(*link, access, &access->children[0], &access->children[1]);
  *link = refresh(access);
}

static Access *erase(Access *node, const Access *access) {
  if (node == access) return join(node->children[0], node->children[1]);
  int side = side_for(node, access);
  node->children[side] = erase(node->children[side], access);
  return refresh(node);
}

static Access **tree_of(Index *index, bool writers) {
  return writers ? &index->writers : &index->readers;
}

static uint32_t scramble(uint64_t serial) {
  uint64_t bits = serial * UINT64_C(0x9e3779b97f4a7c15);
  return (uint32_t)((bits ^ bits >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

bool index_add(Index *index, const Region *region, uint64_t base, PtoTaskId task, bool writes) {
  if (region->span == 0) return true;
  Access *access = index->unused;
  if (access) index->unused = access->next;
  else access = malloc(sizeof *access);
  if (!access) return false;

  access->own = bounds_of(region);
  access->serial = index->serial++;
  access->priority = scramble(access->serial);
  access->in_tree = true;
  access->writes = writes;
  access->next = NULL;
  access->task = task;
  access->base = base;
  access->region = *region;
  *(index->oldest ? &index->newest->next : &index->oldest) = access;
  index->newest = access;
  insert(tree_of(index, writes), access);
  return true;
}

typedef struct {
  const Region *region;
  Bounds bounds;
  int64_t effort;
  bool supersede;
  AccessVisitor *visit;
  void *context;
} Search;

// True if the subtree lost a node.
static bool search_tree(Access **link, const Search *search) {
  Access *node = *link;
  if (!node || !bounds_meet(&node->subtree, &search->bounds)) return false;
  bool changed = search_tree(&node->children[0], search);
  changed |= search_tree(&node->children[1], search);
  if (bounds_meet(&node->own, &search->bounds) &&
      region_overlaps(&node->region, search->region, search->effort)) {
    if (search->visit) search->visit(search->context, node);
    if (search->supersede && region_covers(search->region, &node->region)) {
      node->in_tree = false;
      *link = join(node->children[0], node->children[1]);
      return true;
    }
  }
  if (changed) refresh(node);
  return changed;
}

void index_visit(Index *index, bool writers, const Region *region, bool supersede,
                 AccessVisitor *visit, void *context) {
  Access **tree = tree_of(index, writers);
  if (*tree)
    search_tree(tree,
                &(Search){region, bounds_of(region), index->effort, supersede, visit, context});
}

void index_forget_before(Index *index, PtoTaskId task) {
  while (index->oldest && index->oldest->task < task) {
    Access *access = index->oldest, **tree = tree_of(index, access->writes);
    if (access->in_tree) *tree = erase(*tree, access);
    index->oldest = access->next;
    access->next = index->unused;
    index->unused = access;
  }
}

void index_forget_region(Index *index, const Region *region) {
  index_visit(index, false, region, true, NULL, NULL);
  index_visit(index, true, region, true, NULL, NULL);
}

void index_clear(Index *index) {
  if (index->oldest) {
    index->newest->next = index->unused;
    index->unused = index->oldest;
  }
  Access *unused = index->unused;
  while (index->serial > KEPT_NODES && unused) {
    Access *next = unused->next;
    free(unused);
    unused = next;
  }
  *index = (Index){.unused = unused};
}
