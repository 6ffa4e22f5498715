// A temporary can stay in vec if each of its rows is read by one vector core, which alone writes it
// unless the cube does. It can stay in mat if only the cube reads it, and only vector cores write
// it. Each is tried in turn, and kept if it fits and the estimate falls.
#include "passes/loops/residents.h"
#include "common/rows.h"
#include "passes/loops/estimate.h"
#include "passes/tile/dependence.h"
#include "passes/tile/residence.h"
#include "passes/tile/storage.h"

enum {
  SLOT_ALIGNMENT = 512, // bytes: no two slots share a line of L2
  BOX = 16,             // rows and columns, at which a matrix may be cut
  SPARE_BYTES = 8192,   // of each space, for scratch and biases
  MOST_TRIED = 48,
};

int64_t slot_pitch(Value temporary) {
  Shape shape = value_shape(temporary);
  return round_up(MAX(shape_elements(shape), 1), SLOT_ALIGNMENT / element_bytes(shape.elem));
}

typedef struct {
  Builder *b;
  const Target *target;
  Op loop;
  bool mixed;
  int64_t taken[PTO_SPACE_COUNT];
  double cycles;
  int tried;
} Chooser;

typedef struct {
  Accesses accesses;
  int rank;
  int64_t dims[2];
  Residence place;
} Ring;

static Op grid_of(const Access *access) { return op_enclosing(access->op, TILE_TASK); }
static bool is_on_cube(const Access *access) { return tile_of(access->tile).space != PTO_VEC; }
static bool is_turned(const Access *access) { return access->axes[ROWS] > access->axes[COLS]; }

// Along the buffer's rows or columns, a tile's padded size.
static int64_t size_along(const Chooser *c, const Access *access, int side) {
  TileBuf tile = padded_tile(c->target, tile_of(access->tile));
  return (side == ROWS) == is_turned(access) ? tile.cols : tile.rows;
}

static bool is_multiple(Value value, int64_t unit) {
  Op def = value_def(value), owner = value_owner(value);
  int64_t constant;
  if (value_constant(value, &constant)) return constant % unit == 0;
  if (is_arith_addi(def))
    return is_multiple(op_operand(def, 0), unit) && is_multiple(op_operand(def, 1), unit);
  if (def.ptr) return false;
  if (is_scf_for(owner))
    return SAME(value, for_index(owner)) && is_multiple(scf_for_lowerBound(owner), unit) &&
           is_multiple(scf_for_step(owner), unit);
  return is_grid(owner) && value_index(value) % 2 == 0 &&
         grid_step(owner, value_index(value) / 2) % unit == 0;
}

// With a unit of 0, whether it starts at 0.
static bool starts_at_multiple(const Ring *ring, const Access *access, int side, int64_t unit) {
  if (ring->rank == 1 && side == ROWS) return true;
  Value offset = group_at(access->offsets, ring->rank - 2 + side);
  return unit ? is_multiple(offset, unit) : value_is(offset, 0);
}

// ---- In vec ----

static bool suits_vector_core(const Chooser *c, Ring *ring, const Access *access, bool is_first) {
  Halves halves = c->mixed ? halves_of(c->b->arena, grid_of(access)) : (Halves){0};
  if (halves.half && (ring->rank == 1 || !stays_in_step(access, ring->rank - 2, halves.axis)))
    return false;
  if (is_first) ring->place.half = halves.half, ring->place.cols = size_along(c, access, COLS);
  int64_t rows = size_along(c, access, ROWS);
  ring->place.rows =
      MAX(ring->place.rows, round_up(halves.half ? halves.half : ring->dims[ROWS], rows));
  return halves.half == ring->place.half && size_along(c, access, COLS) == ring->place.cols &&
         ring->place.cols >= ring->dims[COLS] && starts_at_multiple(ring, access, COLS, 0) &&
         starts_at_multiple(ring, access, ROWS, rows);
}

// The cube's tile has the rows of both vector cores, or lies within those of one.
static bool suits_drain(Ring *ring, const Access *store) {
  TileType sums = tile_of(store->tile);
  const int64_t *dims = sums.dims, half = ring->place.half;
  bool has_both = half && dims[ROWS] > half;
  if (!half) ring->place.rows = MAX(ring->place.rows, round_up(ring->dims[ROWS], dims[ROWS]));
  return store->writes && !op_has_attr(store->op, "scale") &&
         starts_at_multiple(ring, store, ROWS, has_both ? 0 : dims[ROWS]) &&
         (has_both || half % dims[ROWS] == 0) &&
         ((starts_at_multiple(ring, store, COLS, 0) && dims[COLS] <= ring->place.cols) ||
          (dims[COLS] % BOX == 0 && starts_at_multiple(ring, store, COLS, dims[COLS]) &&
           ring->place.cols % dims[COLS] == 0));
}

static bool plan_in_vec(const Chooser *c, Ring *ring) {
  bool is_first = true;
  FOR_EACH(access, ring->accesses) {
    if (is_on_cube(access)) continue;
    if (is_turned(access) || !suits_vector_core(c, ring, access, is_first)) return false;
    is_first = false;
  }
  FOR_EACH(access, ring->accesses)
    if (is_on_cube(access) && (is_turned(access) || !suits_drain(ring, access))) return false;
  return !is_first && ring->dims[ROWS] <= 2 * (ring->place.half ? ring->place.half : INT32_MAX / 2);
}

static bool is_arithmetic(Op op) {
  return math_row(op) || is_tile_cast(op) || is_tile_choose(op) || is_tile_full(op);
}

// A loaded tile is only read, and is dead before its grid writes the ring. A stored one is computed
// just before.
static bool may_lie_in_ring(const Ring *ring, const Access *access) {
  Op def = value_def(access->tile);
  if (is_on_cube(access)) return !access->writes;
  if (access->writes)
    return ring->place.space == PTO_VEC && is_arithmetic(def) && !math_is(def, MATH_REDUCE) &&
           SAME(op_next(def), access->op) && value_only_user(access->tile).ptr;
  FOR_USES(use, access->tile) {
    Op user = use_owner(use);
    if (!SAME(op_block(user), op_block(def)) || !(is_arithmetic(user) || is_tile_store(user)))
      return false;
    FOR_EACH(store, ring->accesses) {
      Op beside = store->writes ? op_ancestor_in(store->op, op_block(def)) : (Op){0};
      if (beside.ptr && (SAME(beside, user) || mlirOperationIsBeforeInBlock(beside, user)))
        return false;
    }
  }
  return true;
}

// ---- In mat ----

// A vector core sends whole blocks of each row, and would not clear the rest of the last.
static bool suits_sending(const Ring *ring, const Access *store) {
  Value cols = tile_valid(store->tile).at[COLS];
  int64_t count = tile_of(store->tile).dims[COLS];
  return store->writes && !is_turned(store) && (!cols.ptr || value_constant(cols, &count)) &&
         count > 0 && count % BOX == 0 && starts_at_multiple(ring, store, COLS, BOX);
}

static bool plan_in_mat(const Chooser *c, Ring *ring) {
  int64_t *sizes[] = {&ring->place.rows, &ring->place.cols};
  FOR_EACH(access, ring->accesses) {
    if (!is_on_cube(access) && !suits_sending(ring, access)) return false;
    if (is_on_cube(access) && tile_of(access->tile).space != PTO_MAT) return false;
    for (int side = ROWS; side <= COLS; side++) {
      int64_t size = size_along(c, access, side);
      *sizes[side] = MAX(*sizes[side], round_up(round_up(ring->dims[side], size), BOX));
      if (is_on_cube(access) && !starts_at_multiple(ring, access, side, size)) return false;
    }
    FOR_USES(use, access->tile) {
      Op user = use_owner(use);
      if (is_on_cube(access) && (!(is_tile_move(user) || is_tile_extract(user)) ||
                                 tile_of(op_result(user, 0)).space == PTO_MAT))
        return false;
    }
  }
  return ring->rank > 1;
}

// ---- Choosing ----

static bool plan_ring(const Chooser *c, Value temporary, Ring *ring) {
  Shape shape = value_shape(temporary);
  int last = shape.rank - 1;
  *ring = (Ring){.rank = shape.rank, {last > 0 ? shape.dims[last - 1] : 1, shape.dims[last]}};
  if (!element_in(shape.elem, ELEMENTS_FLOATS | 1 << PTO_I32) || !shape_elements(shape) ||
      shape_elements(shape) != ring->dims[ROWS] * ring->dims[COLS] ||
      !direct_accesses(c->b->arena, temporary, &ring->accesses))
    return false;
  ring->place = (Residence){PTO_VEC, .pitch = slot_pitch(temporary)};
  FOR_EACH(access, ring->accesses) {
    if (!is_tile(access->tile) || MAX(access->axes[ROWS], access->axes[COLS]) != last ||
        MIN(access->axes[ROWS], access->axes[COLS]) != last - 1)
      return false;
    if (is_on_cube(access) && !access->writes) ring->place.space = PTO_MAT;
  }
  return (ring->place.space == PTO_VEC ? plan_in_vec : plan_in_mat)(c, ring) &&
         MAX(ring->place.rows, ring->place.cols) <= c->target->max_tile_dim;
}

// What a loop in the grid loads has two slots.
static int64_t cube_footprint(const Chooser *c, Op grid) {
  int64_t bytes = 0;
  FOR_NESTED(op, grid)
    if (is_tile_load(op) && !op_has_attr(op, RESIDENCE_ATTR))
      bytes += tile_buf_bytes(padded_tile(c->target, tile_of(op_result(op, 0)))) *
               (grid_rank(grid) || !SAME(op_parent(op), grid) ? 2 : 1);
  return bytes;
}

static bool all_fit(const Chooser *c) {
  FOR_NESTED(op, c->loop) {
    if (!is_grid(op)) continue;
    PtoSpace space = has_matmul(op) ? PTO_MAT : PTO_VEC;
    int64_t own =
        space == PTO_MAT ? cube_footprint(c, op) : grid_footprint(c->b->arena, c->target, op);
    if ((c->taken[space] || space == PTO_VEC) &&
        c->taken[space] + own + SPARE_BYTES > space_usable(&c->target->spaces[space]))
      return false;
  }
  return true;
}

static void try_ring(Chooser *c, Body *body, Value temporary) {
  Ring ring;
  if (!plan_ring(c, temporary, &ring) || c->tried++ >= MOST_TRIED) return;
  Residence *place = &ring.place;
  place->slots = least_slots(body, temporary), place->address = c->taken[place->space];
  int64_t bytes =
      place->slots * place->rows * place->cols * element_bytes(value_shape(temporary).elem);
  c->taken[place->space] += bytes;
  FOR_EACH(access, ring.accesses) {
    place->in_place = may_lie_in_ring(&ring, access);
    op_set_attr(access->op, RESIDENCE_ATTR, attr_residence(c->b, *place));
  }
  double cycles = all_fit(c) ? pipeline_cycles(c->b->arena, c->target, c->loop) : c->cycles;
  if (cycles < c->cycles) {
    c->cycles = cycles;
    return set_reuse_distance(c->b->arena, body, temporary, (int)place->slots);
  }
  c->taken[place->space] -= bytes;
  FOR_EACH(access, ring.accesses) op_set_attr(access->op, RESIDENCE_ATTR, (Attr){0});
}

// Those of inner loops are used most often.
static void try_body(Chooser *c, Body *body) {
  FOR_EACH(node, body->nodes)
    for (size_t i = 0; i < COUNT(node->bodies); i++)
      if (node->bodies[i]) try_body(c, node->bodies[i]);
  FOR_OPS(op, body->block)
    if (is_exec_alloc(op)) try_ring(c, body, op_result(op, 0));
}

// Where the cube cannot reach vec, only a task without it has any.
void choose_residents(Builder *b, Op task, Body *loop, bool mixed) {
  Chooser c = {b, target_of(task), loop->owner, .mixed = mixed};
  if (mixed ? !chip_of(c.target)->joins_cores : has_matmul(task)) return;
  c.cycles = pipeline_cycles(b->arena, c.target, c.loop);
  try_body(&c, loop);
  int64_t taken[] = {c.taken[PTO_VEC], c.taken[PTO_MAT]};
  if (taken[0] || taken[1]) op_set_attr(task, RESIDENCE_ATTR, attr_ints(b, taken, COUNT(taken)));
}
