// Finds each op's step, and passes arguments and results.
#include "exec/exec.h"
#include "interpret/machine.h"
#include "support/text.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
      {"condition", step_nothing},
      {"syncall", step_nothing},
      {"fence.barrier_all", step_nothing},
      {"require", step_require},
      {"yield", step_nothing},
      {"return", step_nothing},
      {"scope", step_nothing},
      {"record", step_nothing},
      {"threads", step_threads},
      {"observe", step_observe},
      {"meet", step_nothing},
      {"record", step_nothing},
      {"show", step_nothing},
      {0},
  };
  const StepRow *const tables[] = {tile_steps, memory_steps, compute_steps, control_steps};
  const char *name = is_exec_reshape(op)                         ? "alias"
                     : is_memref_load(op) || is_memref_store(op) ? "read"
                                                                 : op_mnemonic(op);
  for (size_t i = !op_in_dialect(op, "pto_tile"); i < COUNT(tables); i++)
    for (const StepRow *row = tables[i]; row->name; row++)
      if (strcmp(row->name, name) == 0) return row->step;
  return NULL;
}

static bool is_known(Op op) {
  return strncmp(op_name(op), "pto_", 4) == 0 || is_memref_dim(op) || is_memref_load(op) ||
         is_memref_store(op) || is_memref_alloca(op) || is_func_return(op) ||
         op_in_dialect(op, "scf");
}

void run_op(Machine *m, Op op) {
  bool is_arith = op_in_dialect(op, "arith") || op_is(op, "builtin.unrealized_conversion_cast");
  Step *step = is_arith ? step_arith : is_known(op) ? find_step(op) : NULL;
  if (step) step(m, op);
  else if (!is_known(op) || !step_elementwise(m, op))
    fail(m, op, arena_printf(&m->arena, "the interpreter does not know %s", op_name(op)));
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
  Machine machine = {.observed = observed, .lanes = 1, .end = 1}, *m = &machine;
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
