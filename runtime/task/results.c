// Follows the manifest's "result_sizes". ptoc/results.h describes the steps.
#include "ptoc/results.h"
#include "task/program.h"
#include "task/support.h"

#include <cjson/cJSON.h>
#include <string.h>

typedef struct {
  const char *text;
  size_t name_length;
  int64_t operands[3];
  int count;
} Step;

static Step read_step(const char *text) {
  Step step = {text, .name_length = strcspn(text, " ")};
  for (char *at = (char *)text + step.name_length; *at && step.count < 3;)
    step.operands[step.count++] = strtoll(at, &at, 10);
  return step;
}

static bool is(const Step *step, const char *name, int count) {
  return step->count == count && strlen(name) == step->name_length &&
         strncmp(step->text, name, step->name_length) == 0;
}

// Its operands are values by now.
static bool calculate(const Step *step, int64_t *out) {
  int64_t x = step->operands[0], y = step->operands[1];
  if (is(step, "add", 2)) return !__builtin_add_overflow(x, y, out);
  if (is(step, "sub", 2)) return !__builtin_sub_overflow(x, y, out);
  if (is(step, "mul", 2)) return !__builtin_mul_overflow(x, y, out);
  bool divides = y != 0 && x != INT64_MIN;
  int64_t quotient = divides ? x / y : 0, rest = divides ? x % y : 0;
  const struct {
    const char *name;
    bool defined;
    int64_t value;
  } rows[] = {{"div", divides, quotient},
              {"rem", divides, rest},
              {"floordiv", divides, quotient - (rest && (rest < 0) != (y < 0))},
              {"ceildiv", divides, quotient + (rest && (rest < 0) == (y < 0))},
              {"min", true, x < y ? x : y},
              {"max", true, x > y ? x : y},
              {"eq", true, x == y},
              {"ne", true, x != y},
              {"lt", true, x < y},
              {"le", true, x <= y},
              {"gt", true, x > y},
              {"ge", true, x >= y}};
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    *out = rows[i].value;
    if (is(step, rows[i].name, 2)) return rows[i].defined;
  }
  *out = is(step, "result", 1) ? x : x ? y : step->operands[2];
  return is(step, "result", 1) || is(step, "select", 3);
}

static bool evaluate(const PtoProgram *program, const PtoArgument *arguments, Step step,
                     int64_t *values, int64_t place) {
  int64_t first = step.operands[0], axis = step.operands[1];
  if (is(&step, "constant", 1)) return values[place] = first, true;
  if (is(&step, "scalar", 1) || is(&step, "size", 2)) {
    if (first < 0 || (size_t)first >= program->parameter_count || axis < 0 || axis >= PTO_MAX_RANK)
      return false;
    values[place] = step.count == 1 ? arguments[first].integer : arguments[first].shape[axis];
    return true;
  }
  for (int i = 0; i < step.count; i++) {
    if (step.operands[i] < 0 || step.operands[i] >= place) return false;
    step.operands[i] = values[step.operands[i]];
  }
  return calculate(&step, &values[place]);
}

// The next size of a result that is not yet known, or NULL.
static int64_t *open_size(const PtoProgram *program, PtoArgument *arguments) {
  for (size_t i = 0; i < program->parameter_count; i++)
    for (int axis = 0; program->parameters[i].returned && axis < arguments[i].rank; axis++)
      if (arguments[i].shape[axis] == PTO_ANY_SIZE) return &arguments[i].shape[axis];
  return NULL;
}

static bool follow(const PtoProgram *program, const cJSON *steps, PtoArgument *arguments,
                   int64_t *values, PtoError *error) {
  int64_t place = 0;
  for (const cJSON *item = steps ? steps->child : NULL; item; item = item->next, place++) {
    Step step = read_step(cJSON_IsString(item) ? item->valuestring : "");
    if (!evaluate(program, arguments, step, values, place))
      return pto_fail(error, "%s: cannot find the size of a result: the step '%.100s' has no value",
                      program->name, step.text);
    int64_t *size = is(&step, "result", 1) ? open_size(program, arguments) : NULL;
    if (size && values[place] < 0)
      return pto_fail(error, "%s: a result would have the size %" PRId64, program->name,
                      values[place]);
    if (size) *size = values[place];
  }
  return !open_size(program, arguments) ||
         pto_fail(error, "%s: the manifest does not give the size of a result", program->name);
}

bool pto_program_shape_results(const PtoProgram *program, PtoArgument *arguments, PtoError *error) {
  for (size_t i = 0; i < program->parameter_count; i++) {
    const PtoParameter *parameter = &program->parameters[i];
    if (!parameter->returned) continue;
    arguments[i] = (PtoArgument){.dtype = parameter->dtype, .rank = parameter->rank};
    memcpy(arguments[i].shape, parameter->shape, sizeof parameter->shape);
  }
  const cJSON *steps = cJSON_GetObjectItemCaseSensitive(program->manifest, "result_sizes");
  int64_t *values = calloc((size_t)cJSON_GetArraySize(steps) + 1, sizeof *values);
  bool ok =
      values ? follow(program, steps, arguments, values, error) : pto_fail(error, "out of memory");
  free(values);
  return ok;
}
