#include "driver/verify.h"
#include "interpret/interpret.h"
#include "ir/names.h"
#include "ir/types.h"
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static int64_t element_count(const PtoArgument *argument) {
  int64_t count = argument->rank != PTO_SCALAR_RANK;
  for (int d = 0; d < argument->rank; d++) count *= argument->shape[d];
  return count;
}

// Makes `copies` the user's arguments again.
static PtoArgument *restore(Verifier *v, PtoArgument *copies) {
  bool fresh = !copies;
  if (fresh) copies = ARENA_NEW(v->arena, PtoArgument, v->options->count);
  for (size_t i = 0; i < v->options->count; i++) {
    const PtoArgument *given = &v->options->arguments[i];
    size_t bytes = (size_t)element_count(given) * pto_dtype_size(given->dtype);
    if (fresh) copies[i] = *given;
    if (fresh && bytes) copies[i].data = arena_alloc(v->arena, bytes);
    if (bytes) memcpy(copies[i].data, given->data, bytes);
  }
  return copies;
}

static bool suits(Value parameter, const PtoArgument *argument) {
  Shape shape = value_shape(parameter);
  const PtoFormat *dtype = dtype_of(shape.elem);
  for (int d = 0; d < shape.rank; d++)
    if (argument->shape[d] < 0 || (shape.dims[d] != DYNAMIC && shape.dims[d] != argument->shape[d]))
      return false;
  return shape.rank == argument->rank && dtype && dtype->id == argument->dtype;
}

static bool interpret_as_written(Verifier *v, Op entry, const char *directory) {
  if (!ops_named(v->arena, entry, "pto_tensor.observe").len)
    return interpret(entry, v->expected, v->options->count, NULL);
  const char *path = arena_printf(v->arena, "%s/observed.f64", directory);
  FILE *file = fopen(path, "we");
  bool ran = file && interpret(entry, v->expected, v->options->count, file);
  bool written = file && !ferror(file);
  if (file && fclose(file) == 0 && written) return ran;
  return loc_error(op_loc(entry), "cannot write %s: %s", path, strerror(errno));
}

bool verify_start(Verifier *v, Op entry, const char *directory) {
  if (!v->options->arguments) return true;
  Block body = op_body(entry, 0);
  Op exit = block_terminator(body);
  int parameters = block_arg_count(body), count = parameters + op_operand_count(exit);
  if ((size_t)count != v->options->count)
    return loc_error(op_loc(entry), "verifying expects %d arguments and results, not %zu", count,
                     v->options->count);
  v->elements = ARENA_NEW(v->arena, Type, count);
  v->names = ARENA_NEW(v->arena, const char *, count);
  for (int i = 0; i < count; i++) {
    Value value = i < parameters ? block_arg(body, i) : op_operand(exit, i - parameters);
    v->elements[i] = value_shape(value).elem;
    v->names[i] = value_name(value) ? value_name(value) : arena_printf(v->arena, "argument %d", i);
    if (!suits(value, &v->options->arguments[i]))
      return loc_error(op_loc(entry), "verifying expects %s for '%s'",
                       type_text(value_type(value)).s, v->names[i]);
  }
  v->last_text = ir_text(v->arena, op_parent(entry));
  v->expected = restore(v, NULL);
  return interpret_as_written(v, entry, directory);
}

static const char *position_text(Arena *arena, const PtoArgument *argument, int64_t flat) {
  Shape position = {.rank = argument->rank};
  for (int d = argument->rank; d--; flat /= argument->shape[d])
    position.dims[d] = flat % argument->shape[d];
  return arena_printf(arena, "%s", shape_text(position).s);
}

static bool compare(const Verifier *v, Loc loc, const char *culprit) {
  for (size_t i = 0; i < v->options->count; i++) {
    int64_t count = element_count(&v->actual[i]), wrong = 0, first = 0;
    for (int64_t at = count; at--;) {
      double was = read_number(v->elements[i], v->expected[i].data, at);
      double is = read_number(v->elements[i], v->actual[i].data, at);
      double allowed = v->options->absolute + v->options->relative * fabs(was);
      if (is != was && !(isnan(is) && isnan(was)) && !(isfinite(was) && fabs(is - was) <= allowed))
        wrong++, first = at;
    }
    if (wrong)
      return loc_error(
          loc, "%s changed %" PRId64 " of the %" PRId64 " values of '%s': %s is %.9g, and was %.9g",
          culprit, wrong, count, v->names[i], position_text(v->arena, &v->actual[i], first),
          read_number(v->elements[i], v->actual[i].data, first),
          read_number(v->elements[i], v->expected[i].data, first));
  }
  return true;
}

bool verify_pass(Verifier *v, Op entry, const char *pass) {
  if (!v->expected) return true;
  const char *text = ir_text(v->arena, op_parent(entry));
  if (strcmp(text, v->last_text) == 0) return true;
  v->last_text = text;
  v->actual = restore(v, v->actual);
  if (!interpret(entry, v->actual, v->options->count, NULL))
    return loc_error(op_loc(entry), "the program fails after the pass %s", pass);
  return compare(v, op_loc(entry), arena_printf(v->arena, "the pass %s", pass));
}

bool verify_program(Verifier *v, const Program *program, const char *directory) {
  if (!v->expected) return true;
  PtoError error;
  PtoProgram *compiled = pto_program_open(directory, &error);
  v->actual = restore(v, v->actual);
  bool ran = compiled &&
             pto_program_run(compiled, v->actual, v->options->count, (PtoRunOptions){0}, &error);
  if (compiled) pto_program_close(compiled);
  return ran ? compare(v, program->loc, "lowering to the ISA, or an instruction,")
             : loc_error(program->loc, "the program fails once it is lowered to the ISA: %s",
                         error.message);
}
