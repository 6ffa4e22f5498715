// The chips' parameters, and what an instruction costs by itself.
#include "model/model.h"

#include <locale.h>
#include <math.h>
#include <string.h>

#define ON_A2A3(name, a2a3, a5) .name = (a2a3),
#define ON_A5(name, a2a3, a5) .name = (a5),
static const PtoTiming chips[] = {[PTO_CHIP_A2A3] = {PTO_TIMINGS(ON_A2A3)},
                                  [PTO_CHIP_A5] = {PTO_TIMINGS(ON_A5)}};

const PtoTiming *pto_timing(PtoChip chip) {
  return (size_t)chip < COUNT_OF(chips) ? &chips[chip] : NULL;
}

static double *parameter_named(PtoTiming *timing, const char *name, size_t length) {
#define MATCH(field, ...)                                                                          \
  if (length == strlen(#field) && memcmp(name, #field, length) == 0) return &timing->field;
  PTO_TIMINGS(MATCH)
#undef MATCH
  return NULL;
}

static double read_number(const char *text, char **out_end) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  double number = strtod_l(text, out_end, plain);
  freelocale(plain);
  return number;
}

static bool lay_over(PtoTiming *timing, const char *text, PtoError *error) {
  for (; text && *text; text += *text == ',') {
    size_t length = strcspn(text, "=,");
    double *parameter = parameter_named(timing, text, length);
    if (!parameter)
      return pto_fail(error, "PTO_MODEL: '%.*s' is no parameter of the cost model", (int)length,
                      text);
    char *end = (char *)text + length;
    *parameter = *end == '=' ? read_number(end + 1, &end) : NAN;
    if (!(*parameter >= 1e-6 && *parameter <= 1e6) || (*end && *end != ','))
      return pto_fail(error, "PTO_MODEL: '%.*s' expects a number from 1e-6 to 1e6", (int)length,
                      text);
    text = end;
  }
  return true;
}

bool pto_timing_read(PtoChip chip, PtoTiming *out_timing, PtoError *error) {
  const PtoSoc *part = pto_soc(chip, error);
  *out_timing = *pto_timing(chip);
  return part && lay_over(out_timing, part->timing, error) &&
         lay_over(out_timing, getenv("PTO_MODEL"), error);
}

void timing_of_launch(PtoTiming *timing) {
  timing->launch_us = timing->kernel_us;
  timing->dispatch_us = timing->block_us;
  timing->start_us = timing->block_start_us;
  timing->submit_us = 0;
}

enum { REPEAT_BYTES = 256, BLOCK_BYTES = 32, BOX_ROWS = 16, CUBE_START = 6 };

// Cycles before the first repeat of 256 bytes, for each, and after the last. A slope of 0 is a
// parameter.
typedef struct {
  double head, slope, tail;
} VectorCost;

static const VectorCost one_source = {13, 1, 18},
                        vector_costs[PTO_COST_COUNT] = {
                            [PTO_COST_ADD] = {10, 0, 14},    [PTO_COST_MUL] = {10, 0, 15},
                            [PTO_COST_DIV] = {11, 4, 19},    [PTO_COST_EXP] = {13, 0, 18},
                            [PTO_COST_SQRT] = {14, 2, 25},   [PTO_COST_CONVERT] = {14, 0, 18},
                            [PTO_COST_REDUCE] = {14, 7, 32}, [PTO_COST_SHUFFLE] = {14, 8, 32},
                            [PTO_COST_SORT] = {14, 0, 32}};

static double units(int64_t size, int64_t unit) { return ceil((double)size / (double)unit); }

// The unit takes at most one repeat in a cycle.
static VectorCost fitted(const PtoTiming *timing, PtoCost kind) {
  VectorCost cost = vector_costs[kind];
  if (cost.slope == 0)
    cost.slope = kind == PTO_COST_SORT ? timing->sort_repeat : fmax(timing->vector_repeat, 1);
  return cost;
}

static PtoCycles vector_cycles(const PtoTiming *timing, const PtoWork *work) {
  VectorCost cost = fitted(timing, work->cost), add = fitted(timing, PTO_COST_ADD);
  double lines = (double)work->lines, each = units(work->line_bytes, REPEAT_BYTES);
  if (work->cost == PTO_COST_REDUCE && each > 1) // halves the lines until each is one repeat
    return (PtoCycles){ceil(log2(each)) * (add.head + add.tail) + lines * (each - 1) * add.slope +
                           cost.head + lines * cost.slope,
                       cost.tail};
  if (work->sources < 2 && (work->cost == PTO_COST_ADD || work->cost == PTO_COST_MUL))
    cost = one_source;
  return (PtoCycles){cost.head + lines * each * cost.slope, cost.tail};
}

static double rate_between(const PtoTiming *timing, int from, int to) {
  switch (from) {
  case PTO_GLOBAL: return to == PTO_VEC ? timing->load_vec_rate : timing->load_mat_rate;
  case PTO_ACC: return to == PTO_GLOBAL ? timing->store_acc_rate : timing->acc_to_chip_rate;
  case PTO_VEC:
    return to == PTO_GLOBAL ? timing->store_vec_rate
           : to == PTO_VEC  ? timing->vec_to_vec_rate
                            : timing->vec_to_mat_rate;
  default:
    return to == PTO_LEFT    ? timing->mat_to_left_rate
           : to == PTO_RIGHT ? timing->mat_to_right_rate
                             : timing->other_rate;
  }
}

// Each line to or from global memory is a burst, and a short one costs as much as a full one.
static PtoCycles copy_cycles(const PtoTiming *timing, const PtoWork *work) {
  bool is_far = work->from == PTO_GLOBAL || work->to == PTO_GLOBAL;
  double bytes = units(work->line_bytes, BLOCK_BYTES) * BLOCK_BYTES,
         rate = rate_between(timing, work->from, work->to);
  double each = is_far ? fmax(bytes, timing->burst_bytes) / rate + timing->burst : bytes / rate;
  return (PtoCycles){timing->move_start + (double)work->lines * each,
                     is_far ? timing->hit_latency : timing->move_start};
}

PtoCycles pto_work_cycles(const PtoTiming *timing, const PtoWork *work) {
  double link = timing->link_us * timing->clock_ghz * 1000;
  switch (work->cost) {
  case PTO_COST_FREE:
  case PTO_COST_SYNC: return (PtoCycles){0, 0};
  case PTO_COST_SCALAR: return (PtoCycles){timing->scalar_access, 0};
  case PTO_COST_SIGNAL: return (PtoCycles){link, 0};
  case PTO_COST_REMOTE:
    return (PtoCycles){(double)(work->lines * work->line_bytes) / timing->link_rate, link};
  case PTO_COST_LOAD:
  case PTO_COST_STORE:
  case PTO_COST_MOVE: return copy_cycles(timing, work);
  case PTO_COST_MATMUL:
    return (PtoCycles){CUBE_START + units(work->lines, BOX_ROWS) * units(work->columns, BOX_ROWS) *
                                        units(work->line_bytes, BLOCK_BYTES) * (1 + work->is_f32),
                       0};
  default: return vector_cycles(timing, work);
  }
}
