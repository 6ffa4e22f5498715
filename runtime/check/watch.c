// Where instructions, and accesses through pointers, enter the checker.
#include "check/watch.h"

#include "check/checker.h"
#include "ptoc/pointers.h"
#include "task/run.h"
#include "tile/fabric.h"
#include "tile/host.h"

static void keep_inside(void *core, PtoStep *step) {
  for (int i = 0; i < step->access_count; i++)
    if (!step->accesses[i].tile) bounds_keep(core, step, &step->accesses[i]);
}

// Only its tiles tell for what a kernel was compiled. An intrinsic, which is a chip's, has none.
static bool is_without_rules(const PtoStep *step) {
  for (int i = 0; step->operands[0] && i < step->access_count; i++) {
    const PtoTile *tile = step->accesses[i].tile;
    if (tile && !tile->type->is_conv && !(step->traits & PTO_ON_DEVICE))
      return !tile->type->has_rules;
  }
  return false;
}

// Most steps have no bearing on ranks, signals or asynchronous copies.
static bool comm_is_due(const Checker *checker, const PtoStep *step) {
  return pto_fabric.capacity || checker->comm.copy_count || step->pipe == PTO_PIPE_S;
}

static void check(void *context, PtoStep *step) {
  Checker *checker = context;
  if (checker->is_unasked && is_without_rules(step))
    return (void)(step->core->observer = NULL, step->core->vf_observer = NULL);
  if (checker->is_storing) global_end_stores(checker);
  if (step->call->opcode == PTO_OP_TASSIGN) return;
  if (comm_is_due(checker, step)) comm_check(checker, step);
  if (!scalars_step(checker, step)) {
    if (checker->scalars.stream_count) scalars_settle(checker);
    if (!pipes_step(checker, step) && !cores_step(checker, step)) access_step(checker, step);
  }
  if (comm_is_due(checker, step)) comm_record(checker, step);
}

static bool check_vf(void *context, const VfStep *step) {
  Checker *checker = context;
  if (checker->is_storing) global_end_stores(checker);
  if (checker->scalars.stream_count) scalars_settle(checker);
  lanes_step(checker, step);
  return true;
}

static void begin_checking(Checker *checker, PtoCore *tiles) {
  checker->tile_core = tiles;
  checker->sequential = checker->uses_fifos = checker->has_flushed = checker->is_storing = false;
  checker->contests.count = 0;
  checker->held = NULL;
  checker->heard_after = 0;
  pipes_reset(checker);
  comm_reset(checker);
  scalars_reset(checker);
  lanes_reset(checker);
  past_clear(&checker->past);
  checker->tiles = (Shadow){.past = &checker->past};
  tiles->observer = check;
  tiles->vf_observer = check_vf;
  tiles->observer_context = checker;
  tiles->observes_parts = true;
}

void watch_begin(Observer *observer, Core *core, const void *stack_top) {
  PtoCore *tiles = core->tiles;
  tiles->observer = keep_inside;
  tiles->after_step = NULL;
  tiles->vf_observer = NULL;
  tiles->observer_context = core;
  tiles->observes_parts = tiles->skips = tiles->silent = core->takes_addresses = false;
  if (!core->task->observation) return;
  if (!core->observation && !(core->observation = calloc(1, sizeof(Checker))))
    return (void)pto_core_fault(tiles, "no memory for the checker");
  Checker *checker = core->observation;
  begin_checking(checker, tiles);
  checker->core = core;
  checker->task = core->task->observation;
  checker->run = (RunChecker *)observer;
  checker->stack_top = (uintptr_t)stack_top;
  checker->is_alone = core->task->member_count == 1;
  checker->is_joined = pto_block_is_joined();
  checker->number = core->info.is_cube ? CUBE_CORE : core->info.sub_index;
  checker->place = (Place){core->task->label.id, core->info.index, checker->number};
  checker->chip = &pto_chips[core->scheduler->program->chip];
  checker->sequential = checker->chip->is_host;
}

static void settle(Checker *checker) {
  scalars_settle(checker);
  values_drop_scalar(checker);
}

void watch_stop(Observer *observer, Core *core) {
  (void)observer;
  if (core->tiles->observer == check) settle(core->observation);
}

void watch_end(Observer *observer, Core *core) {
  (void)observer;
  Checker *checker = core->observation;
  if (core->tiles->observer != check || pto_core_failed(core->tiles)) return;
  settle(checker);
  pipes_end(checker);
  cores_end(checker);
  comm_end(checker);
}

// A chip's own address is no pointer here, and nothing lies behind the end of a space.
static void keep_pointer(PtoCore *tiles, uintptr_t address, size_t size, const void *code) {
  enum { LOWEST_HOST_ADDRESS = 4 << 20 };
  int space = 0;
  while (space < PTO_TILE_SPACES &&
         address - (uintptr_t)tiles->spaces[space].data >= PTO_SPACE_ALIGNMENT)
    space++;
  PtoMemory memory = space < PTO_TILE_SPACES ? tiles->spaces[space] : (PtoMemory){0};
  uintptr_t offset = address - (uintptr_t)memory.data;
  if (offset >= LOWEST_HOST_ADDRESS || offset + size <= memory.size) return;
  PtoSite site = source_of(code);
  const char *file = site.file ? site.file : "?";
  if (memory.data)
    pto_core_fault(tiles,
                   "%s:%d: a pointer reaches byte %" PRIuPTR " of the %s space, which has %zu",
                   file, site.line, offset, pto_space_name(space), memory.size);
  else
    pto_core_fault(tiles,
                   "%s:%d: a pointer holds the address %#" PRIxPTR
                   "; reach a tile's bytes through its data()",
                   file, site.line, address);
  free((char *)site.file);
  pto_block_yield(); // which ends the block
}

// Most accesses are to the code's own variables.
void pto_pointer_access(const void *address, size_t size, int how, const void *code) {
  enum { NEAR = 4096 }; // to this frame, and so on the stack
  Core *core = core_current();
  if (core && size && (uintptr_t)address - (uintptr_t)__builtin_frame_address(0) > NEAR) {
    keep_pointer(core->tiles, (uintptr_t)address, size, code);
    OBSERVER_TELL(core->scheduler->observer, pointer, core, (uintptr_t)address);
  }
  Run *run = core ? NULL : run_if_healthy();
  if (core ? core->tiles->observer != check : !run || !run->scheduler.options.check) return;
  Checker *block = core ? core->observation : NULL;
  RunChecker *whole = core ? NULL : (RunChecker *)run->scheduler.observer;
  Range range = {(uintptr_t)address, (uintptr_t)address + size};
  Range stack = {(uintptr_t)__builtin_frame_address(0), core ? block->stack_top : whole->stack_top};
  if (core && core->tiles->threads) stack.end = core->tiles->thread_stack;
  if (range.end <= range.begin || range_holds(stack, range)) return;
  if (core) scalars_see(block, range, how, code);
  else run_see(whole, range, how, code);
}

// A host program's thread is a run of its own, from one kernel's end to the next.
static void end_host_kernel(Checker *checker) {
  RunChecker *run = checker->run;
  settle(checker);
  pipes_end(checker);
  global_check_results(run);
  shadow_clear(&run->elsewhere.bytes);
  PtoError faults;
  pto_fail(&faults, "%s", checker->tile_core->fault);
  if (findings_conclude(&run->findings, "", &faults)) return;
  checker->tile_core->fault[0] = '\0';
  pto_core_fault(checker->tile_core, "%s", faults.message);
}

static void check_host(PtoCore *core) {
  Checker *checker = core->observer_context;
  if (checker) {
    end_host_kernel(checker);
  } else {
    PtoRunOptions options = {0};
    PtoError error;
    if (!run_resolve_check(&options, &error))
      return (void)pto_core_fault(core, "%s", error.message);
    if (options.no_check) return;
    struct {
      Checker checker;
      TaskChecker task;
      RunChecker run;
    } *all = calloc(1, sizeof *all);
    if (!all) return (void)pto_core_fault(core, "no memory for the checker");
    checker = &all->checker;
    checker->task = &all->task, checker->run = &all->run;
    checker->is_unasked = !options.check;
    checker->chip = pto_chips; // until a tile says otherwise
    run_init(&all->run);
    all->run.elsewhere.is_result = true;
  }
  begin_checking(checker, core);
}

__attribute__((constructor)) static void install(void) { pto_host_check = check_host; }
