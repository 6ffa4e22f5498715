// Control flow, and the passing of values.
#include "block/block.h"
#include "emit/orchestration.h"
#include "interpret/machine.h"
#include "support/text.h"
#include "tile/tile.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void run_block(Machine *m, Block block);

// A buffer is passed by reference, and anything else is copied.
static void assign(Machine *m, Value to, Value from) {
  const Cell *source = cell(m, from);
  Cell *target = cell(m, to);
  target->integer = source->integer, target->real = source->real;
  if (type_is_buffer(value_type(to))) target->array = source->array;
  else if (source->array.rank)
    copy_array(source->array, make_array(m, to, source->array.rank, source->array.size));
}

static void take_results(Machine *m, Op op, int region) {
  for (int i = 0; i < op_result_count(op) && !m->failed; i++)
    assign(m, op_result(op, i), yielded(op, region, i));
}

// The state rests in the results between trips, so carried values may change places.
static void step_for(Machine *m, Op loop) {
  int64_t stop = index_of(m, loop, 1), step = index_of(m, loop, 2),
          *index = &cell(m, for_index(loop))->integer;
  if (step < 1) return fail(m, loop, "a loop's step must be positive");
  for (int i = 0; i < op_result_count(loop); i++)
    assign(m, op_result(loop, i), for_initial(loop, i));
  for (*index = index_of(m, loop, 0); *index < stop && !m->failed;) {
    for (int i = 0; i < op_result_count(loop); i++)
      assign(m, for_carried(loop, i), op_result(loop, i));
    run_block(m, op_body(loop, 0));
    take_results(m, loop, 0);
    if (__builtin_add_overflow(*index, step, index)) break;
  }
}

static void step_if(Machine *m, Op branch) {
  int arm = !index_of(m, branch, 0);
  run_block(m, op_body(branch, arm));
  take_results(m, branch, arm);
}

static void step_grid(Machine *m, Op grid) {
  Array points = {.rank = grid_rank(grid)};
  for (int axis = 0; axis < points.rank; axis++)
    points.size[axis] = ceil_div(MAX(index_of(m, grid, axis), 0), grid_step(grid, axis));
  FOR_POSITIONS(p, points) {
    for (int axis = 0; axis < points.rank; axis++) {
      int64_t step = grid_step(grid, axis), offset = p.at[axis] * step;
      cell(m, grid_offset(grid, axis))->integer = offset;
      cell(m, grid_size(grid, axis))->integer = MIN(index_of(m, grid, axis) - offset, step);
    }
    run_block(m, op_body(grid, 0));
  }
}

static void step_call(Machine *m, Op call) {
  Op kernel = task_kernel(call);
  if (!op_is(kernel, "pto_block.kernel"))
    return fail(m, call, "the interpreter runs only pto_block's kernels");
  Block body = op_body(kernel, 0);
  for (int i = 0; i < block_arg_count(body); i++)
    assign(m, block_arg(body, i), op_operand(call, i));
  run_block(m, body);
}

static void step_require(Machine *m, Op op) {
  if (index_of(m, op, 0)) return;
  Text text = {.arena = &m->arena};
  const char *rest = op_string_attr(op, "message");
  for (int i = 1; i < op_operand_count(op); i++) {
    const char *place = strstr(rest, "{}");
    text_printf(&text, "%.*s%" PRId64, (int)(place - rest), rest, index_of(m, op, i));
    rest = place + 2;
  }
  text_printf(&text, "%s", rest);
  fail(m, op, text_string(&text));
}

static void record(Machine *m, double number) {
  (void)fwrite(&number, sizeof number, 1, m->observed);
}

static void step_observe(Machine *m, Op op) {
  if (!m->observed) return;
  Array array = array_of(m, op, 0);
  record(m, (double)op_int_attr(op, "key", 0));
  record(m, array.rank);
  if (!array.rank) return record(m, (double)index_of(m, op, 0));
  for (int d = 0; d < array.rank; d++) record(m, (double)array.size[d]);
  FOR_POSITIONS(p, array) record(m, *element(&array, p));
}

static void step_threads(Machine *m, Op op) { cell(m, op_result(op, 0))->integer = 1; }

static void step_nothing(Machine *m, Op op) { (void)m, (void)op; }

static Step *find_step(Op op) {
  static const StepRow control_steps[] = {
      {"for", step_for},
      {"if", step_if},
      {"grid", step_grid},
      {"call", step_call},
      {"task", step_call},
      {"require", step_require},
      {"yield", step_nothing},
      {"return", step_nothing},
      {"scope", step_nothing},
      {"threads", step_threads},
      {"observe", step_observe},
      {"meet", step_nothing},
      {0},
  };
  const StepRow *const tables[] = {memory_steps, compute_steps, control_steps};
  const char *name = op_is(op, "pto_exec.reshape") ? "alias"
                     : op_is(op, "memref.load")    ? "read"
                                                   : op_mnemonic(op);
  for (size_t i = 0; i < COUNT(tables); i++)
    for (const StepRow *row = tables[i]; row->name; row++)
      if (strcmp(row->name, name) == 0) return row->step;
  return NULL;
}

static bool is_known(Op op) {
  return strncmp(op_name(op), "pto_", 4) == 0 || op_is(op, "memref.dim") ||
         op_is(op, "memref.load") || op_is(op, "func.return") || op_is(op, "scf.for") ||
         op_is(op, "scf.if") || op_is(op, "scf.yield");
}

static void run_block(Machine *m, Block block) {
  for (Op op = block_first(block); op.ptr && !m->failed; op = op_next(op)) {
    Step *step = op_in_dialect(op, "arith") ? step_arith : is_known(op) ? find_step(op) : NULL;
    if (step) step(m, op);
    else if (!is_known(op) || !step_elementwise(m, op))
      fail(m, op, arena_printf(&m->arena, "the interpreter does not know %s", op_name(op)));
  }
}

static void take_argument(Machine *m, Value parameter, const PtoArgument *argument) {
  Cell *c = cell(m, parameter);
  Type elem = value_shape(parameter).elem;
  if (argument->rank == PTO_SCALAR_RANK) {
    if (type_is_float(elem)) c->real = rounded(elem, argument->real);
    else c->integer = argument->integer;
    return;
  }
  Array array = make_array(m, parameter, argument->rank, argument->shape);
  for (int64_t i = 0; i < array_count(array); i++)
    array.data[i] = read_number(elem, argument->data, i);
}

// Leaves an element alone if its value is unchanged, which keeps the digits that a double lacks.
static void give_back(Array array, Type elem, const PtoArgument *argument) {
  Array whole = {.rank = array.rank};
  memcpy(whole.size, argument->shape, sizeof whole.size);
  FOR_POSITIONS(p, array) {
    int64_t flat = 0;
    for (int d = 0; d < array.rank; d++) flat = flat * whole.size[d] + p.at[d];
    if (read_number(elem, argument->data, flat) != *element(&array, p))
      write_number(elem, argument->data, flat, *element(&array, p));
  }
}

bool interpret(Op entry, const PtoArgument *arguments, size_t count, FILE *observed) {
  Machine machine = {.observed = observed}, *m = &machine;
  Block body = op_body(entry, 0);
  int parameters = block_arg_count(body);
  for (int i = 0; i < parameters; i++) take_argument(m, block_arg(body, i), &arguments[i]);
  run_block(m, body);
  for (int i = 0; i < (int)count && !m->failed; i++) {
    Value value =
        i < parameters ? block_arg(body, i) : op_operand(block_terminator(body), i - parameters);
    if (arguments[i].rank != PTO_SCALAR_RANK)
      give_back(cell(m, value)->array, value_shape(value).elem, &arguments[i]);
  }
  FOR_EACH(each, m->all) free((*each)->storage);
  arena_free(&m->arena);
  return !m->failed;
}
