// Times a vector function by its instructions, and records it as one action of the vector pipe.
// The unit renames registers and runs ahead, so an instruction starts when its sources are ready
// and its port has taken all the earlier ones. Only mem_bar holds instructions back.
#include "model/recorder.h"

// Times are kept in halves of a cycle, since two instructions may start in one.
enum { HALVES = 2 };

static uint32_t later(uint32_t a, uint32_t b) { return a > b ? a : b; }

// For how long an instruction takes each port. In a cycle the unit starts two loads, or a load and
// a store; and two simple instructions. The others take as long as a tile instruction's repeat.
static const uint8_t occupancy[PTO_COST_COUNT][VF_PORTS] = {
    [PTO_COST_LOAD] = {[VF_MEMORY] = 1},     [PTO_COST_STORE] = {[VF_MEMORY] = 1, [VF_STORES] = 2},
    [PTO_COST_SHUFFLE] = {[VF_MEMORY] = 20}, // gathers and scatters
    [PTO_COST_SCALAR] = {[VF_MASKS] = 1},    [PTO_COST_ADD] = {[VF_ARITHMETIC] = 1},
    [PTO_COST_MUL] = {[VF_ARITHMETIC] = 1},  [PTO_COST_CONVERT] = {[VF_ARITHMETIC] = 2},
    [PTO_COST_EXP] = {[VF_ARITHMETIC] = 2},  [PTO_COST_SQRT] = {[VF_ARITHMETIC] = 4},
    [PTO_COST_DIV] = {[VF_ARITHMETIC] = 8},  [PTO_COST_REDUCE] = {[VF_ARITHMETIC] = 14},
};

static void hold_until(VfClock *clock, uint32_t time, bool only_memory) {
  for (int port = 0; port < (only_memory ? VF_MASKS : VF_PORTS); port++)
    clock->free[port] = later(clock->free[port], time);
}

static void begin(Recorder *recorder, PtoSite site) {
  VfClock *clock = &recorder->state.vf;
  recorder->state.delay += (float)recorder->recording->timing.issue;
  *clock = (VfClock){.is_open = true, .site = site, .delay = recorder->state.delay};
}

void record_vf_end(Recorder *recorder) {
  VfClock *clock = &recorder->state.vf;
  if (!clock->is_open) return;
  // A vector function's loops are the unit's own. The scalar work of threads goes a warp at a time.
  double scalar = recorder->core->tiles->threads ? recorder->state.delay - clock->delay : 0;
  recorder->state.delay = clock->delay;
  recorder->opcode = PTO_OP_VF, recorder->site = clock->site;
  uint32_t busy = 0;
  for (int port = 0; port < VF_PORTS; port++) busy = later(busy, clock->free[port]);
  busy = later(busy, clock->last_start);
  recorder_add(recorder, (Action){.kind = ACT_WORK,
                                  .pipe = PTO_PIPE_V,
                                  .busy = (float)(recorder->recording->timing.function_start +
                                                  (double)busy / HALVES + scalar / PTO_WARP),
                                  .latency = (float)(later(clock->end, busy) - busy) / HALVES});
  clock->is_open = clock->is_scoped = false;
}

static uint32_t ready(const Recorder *recorder, const VfRegister *source) {
  return (uint32_t)vf_note(&recorder->ready, source);
}

void record_vf(Recorder *recorder, const VfStep *step) {
  VfClock *clock = &recorder->state.vf;
  if (step->op == PTO_VF_ASSIGN || step->op == PTO_VF_DECLARE)
    return vf_set_note(&recorder->ready, step->result, ready(recorder, step->a));
  if (step->op >= PTO_VF_BEGIN) record_vf_end(recorder);
  if (step->op == PTO_VF_END) return;
  if (!clock->is_open) begin(recorder, step->site);
  if (step->op == PTO_VF_BEGIN) return (void)(clock->is_scoped = true);
  if (step->op == PTO_VF_mem_bar) return hold_until(clock, clock->memory_end, true);

  const VfRow *row = step->row;
  uint32_t start = later(later(ready(recorder, step->a), ready(recorder, step->b)),
                         later(ready(recorder, step->mask), ready(recorder, vf_carry_in(step))));
  if (row->accumulates || step->modes & PTO_VF_MERGES)
    start = later(start, ready(recorder, step->result));
  start = start > clock->end ? 0 : start; // a register from an earlier function
  for (int port = 0; port < VF_PORTS; port++) {
    if (!occupancy[row->cost][port]) continue;
    start = later(start, clock->free[port]);
    clock->free[port] += occupancy[row->cost][port] *
                         (step->op == PTO_VF_vldsx2 || step->op == PTO_VF_vstsx2 ? 2 : 1);
  }
  uint32_t end = start + HALVES * (uint32_t)row->latency;
  vf_set_note(&recorder->ready, step->result, end);
  vf_set_note(&recorder->ready, step->second, end);
  clock->last_start = later(clock->last_start, start);
  clock->end = later(clock->end, end);
  if (row->touches_memory) clock->memory_end = later(clock->memory_end, end);
}
