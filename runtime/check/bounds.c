// Keeps accesses to global memory inside the tensors of their task.
#include "check/checker.h"
#include "tile/fabric.h"

#include <sys/mman.h>
#include <unistd.h>

static Range buffer_of(const PtoTensor *tensor) {
  return (Range){tensor->address, tensor->address + tensor->size};
}

// From a view's first element to its last.
static Range elements_of(const PtoTensor *tensor) {
  size_t size = pto_abi_dtype_size(tensor->dtype);
  uintptr_t begin = tensor->address + tensor->offset * size;
  return (Range){begin, begin + tensor->extent * size};
}

// All windows are laid out alike, so bytes of another rank's are judged as those of this one's.
// Gives that rank, or -1 if the range is left as it is.
static int bring_home(Range *range) {
  Spot spot = fabric_locate(range->begin);
  if (spot.rank < 0 || spot.rank == pto_fabric.self.rank) return -1;
  uintptr_t begin = (uintptr_t)pto_fabric.windows[pto_fabric.self.rank] + spot.offset;
  *range = (Range){begin, begin + (range->end - range->begin)};
  return spot.rank;
}

static uintptr_t distance(Range range, uintptr_t address) {
  return address < range.begin ? range.begin - address
         : address < range.end ? 0
                               : address - range.end + 1;
}

// An access most likely means the tensor that is nearest to it. -1 when the task has none.
static int nearest_tensor(const Task *task, uintptr_t address) {
  int best = task->tensor_count - 1;
  for (int i = best; i-- > 0;)
    if (distance(elements_of(&task->tensors[i]), address) <=
        distance(elements_of(&task->tensors[best]), address))
      best = i;
  return best;
}

static void append_tensor(const Core *core, int index, PtoError *text) {
  const PtoTensor *tensor = &core->task->tensors[index];
  const char *name = run_argument_name(core->scheduler, tensor->address);
  if (name && range_holds(elements_of(tensor), buffer_of(tensor))) error_append(text, "'%s'", name);
  else if (name) error_append(text, "the task's tensor %d, a part of '%s'", index, name);
  else error_append(text, "the task's tensor %d", index);
}

void bounds_describe(const Core *core, Range range, PtoError *text) {
  int rank = bring_home(&range);
  int index = core ? nearest_tensor(core->task, range.begin) : -1;
  if (index < 0)
    return error_append(text, "bytes %#" PRIxPTR " to %#" PRIxPTR " of global memory", range.begin,
                        range.end);
  uintptr_t base = elements_of(&core->task->tensors[index]).begin;
  error_append(text, "bytes %" PRIdPTR " to %" PRIdPTR " of ", (intptr_t)(range.begin - base),
               (intptr_t)(range.end - base));
  append_tensor(core, index, text);
  if (rank >= 0) error_append(text, " on rank %d", rank);
}

static bool is_mapped(uint64_t address) {
  uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
  unsigned char resident;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): whether it is a pointer is the question
  return mincore((void *)(uintptr_t)(address - address % page), 1, &resident) == 0;
}

// A kernel that is handed an address as a scalar may use memory that its task does not declare.
static bool is_undeclared(Core *core, Range range) {
  const Task *task = core->task;
  for (int i = 0; i < task->tensor_count; i++)
    if (range_meets(buffer_of(&task->tensors[i]), range)) return false;
  for (int i = 0; i < task->scalar_count && !core->takes_addresses; i++)
    core->takes_addresses = task->scalars[i] > UINT32_MAX && is_mapped(task->scalars[i]);
  return core->takes_addresses;
}

static const char *verb(const PtoAccess *access) {
  return access->role & PTO_WRITE ? "writes" : "reads";
}

static bool find_range(PtoStep *step, const PtoAccess *access, Range *out_range) {
  return !pto_view_empty(&access->view) &&
         (view_range(&access->view, out_range) ||
          pto_step_fault(
              step, "%s outside its tensor, with an offset or stride that leaves the address space",
              verb(access)));
}

bool bounds_is_private(const PtoCore *core, Range range) {
  uintptr_t own = (uintptr_t)core->workspace.data;
  return range_holds((Range){own, own + core->workspace.size}, range);
}

static void report_outside(Core *core, PtoStep *step, const PtoAccess *access, Range range) {
  Range home = range;
  bring_home(&home);
  if (is_undeclared(core, home)) return;
  PtoError bytes = {""};
  bounds_describe(core, range, &bytes);
  int index = nearest_tensor(core->task, home.begin);
  if (index < 0)
    return (void)pto_step_fault(step, "%s %s, but its task has no tensor", verb(access),
                                bytes.message);
  const PtoTensor *tensor = &core->task->tensors[index];
  Range elements = elements_of(tensor);
  pto_step_fault(step, "%s outside its tensor: %s, which has %" PRIuPTR " (shape %s)", verb(access),
                 bytes.message, elements.end - elements.begin,
                 shape_text_u32(tensor->shape, tensor->rank).text);
}

void bounds_keep(Core *core, PtoStep *step, const PtoAccess *access) {
  Range range;
  if (!find_range(step, access, &range) || bounds_is_private(step->core, range)) return;
  Range home = range;
  if (bring_home(&home) >= pto_fabric.self.count) return; // the gate says that it does not exist
  for (int i = 0; i < core->task->tensor_count; i++)
    if (range_holds(buffer_of(&core->task->tensors[i]), home)) return;
  report_outside(core, step, access, range);
}

// Kernels load whole tiles around a narrow view, so a read need only stay in the view's buffer.
Reach bounds_find(const Core *core, Range range, bool writes, Range *out_limits) {
  const Task *task = core->task;
  Reach reach = NOWHERE;
  uint32_t touched = 0;
  for (int i = 0; i < task->tensor_count; i++) {
    const PtoTensor *tensor = &task->tensors[i];
    if (!range_holds(buffer_of(tensor), range)) continue;
    touched |= 1U << i;
    if (writes && (task->inputs >> i & 1 || !range_holds(elements_of(tensor), range))) continue;
    *out_limits = writes ? elements_of(tensor) : buffer_of(tensor);
    reach = tensor->read_only ? CONSTANT : SHARED;
  }
  TaskChecker *checker = task->observation;
  bool is_noted = reach == SHARED && ((RunChecker *)core->scheduler->observer)->poisons;
  if (is_noted && touched & ~checker->touched) checker->touched |= touched;
  return reach;
}

Reach bounds_check(Core *core, PtoStep *step, const PtoAccess *access, Range *out_limits) {
  Range range;
  if (!find_range(step, access, &range)) return NOWHERE;
  if (bounds_is_private(step->core, range)) return PRIVATE;
  Reach reach = bounds_find(core, range, access->role & PTO_WRITE, out_limits);
  if (reach != NOWHERE) return reach;
  *out_limits = range;
  const Task *task = core->task;
  int holder = 0;
  while (holder < task->tensor_count && !range_holds(elements_of(&task->tensors[holder]), range))
    holder++;
  if (holder < task->tensor_count) {
    PtoError bytes = {""};
    bounds_describe(core, range, &bytes);
    pto_step_fault(step, "writes %s, which its task takes as an input; use add_inout",
                   bytes.message);
  } else if (bring_home(&(Range){range.begin, range.end}) >= 0) {
    bounds_keep(core, step, access); // no task declares another rank's bytes
  } else {
    report_outside(core, step, access, range);
  }
  return pto_core_failed(core->tiles) ? NOWHERE : SHARED;
}
