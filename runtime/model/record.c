// Watches a block's instructions, and decides which of them a dry run may leave out.
#include "check/watch.h"
#include "model/recorder.h"

// For the scalar unit and the orchestration, before they read global memory. False, and the run
// must fail, if a dry run cannot know what is there.
static bool may_read(Observer *observer, const PtoTensor *tensor) {
  Recording *recording = (Recording *)observer;
  if (recording->computes || (tensor && tensor->read_only)) return true;
  recording->needs_values = true;
  return false;
}

// Whether the kernel can go on without the results of earlier instructions.
static bool needs_no_values(const Recorder *recorder, const PtoStep *step) {
  Observer *observer = &recorder->recording->observer;
  switch (step->call->opcode) {
  case PTO_OP_load_scalar:
    return may_read(observer,
                    tensor_holding(recorder->core->task, (uintptr_t)step->accesses[0].view.data));
  case PTO_OP_TMRGSORT: // which may say how much it took from each list
    return !step->operands[6] || may_read(observer, NULL);
  case PTO_OP_GetValue:
  case PTO_OP_dcci: return may_read(observer, NULL);
  default: return true;
  }
}

static bool is_skipped(const Recorder *recorder, const PtoStep *step, PtoCost cost) {
  PtoOpcode opcode = step->call->opcode;
  if (opcode == PTO_OP_TPRINT || cost == PTO_COST_REMOTE || cost == PTO_COST_SIGNAL) return true;
  if (opcode == PTO_OP_TPUSH && !step->operands[1]) return false; // only a signal
  if (cost == PTO_COST_FREE || cost == PTO_COST_SYNC) return false;
  return (!recorder->recording->computes && cost != PTO_COST_SCALAR) ||
         writes_elsewhere(recorder, step);
}

static void observe(void *context, PtoStep *step) {
  Recorder *recorder = context;
  PtoCost cost = pto_instruction(step->call->opcode)->cost;
  step->core->skips = is_skipped(recorder, step, cost);
  if (cost == PTO_COST_FREE || step->call->opcode == PTO_OP_TPRINT) return;
  recorder->inner(recorder->inner_context, step);
  if (!needs_no_values(recorder, step)) pto_core_fault(step->core, "a dry run has no values");
  if (pto_core_failed(step->core)) return;
  if (step->core->threads)
    return (void)(recorder->state.delay += (float)recorder->recording->timing.scalar_access);
  if (!recorder->state.vf.is_scoped) record_vf_end(recorder);
  recorder->opcode = step->call->opcode;
  recorder->site = step->call->site;
  if (cost != PTO_COST_SCALAR)
    recorder->state.delay += cost == PTO_COST_SYNC ? 1 : (float)recorder->recording->timing.issue;
  if (!record_order(recorder, step, cost)) record_work(recorder, step, cost);
}

static bool observe_vf(void *context, const VfStep *step) {
  Recorder *recorder = context;
  record_vf(recorder, step);
  return recorder->recording->computes &&
         (!recorder->inner_vf || recorder->inner_vf(recorder->inner_context, step));
}

// The scalar unit's own work delays whatever it issues next.

static Recorder *recorder_of(const Core *core) {
  return core && core->tiles->observer == observe ? core->tiles->observer_context : NULL;
}

void pto_model_branch(void) {
  Recorder *recorder = recorder_of(core_current());
  if (recorder) recorder->state.delay += (float)recorder->recording->timing.scalar_branch;
}

static void follow(Observer *observer, Core *core, uintptr_t address) {
  const PtoTiming *timing = &((Recording *)observer)->timing;
  Recorder *recorder = recorder_of(core);
  PtoMemory vec = core->tiles->spaces[PTO_VEC];
  if (recorder && address - (uintptr_t)vec.data < vec.size)
    recorder->state.delay += (float)timing->scalar_access;
  else if (recorder && tensor_holding(core->task, address))
    recorder->state.delay += (float)timing->scalar_global;
}

static Recorder *take_recorder(Recording *recording, Core *core) {
  pthread_mutex_lock(&recording->lock);
  Recorder *recorder = recording->recorders;
  while (recorder && recorder->core) recorder = recorder->next;
  if (!recorder && (recorder = calloc(1, sizeof *recorder))) {
    recorder->next = recording->recorders;
    recorder->recording = recording;
    recording->recorders = recorder;
  }
  if (recorder) recorder->core = core;
  pthread_mutex_unlock(&recording->lock);
  return recorder;
}

static void begin(Observer *observer, Core *core, const void *stack_top) {
  watch_begin(observer, core, stack_top);
  PtoCore *tiles = core->tiles;
  Recorder *recorder = take_recorder((Recording *)observer, core);
  if (recorder) recorder->actions.count = recorder->addresses.count = 0;
  if (!recorder || !VECTOR_PUSH(&recorder->actions, (Action){0}))
    return (void)pto_core_fault(tiles, "no memory for the cost model");
  recorder->state = (struct RecorderState){0};
  recorder->inner = tiles->observer;
  recorder->inner_context = tiles->observer_context;
  recorder->inner_vf = tiles->vf_observer;
  tiles->observer = observe;
  tiles->vf_observer = observe_vf;
  tiles->observer_context = recorder;
  tiles->silent = true;
}

static void end(Observer *observer, Core *core) {
  (void)observer;
  Recorder *recorder = recorder_of(core);
  if (!recorder || pto_core_failed(core->tiles)) return;
  record_vf_end(recorder);
  if (recorder->state.delay > 0) // the last of its scalar work
    recorder_add(recorder, (Action){.kind = ACT_BARRIER, .pipe = PTO_PIPE_S});
  recorder_finish(recorder);
}

const Observer recording_observer = {.is_silent = true,
                                     .may_read = may_read,
                                     .begin_block = begin,
                                     .end_block = end,
                                     .pointer = follow};
