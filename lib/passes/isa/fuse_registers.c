// On a5, makes one vector function of instructions over the same valid extents. Values then pass
// from one to the next in registers, and a tile that nothing else reads is never stored. Only a
// row's sum changes its bits. The pass runs on planned tiles, so it never needs more memory.
#include "analysis/hazards.h"
#include "index/index.h"
#include "passes/passes.h"
#include "pto/micro_build.h"
#include "pto/row.h"
#include <math.h>

// A recipe leaves out whatever does not apply.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

enum {
  MOST_TILES = 24, // keeps a run within the unit's 32 registers
  REACH = 48,      // in instructions, which keeps the time linear
  WAYS = 4,        // a long row has so many partial results, so that none waits for the last step
};

// How a tile's elements go with those of the run's extents.
typedef enum { EACH_ELEMENT, EACH_ROW, EACH_COLUMN } Spread;

typedef struct {
  PtoOpcode opcode;
  const char *mnemonic; // NULL: it copies
  Spread last_source, result;
  const char *across; // folds the lanes of a register, for a result of each row
  double identity;
} Recipe;

// clang-format off
#define FORMS(NAME, mnemonic)                                                                      \
  {PTO_OP_T##NAME, mnemonic}, {PTO_OP_T##NAME##S, mnemonic},                                       \
  {PTO_OP_TROWEXPAND##NAME, mnemonic, EACH_ROW}, {PTO_OP_TCOLEXPAND##NAME, mnemonic, EACH_COLUMN}
static const Recipe recipes[] = {
    FORMS(ADD, "vadd"), FORMS(SUB, "vsub"), FORMS(MUL, "vmul"), FORMS(DIV, "vdiv"),
    FORMS(MAX, "vmax"), FORMS(MIN, "vmin"),
    {PTO_OP_TABS, "vabs"}, {PTO_OP_TNEG, "vneg"}, {PTO_OP_TRELU, "vrelu"}, {PTO_OP_TEXP, "vexp"},
    {PTO_OP_TLOG, "vln"}, {PTO_OP_TSQRT, "vsqrt"}, {PTO_OP_TRECIP, "vdiv"}, {PTO_OP_TCVT, "vcvt"},
    {PTO_OP_TEXPANDS}, {PTO_OP_TROWEXPAND, NULL, EACH_ROW}, {PTO_OP_TCOLEXPAND, NULL, EACH_COLUMN},
    {PTO_OP_TROWSUM, "vadd", .result = EACH_ROW, "vcadd", 0},
    {PTO_OP_TROWMAX, "vmax", .result = EACH_ROW, "vcmax", -INFINITY},
    {PTO_OP_TROWMIN, "vmin", .result = EACH_ROW, "vcmin", INFINITY},
};
// clang-format on

typedef struct {
  int64_t fixed; // or DYNAMIC
  Value given;
} Extent;

typedef struct {
  Value value;
  Spread spread;
} Operand;

typedef struct {
  const Step *step;
  const Recipe *recipe;
  Extent rows, cols;
  int source_count;
  Operand sources[2], result;
} Member;

// A tile, as the whole run uses it.
typedef struct {
  Value tile;
  Spread spread;
  bool is_loaded, is_written, is_stored;
  Value pointer, lanes; // while the loop is built
} Port;

typedef struct {
  VEC(Member) members;
  int port_count;
  Port ports[MOST_TILES];
} Run;

typedef struct {
  Builder *b;
  const Flow *flow;
  const History *history;
  bool *is_taken; // by the index of a step
  VEC(Run) runs;
} Fuser;

// ---- Instructions that can be fused ----

// The alloc_tile that a tile is a fixed part of, or null.
static Value allocation_of(Value tile, int64_t *offset) {
  for (TileView view; isa_tile_view(value_def(tile), &view); tile = view.source) {
    if (view.slot.ptr || view.offset == DYNAMIC) return (Value){0};
    *offset += view.offset;
  }
  bool is_placed = is_pto_alloc_tile(value_def(tile)) && isa_operand(value_def(tile), "addr").ptr;
  return is_placed && !tile_may_move(tile) ? tile : (Value){0};
}

static Extent extent_of(Value tile, bool rows) {
  TileBuf type = tile_storage(tile);
  Extent extent = {rows ? type.valid_rows : type.valid_cols};
  Value given = extent.fixed == DYNAMIC ? given_extent(tile, rows) : (Value){0};
  if (given.ptr && !value_constant(given, &extent.fixed)) extent.given = given;
  return extent;
}

static bool are_equal(Extent a, Extent b) {
  return a.fixed == b.fixed && SAME(a.given, b.given) && (a.fixed != DYNAMIC || a.given.ptr);
}

static PtoElements element_of(Value tile) { return elem_bit(tile_storage(tile).elem); }

// Whether the columns of a row are all the same.
static bool is_spread_column(Value tile) {
  FOR_USES(use, tile)
    if (isa_access(use_owner(use), use_index(use)) != ACCESS_READ &&
        !op_is(use_owner(use), "pto.trowexpand"))
      return false;
  return is_pto_alloc_tile(value_def(tile));
}

// A row must hold whole registers, so that no load leaves its tile.
static bool fits(const Member *member, Operand operand) {
  if (!value_is_tile_buf(operand.value)) return true;
  TileBuf tile = tile_storage(operand.value);
  int64_t offset = 0;
  if (tile.space != PTO_VEC || tile.box || !allocation_of(operand.value, &offset).ptr) return false;
  Extent rows = extent_of(operand.value, true), cols = extent_of(operand.value, false);
  if (operand.spread == EACH_ROW)
    return (cols.fixed == 1 || is_spread_column(operand.value)) && are_equal(rows, member->rows);
  return !tile.col_major && tile.cols % (PTO_VF_BYTES / 4) == 0 && offset % PTO_VF_BLOCK == 0 &&
         are_equal(cols, member->cols) &&
         (operand.spread == EACH_COLUMN || are_equal(rows, member->rows));
}

static bool has_plain_arithmetic(const Member *member, const Instr *in) {
  const PtoElements f32 = 1U << PTO_F32, f16 = 1U << PTO_F16, bf16 = 1U << PTO_BF16;
  PtoElements to = element_of(member->result.value);
  if (member->recipe->opcode != PTO_OP_TCVT)
    return to & (member->recipe->result == EACH_ROW ? f32 : f32 | f16) &&
           (!op_has_attr(in->op, "precisionType") || !instr_attr(in, "precisionType"));
  PtoElements both = to | element_of(member->sources[0].value);
  int64_t rounding = instr_attr(in, "rmode");
  return (both == (f32 | f16) || both == (f32 | bf16)) && (to == f32 || rounding == ROUND_RINT) &&
         !op_has_attr(in->op, "satmode") && !op_has_attr(in->op, "sat_mode");
}

static bool read_member(const Step *step, Member *out) {
  Instr in;
  if (step->pipe != PIPE_V || !instr_read(step->op, &in)) return false;
  *out = (Member){step};
  for (size_t i = 0; i < COUNT(recipes); i++)
    if (recipes[i].opcode == in.row->opcode) out->recipe = &recipes[i];
  if (!out->recipe) return false;
  out->result = (Operand){instr_value(&in, "dst"), out->recipe->result};
  for (int i = 0; i < op_operand_count(step->op); i++) {
    unsigned access = isa_access(step->op, i);
    if (access & ACCESS_READ || !value_is_tile_buf(op_operand(step->op, i)))
      out->sources[out->source_count++].value = op_operand(step->op, i);
  }
  out->sources[out->source_count - 1].spread = out->recipe->last_source;
  Value whole = (out->result.spread == EACH_ROW ? out->sources[0] : out->result).value;
  out->rows = extent_of(whole, true), out->cols = extent_of(whole, false);
  for (int i = 0; i < out->source_count; i++)
    if (!fits(out, out->sources[i])) return false;
  return fits(out, out->result) && has_plain_arithmetic(out, &in);
}

// ---- Runs ----

static const Place *place_of_port(const Fuser *f, const Port *port) {
  return place_of(f->flow->places, port->tile);
}

static bool overlap(const Fuser *f, const Port *a, const Port *b) {
  return places_overlap(place_of_port(f, a), place_of_port(f, b), (Apart){0});
}

// Whether each element of one lies on that of the other.
static bool coincide(const Fuser *f, const Port *a, const Port *b) {
  TileBuf x = tile_storage(a->tile), y = tile_storage(b->tile);
  return a->spread == EACH_ELEMENT && b->spread == EACH_ELEMENT && x.cols == y.cols &&
         elem_bytes(x.elem) == elem_bytes(y.elem) &&
         linear_equal(&place_of_port(f, a)->offset, &place_of_port(f, b)->offset, (Apart){0});
}

static Port *find_port(Run *run, Value tile) {
  for (Port *port = run->ports; port < run->ports + run->port_count; port++)
    if (SAME(port->tile, tile)) return port;
  return NULL;
}

// False if the run would have to finish a tile before it used it.
static bool add_use(const Fuser *f, Run *run, Operand operand, bool writes) {
  if (!value_is_tile_buf(operand.value)) return true;
  Port *port = find_port(run, operand.value);
  if (!port && run->port_count == MOST_TILES) return false;
  if (!port) *(port = &run->ports[run->port_count++]) = (Port){operand.value, operand.spread};
  if (port->spread != operand.spread || (port->is_written && port->spread != EACH_ELEMENT))
    return false;
  if (writes || port->is_written) return port->is_written = true;
  for (const Port *other = run->ports; other < run->ports + run->port_count; other++)
    if (other->is_written && overlap(f, port, other)) return false;
  return port->is_loaded = true;
}

static bool is_member(const Run *run, Op op) {
  FOR_EACH(member, run->members)
    if (SAME(member->step->op, op)) return true;
  return false;
}

static bool may_be_read_later(const Fuser *f, const Run *run, const Port *port) {
  const Step *first = run->members.at[0].step;
  Op def = value_def(port->tile);
  bool is_fresh = SAME(mlirOperationGetBlock(def), first->parent->block); // in each iteration
  if (!is_pto_alloc_tile(def) || (port->is_loaded && !is_fresh)) return true;
  FOR_USES(use, port->tile) {
    if (is_member(run, use_owner(use))) continue;
    const Step *user = map_get(&f->flow->step_of, use_owner(use).ptr);
    if (!is_fresh || !user || !step_is_instruction(user) || user->index > first->index) return true;
  }
  return false;
}

// Fills in the ports. False if a store would change what a later iteration loads or has stored.
static bool connect_ports(const Fuser *f, Run *run) {
  run->port_count = 0;
  FOR_EACH(member, run->members) {
    for (int i = 0; i < member->source_count; i++)
      if (!add_use(f, run, member->sources[i], false)) return false;
    if (!add_use(f, run, member->result, true)) return false;
  }
  Port *end = run->ports + run->port_count;
  for (Port *port = run->ports; port < end; port++)
    port->is_stored = port->is_written && may_be_read_later(f, run, port);
  for (const Port *port = run->ports; port < end; port++)
    for (const Port *other = run->ports; port->is_stored && other < end; other++)
      if (other != port && (other->is_loaded || other->is_stored) && overlap(f, port, other) &&
          (other->is_stored || !coincide(f, port, other)))
        return false;
  return true;
}

// The function takes the place of its last member, so the others must be able to pass the step.
static bool can_pass(const Fuser *f, const Run *run, const Step *step) {
  if (step->kind != STEP_INSTR || isa_is_ordered(step->op)) return false;
  FOR_EACH(member, run->members)
    if (steps_conflict(f->history, member->step, step, (Apart){0})) return false;
  return true;
}

static void find_run(Fuser *f, const Body *body, size_t first) {
  Run run = {0};
  for (size_t i = first; i < MIN(body->steps.len, first + REACH); i++) {
    const Step *step = body->steps.at[i];
    Member next;
    if (!f->is_taken[step->index] && read_member(step, &next) &&
        (i == first || (are_equal(next.rows, run.members.at[0].rows) &&
                        are_equal(next.cols, run.members.at[0].cols))))
      VEC_PUSH(f->b->arena, &run.members, next);
    else if (i == first || !can_pass(f, &run, step)) break;
  }
  while (run.members.len > 1 && !connect_ports(f, &run)) run.members.len--;
  if (run.members.len < 2) return;
  FOR_EACH(member, run.members) f->is_taken[member->step->index] = true;
  VEC_PUSH(f->b->arena, &f->runs, run);
}

static void find_runs(Fuser *f, const Body *body) {
  for (size_t i = 0; i < body->steps.len; i++) {
    find_run(f, body, i);
    FOR_EACH(inner, body->steps.at[i]->bodies) find_runs(f, *inner);
  }
}

// ---- The loop ----

// Unless every tile has 16-bit elements, those take the even lanes of their registers.
typedef struct {
  Builder *b;
  Run *run;
  int lane_bits, ways;
  int64_t lanes;
  Value all, active; // masks
  Value row, col;
} Loop;

static Type register_for(Value tile) { return vreg_get(tile_storage(tile).elem); }
static int bits_of(Value tile) { return 8 * elem_bytes(tile_storage(tile).elem); }

static Value splat(Builder *b, Value tile, double number) {
  return BUILD_MICRO(b, "vbr", register_for(tile), build_float(b, tile_storage(tile).elem, number));
}

static Value pointer_to_tile(Builder *b, Value tile) {
  int64_t offset = 0;
  Value address = isa_operand(value_def(allocation_of(tile, &offset)), "addr");
  if (offset)
    address = BUILD_VALUE(b, ARITH_ADDI, value_type(address),
                          .operands = VALUES(address, build_int(b, value_type(address), offset)));
  return BUILD_VALUE(b, "pto.castptr", local_ptr_get(tile_storage(tile).elem, PTO_VEC),
                     .operands = VALUES(address));
}

static Value offset_in(const Loop *l, const Port *port) {
  TileBuf tile = tile_storage(port->tile);
  if (port->spread == EACH_COLUMN) return l->col;
  Value start = index_mul(l->b, l->row, index_const(l->b, tile.col_major ? 1 : tile.cols));
  return port->spread == EACH_ROW ? start : index_add(l->b, start, l->col);
}

static void load_ports(const Loop *l, bool for_the_row) {
  for (Port *port = l->run->ports; port < l->run->ports + l->run->port_count; port++) {
    if (!port->is_loaded || (port->spread == EACH_ROW) != for_the_row) continue;
    int bits = bits_of(port->tile);
    const char *distribution = for_the_row           ? (bits == 32 ? "BRC_B32" : "BRC_B16")
                               : bits < l->lane_bits ? "UNPK_B16"
                                                     : NULL;
    port->lanes = op_result(build_micro(l->b, "vlds", VALUES(port->pointer, offset_in(l, port)),
                                        TYPES(register_for(port->tile)), "dist", distribution),
                            0);
  }
}

static void store(const Loop *l, const Port *port, Value lanes, Value mask) {
  const char *distribution = port->spread == EACH_ROW             ? "1PT_B32"
                             : bits_of(port->tile) < l->lane_bits ? "PK_B32"
                                                                  : NULL;
  if (port->is_stored)
    build_micro(l->b, "vsts", VALUES(lanes, port->pointer, offset_in(l, port), mask), (Types){0},
                "dist", distribution);
}

static Value compute(const Loop *l, const Member *member) {
  Builder *b = l->b;
  Type type = register_for(member->result.value);
  Value operands[3] = {0};
  int count = 0;
  if (member->recipe->opcode == PTO_OP_TRECIP)
    operands[count++] = splat(b, member->result.value, 1);
  for (int i = 0; i < member->source_count; i++) {
    const Port *port = find_port(l->run, member->sources[i].value);
    operands[count++] = port ? port->lanes : BUILD_MICRO(b, "vbr", type, member->sources[i].value);
  }
  if (!member->recipe->mnemonic) return operands[0];
  operands[count++] = l->active;
  Op op = build_micro(b, member->recipe->mnemonic, values_at(operands, count), TYPES(type), "part",
                      member->recipe->opcode == PTO_OP_TCVT ? "EVEN" : NULL);
  if (bits_of(member->result.value) < 8 * lane_bytes(value_register(operands[0]).elem))
    op_set_attr(op, "rnd", attr_string(b, "R")), op_set_attr(op, "sat", attr_string(b, "NOSAT"));
  return op_result(op, 0);
}

// The lanes stay apart until the row ends.
static Value fold(const Loop *l, const Member *member, Value so_far) {
  Type type = value_type(so_far);
  Value next = find_port(l->run, member->sources[0].value)->lanes;
  Value both = BUILD_MICRO(l->b, member->recipe->mnemonic, type, so_far, next, l->active);
  return SAME(l->active, l->all) ? both : BUILD_MICRO(l->b, "vsel", type, both, so_far, l->active);
}

static Value extent_value(Builder *b, Extent extent) {
  return extent.given.ptr ? extent.given : index_const(b, extent.fixed);
}

// One register of each tile. The folds carry on from the loop's next values.
static void build_step(const Loop *l, Op loop, ValueVec *folded) {
  Run *run = l->run;
  load_ports(l, false);
  FOR_EACH(member, run->members) {
    if (member->result.spread == EACH_ELEMENT) {
      find_port(run, member->result.value)->lanes = compute(l, member);
    } else {
      Value so_far = fold(l, member, for_carried(loop, (int)folded->len));
      VEC_PUSH(l->b->arena, folded, so_far);
    }
  }
  for (const Port *port = run->ports; port < run->ports + run->port_count; port++)
    if (port->spread == EACH_ELEMENT) store(l, port, port->lanes, l->active);
}

// Gives the loop. Its results are those of the folds, for each way in turn.
static Op build_row(Loop *l, Values identities) {
  Builder *b = l->b;
  Extent cols = l->run->members.at[0].cols;
  Value width = extent_value(b, cols);
  Op loop = build_for(b, index_const(b, 0), width, index_const(b, l->ways * l->lanes), identities);
  l->active = l->all;
  if (cols.given.ptr || cols.fixed % l->lanes) {
    Value left = BUILD_VALUE(b, ARITH_INDEX_CAST, mlirIntegerTypeGet(b->context, 32),
                             .operands = VALUES(index_sub(b, width, for_index(loop))));
    l->active = build_first_lanes(b, l->lane_bits, left);
  }
  ValueVec folded = {0};
  for (int way = 0; way < l->ways; way++) {
    l->col = index_add(b, for_index(loop), index_const(b, way * l->lanes));
    build_step(l, loop, &folded);
  }
  build_yield(b, VALUES_OF(folded));
  return loop;
}

static void build_rows(Loop *l) {
  Builder *b = l->b;
  const Member *first = l->run->members.at;
  ValueVec identities = {0};
  FOR_EACH(member, l->run->members)
    if (member->result.spread == EACH_ROW)
      VEC_PUSH(b->arena, &identities, splat(b, member->result.value, member->recipe->identity));
  int folds = (int)identities.len, next = 0;
  bool is_even = !first->cols.given.ptr && first->cols.fixed % (WAYS * l->lanes) == 0;
  l->ways = folds && folds <= 2 && is_even ? WAYS : 1;
  for (int i = folds; i < l->ways * folds; i++) {
    Value again = identities.at[i - folds];
    VEC_PUSH(b->arena, &identities, again);
  }
  l->row = for_index(
      build_for(b, index_const(b, 0), extent_value(b, first->rows), index_const(b, 1), NO_VALUES));
  load_ports(l, true);
  Op row = build_row(l, VALUES_OF(identities));
  FOR_EACH(member, l->run->members) {
    if (member->result.spread != EACH_ROW) continue;
    Value lanes = op_result(row, next);
    Type type = value_type(lanes);
    for (int at = folds + next++; at < l->ways * folds; at += folds)
      lanes = BUILD_MICRO(b, member->recipe->mnemonic, type, lanes, op_result(row, at), l->all);
    lanes = BUILD_MICRO(b, member->recipe->across, type, lanes, l->all);
    store(l, find_port(l->run, member->result.value), lanes, l->all);
  }
  build_yield(b, NO_VALUES);
}

static void build_function(Builder *b, Run *run) {
  Loop loop = {b, run, .lane_bits = 16};
  ValueVec stored = {0}, loaded = {0};
  build_before(b, run->members.at[run->members.len - 1].step->op);
  for (Port *port = run->ports; port < run->ports + run->port_count; port++) {
    if (port->is_stored) VEC_PUSH(b->arena, &stored, port->tile);
    if (port->is_loaded) VEC_PUSH(b->arena, &loaded, port->tile);
    if (port->is_stored || port->is_loaded) port->pointer = pointer_to_tile(b, port->tile);
    bool is_ragged = port->spread != EACH_ROW && tile_storage(port->tile).cols % (PTO_VF_BYTES / 2);
    if (bits_of(port->tile) == 32 || is_ragged) loop.lane_bits = 32;
  }
  Op scope = BUILD(b, "pto.vecscope", .regions = 1,
                   .operands = values_join(b->arena, VALUES_OF(stored), VALUES_OF(loaded)),
                   .attrs = ATTRS({"written", attr_int(b, (int64_t)stored.len)}));
  build_at_start(b, build_block(b, scope, 0, (Types){0}));
  loop.lanes = 8 * PTO_VF_BYTES / loop.lane_bits;
  loop.all = build_all_lanes(b, loop.lane_bits);
  build_rows(&loop);
}

// With the tiles that only it has used.
static void erase_member(Builder *b, Op op) {
  Values operands = op_operands(b->arena, op);
  OpVec unused = {0};
  erase_op(b, op);
  for (size_t i = 0; i < operands.len; i++) {
    bool is_repeated = false;
    for (size_t j = 0; j < i; j++) is_repeated |= SAME(operands.at[i], operands.at[j]);
    Op def = value_def(operands.at[i]);
    if (!is_repeated && is_pto_alloc_tile(def) && !value_is_used(operands.at[i]))
      VEC_PUSH(b->arena, &unused, def);
  }
  FOR_EACH(def, unused) erase_op(b, *def);
}

bool fuse_registers(Pass *pass) {
  if (!op_has_attr(pass->module, "pto.fuse_registers") || !chip_of(pass->target)->joins_cores)
    return true;
  Builder *b = pass->builder;
  CallGraph graph = calls_analyse(b->arena, pass->module);
  FOR_EACH(function, graph.functions) {
    const Flow *flow = flow_analyse(b->arena, *function, pass->target);
    if (!flow) return false;
    if (flow->has_flags) continue;
    Fuser f = {b, flow, history_create(flow), ARENA_NEW(b->arena, bool, flow->steps.len)};
    find_runs(&f, flow->body);
    FOR_EACH(run, f.runs) build_function(b, run);
    FOR_EACH(run, f.runs)
      FOR_EACH(member, run->members) erase_member(b, member->step->op);
  }
  return true;
}
