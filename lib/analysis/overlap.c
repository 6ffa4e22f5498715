#include "analysis/overlap.h"
#include "pto/variables.h"

// The space of a tile, pointer or view and, for a tile, its size; -1 for any other type.
static int memory_space(Value value, int64_t *out_bytes) {
  Type type = value_type(value);
  TileBuf tile;
  int count = 1;
  *out_bytes = UNBOUNDED;
  if (tile_buf_read(type, &tile) || multi_tile_buf_read(type, &tile, &count)) {
    *out_bytes = count > 1 ? slot_bytes(tile) * count : tile_buf_bytes(tile);
    return (int)physical_space(value, tile.space);
  }
  if (local_ptr_read(type, NULL, &tile.space)) return (int)tile.space;
  bool global = ptr_read(type, NULL) || tensor_view_read(type, NULL) ||
                partition_view_read(type, NULL) || type_is_buffer(type);
  return global ? SPACE_GLOBAL : -1;
}

static Storage *new_storage(Places *places, int space, Value value) {
  Storage *storage = ARENA_NEW(places->linears.arena, Storage, 1);
  *storage = (Storage){(int)places->storages.len, space, value, false};
  VEC_PUSH(places->linears.arena, &places->storages, storage);
  return storage;
}

static Storage *shared_storage(Places *places, Storage **by_space, int space) {
  if (!by_space[space]) by_space[space] = new_storage(places, space, (Value){0});
  return by_space[space];
}

static const Place *keep(Places *places, Place place) {
  Range start = linear_range(&place.offset);
  int64_t last = place.bytes == UNBOUNDED ? UNBOUNDED : bound_add(start.max, place.bytes - 1);
  place.hull = (Range){start.min, last};
  Place *kept = ARENA_NEW(places->linears.arena, Place, 1);
  *kept = place;
  return kept;
}

static Place all_of(Storage *storage) {
  return (Place){.storage = storage, .offset.unknown = true, .bytes = UNBOUNDED};
}

const Place *place_anywhere(Places *places, int space) {
  Storage *storage = shared_storage(places, places->anywhere, space);
  storage->anywhere = true;
  return keep(places, all_of(storage));
}

const Place *place_borrowed(Places *places, int space) {
  return keep(places, all_of(shared_storage(places, places->borrowed, space)));
}

const Place *place_widened(Places *places, const Place *place) {
  Range hull = place->hull;
  if (place->storage->space == SPACE_GLOBAL || hull.min < 0 || hull.max == UNBOUNDED)
    return keep(places, all_of(place->storage));
  return keep(places, (Place){.storage = place->storage,
                              .offset.constant = hull.min,
                              .bytes = hull.max - hull.min + 1});
}

const Place *place_of(const Places *places, Value value) {
  return map_get(&places->places, value.ptr);
}

Choice *place_choice(const Place *place) {
  Choice *choice = place->choice;
  while (choice && choice->leader != choice) choice = choice->leader = choice->leader->leader;
  return choice;
}

static const Place *new_choice(Places *places, Op op) {
  Choice *choice = ARENA_NEW(places->linears.arena, Choice, 1);
  *choice = (Choice){.leader = choice, .id = (int)places->choices.len, .depth = region_depth(op)};
  VEC_PUSH(places->linears.arena, &places->choices, choice);
  return keep(places, (Place){.choice = choice});
}

// `to` may be `from`.
static void flows(Places *places, Value from, Value to) {
  const Place *source = place_of(places, from), *sink = place_of(places, to);
  if (!source || !sink) return;
  Choice *into = place_choice(sink), *other = place_choice(source);
  if (!other) {
    VEC_PUSH(places->linears.arena, &into->options, source);
  } else if (other != into) {
    if (into->options.len < other->options.len) SWAP(into, other);
    FOR_EACH(option, other->options) VEC_PUSH(places->linears.arena, &into->options, *option);
    into->depth = MIN(into->depth, other->depth);
    other->leader = into;
    other->options.len = 0;
  }
}

static bool is_choice(Op op) {
  return is_scf_if(op) || is_scf_for(op) || is_scf_while(op) || is_scf_index_switch(op) ||
         is_scf_execute_region(op) || is_arith_select(op);
}

// Passes op's operands, from the one at `first`, to the arguments of `block` or else to the
// results of `owner`. Both lists end together.
static void pass_on(Places *places, Op op, int first, Block block, Op owner) {
  int count = op_operand_count(op);
  int shift = (block.ptr ? block_arg_count(block) : op_result_count(owner)) - count;
  for (int i = first; i < count; i++)
    flows(places, op_operand(op, i),
          block.ptr ? block_arg(block, i + shift) : op_result(owner, i + shift));
}

static void connect(Places *places, Op op) {
  const Block results = {0};
  Op parent = op_parent(op);
  if (is_arith_select(op)) {
    flows(places, arith_select_true_value(op), op_result(op, 0));
    flows(places, arith_select_false_value(op), op_result(op, 0));
  } else if (is_scf_for(op)) {
    pass_on(places, op, 3, op_body(op, 0), op);
    pass_on(places, op, 3, results, op);
  } else if (is_scf_while(op)) {
    pass_on(places, op, 0, op_body(op, 0), op);
  } else if (is_scf_condition(op)) {
    pass_on(places, op, 1, op_body(parent, 1), parent);
    pass_on(places, op, 1, results, parent);
  } else if (is_scf_yield(op) && is_choice(parent)) {
    bool is_while = is_scf_while(parent);
    if (is_while || is_scf_for(parent)) pass_on(places, op, 0, op_body(parent, 0), parent);
    if (!is_while) pass_on(places, op, 0, results, parent);
  }
}

static Place part_of_tile(Places *places, Place place, TileView view) {
  Linear offset = {.constant = view.offset, .unknown = view.offset == DYNAMIC};
  if (view.slot.ptr)
    offset = linear_add((Linear){0}, linear_of(&places->linears, view.slot), view.bytes);
  if (view.row.ptr)
    offset = linear_add((Linear){0}, linear_of(&places->linears, view.row), view.row_bytes);
  Range range = linear_range(&offset);
  place.is_view = true;
  place.is_loose |= range.min == -UNBOUNDED || range.max == UNBOUNDED;
  if (place.is_loose) return place;
  place.offset = linear_add(place.offset, offset, 1);
  place.bytes = view.bytes;
  return place;
}

static int64_t at_most(Places *places, Value size) {
  Linear x = linear_of(&places->linears, size);
  return MAX(linear_range(&x).max, 0);
}

// Whether constants leave it possible that different indices are different elements.
static bool may_be_boxed(const Window *window) {
  for (int i = 0; i < window->rank; i++) {
    const struct WindowAxis *inner = &window->axes[i];
    if (!linear_is_constant(&inner->stride) || inner->limit == 1) continue;
    int64_t step = inner->stride.constant, start = linear_range(&inner->offset).max;
    if (step <= 0) return false;
    int64_t end = start == UNBOUNDED ? 0 : bound_add(inner->size, start);
    int64_t reach = MAX(end == UNBOUNDED ? 0 : end, inner->limit == UNBOUNDED ? 0 : inner->limit);
    for (int j = 0; j < window->rank; j++) {
      const struct WindowAxis *outer = &window->axes[j];
      if (j == i || !linear_is_constant(&outer->stride) || outer->limit == 1) continue;
      if (outer->stride.constant >= step && outer->stride.constant / step < MAX(reach, 2))
        return false;
    }
  }
  return true;
}

// The stretch of bytes from a window's first element to its last.
static Place span_of(Place place, const Window *window) {
  place.window = window;
  place.offset = window->base;
  Linear bytes = {.constant = window->elem_bytes};
  for (const struct WindowAxis *axis = window->axes; axis < window->axes + window->rank; axis++) {
    Linear stride = linear_add((Linear){0}, axis->stride, window->elem_bytes);
    if (!linear_is_constant(&stride) || stride.constant < 0) place.offset.unknown = true;
    place.offset = linear_add(place.offset, axis->offset, stride.constant);
    if (axis->size == UNBOUNDED) bytes.unknown = true;
    bytes = linear_add(bytes, stride, MAX(axis->size - 1, 0));
  }
  place.bytes = linear_is_constant(&bytes) ? bytes.constant : UNBOUNDED;
  return place;
}

static Place global_window(Places *places, Place place, GlobalView view, Type type) {
  Shape shape;
  bool whole = tensor_view_read(type, &shape);
  const Window *outer = place.window;
  if (!whole && (!partition_view_read(type, &shape) || !outer || outer->rank != view.rank))
    return all_of(place.storage);
  Window *window =
      arena_alloc(places->linears.arena, sizeof *window + (size_t)view.rank * sizeof *window->axes);
  *window = (Window){whole ? place.offset : outer->base, view.rank, elem_bytes(shape.elem), false};
  for (int i = 0; i < view.rank; i++) {
    struct WindowAxis *axis = &window->axes[i];
    if (whole) {
      axis->stride = linear_of(&places->linears, view.strides[i]);
      axis->size = axis->limit = at_most(places, view.sizes[i]);
    } else {
      *axis = outer->axes[i];
      axis->offset = linear_add(axis->offset, linear_of(&places->linears, view.offsets[i]), 1);
      axis->size = at_most(places, view.sizes[i]);
      if (shape.rank == view.rank && shape.dims[i] != DYNAMIC)
        axis->size = axis->size == UNBOUNDED ? shape.dims[i] : MAX(axis->size, shape.dims[i]);
    }
  }
  window->boxed = may_be_boxed(window);
  return span_of(place, window);
}

static const Place *derive(Places *places, Op op, Value result, int space, int64_t bytes) {
  TileAlloc alloc;
  TileView part;
  GlobalView view;
  Type elem;
  if (is_choice(op)) return new_choice(places, op);
  if (isa_tile_alloc(op, &alloc)) {
    if (!alloc.addr.ptr)
      return keep(places, (Place){.storage = new_storage(places, space, result), .bytes = bytes});
    return keep(places, (Place){.storage = shared_storage(places, places->addressed, space),
                                .offset = linear_of(&places->linears, alloc.addr),
                                .bytes = bytes});
  }
  if (isa_tile_view(op, &part)) {
    const Place *source = place_of(places, part.source);
    part.bytes += isa_spill(result);
    return source->choice ? source : keep(places, part_of_tile(places, *source, part));
  }
  if (isa_global_view(op, &view)) {
    const Place *source = place_of(places, view.base);
    if (source->choice) return source;
    return keep(places, global_window(places, *source, view, value_type(result)));
  }
  if (is_pto_castptr(op) && place_of(places, op_operand(op, 0)))
    return place_of(places, op_operand(op, 0));
  if (is_pto_tile_buf_addr(op)) return place_of(places, op_operand(op, 0));
  if (is_pto_addptr(op) && ptr_read(value_type(result), &elem)) {
    Place place = *place_of(places, isa_operand(op, "ptr"));
    Linear offset = linear_of(&places->linears, isa_operand(op, "offset"));
    place.offset = linear_add(place.offset, offset, elem_bytes(elem));
    return keep(places, place);
  }
  if (is_pto_tassign(op)) { // which moves its operand too
    const Place *moved = place_of(places, isa_operand(op, "tile"));
    if (moved->storage) moved->storage->anywhere = true;
    return place_anywhere(places, space);
  }

  if (is_pto_declare_tile(op) || is_pto_declare_global(op) ||
      (space != SPACE_GLOBAL && isa_is_ordered(op)))
    return place_borrowed(places, space);
  return place_anywhere(places, space);
}

static void place_arguments(Places *places, Op op, Block block, bool distinct) {
  for (int i = 0; block.ptr && i < block_arg_count(block); i++) {
    Value value = block_arg(block, i);
    int64_t bytes;
    int space = memory_space(value, &bytes);
    if (space < 0) continue;
    const Place *place;
    if (distinct)
      place = keep(places, (Place){.storage = new_storage(places, space, value), .bytes = bytes});
    else place = is_choice(op) ? new_choice(places, op) : place_anywhere(places, space);
    map_put(places->linears.arena, &places->places, value.ptr, place);
  }
}

Places *places_analyse(Arena *arena, Op func, bool arguments_overlap) {
  Places *places = ARENA_NEW(arena, Places, 1);
  places->linears.arena = arena;
  place_arguments(places, func, op_body(func, 0), !arguments_overlap);
  FOR_NESTED(op, func) {
    for (int i = 0; i < op_result_count(op); i++) {
      Value result = op_result(op, i);
      int64_t bytes;
      int space = memory_space(result, &bytes);
      if (space < 0) continue;
      if (is_pto_alloc_tile(op)) bytes += isa_spill(result);
      map_put(arena, &places->places, result.ptr, derive(places, op, result, space, bytes));
    }
    for (int i = 0; i < op_region_count(op); i++)
      place_arguments(places, op, op_body(op, i), false);
    if (!isa_row(op)) connect(places, op);
  }
  return places;
}

static bool windows_are_disjoint(const Window *a, const Window *b, Apart apart) {
  if (!a || !b || !a->boxed || !b->boxed) return false;
  if (a->rank != b->rank || a->elem_bytes != b->elem_bytes) return false;
  bool parted = false;
  for (int i = 0; i < a->rank; i++) {
    const struct WindowAxis *x = &a->axes[i], *y = &b->axes[i];
    if (x->limit != y->limit || !linear_equal(&x->stride, &y->stride, apart)) return false;
    parted = parted || linear_disjoint(&x->offset, x->size, &y->offset, y->size, apart);
  }
  return parted && linear_equal(&a->base, &b->base, apart);
}

bool places_overlap(const Place *a, const Place *b, Apart apart) {
  if (a->storage->anywhere || b->storage->anywhere) return a->storage->space == b->storage->space;
  if (a->storage != b->storage) return false;
  if (a->hull.max < b->hull.min || b->hull.max < a->hull.min) return false;
  return !linear_disjoint(&a->offset, a->bytes, &b->offset, b->bytes, apart) &&
         !windows_are_disjoint(a->window, b->window, apart);
}
