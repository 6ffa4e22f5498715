// Tells the checker of a run's tasks and buffers, and of what its orchestration touches.
#include "check/checker.h"
#include "check/watch.h"
#include "comm/fabric.h"

void run_init(RunChecker *run) {
  run->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  pthread_mutex_init(&run->findings.lock, NULL);
  run->elsewhere.bytes.past = run->elsewhere.lines.past = &run->past;
}

static Range buffer_of(const PtoTensor *tensor) {
  return (Range){tensor->address, tensor->address + tensor->size};
}

// Other ranks write to a window too, so what this one leaves there is not its last word.
static bool add_arguments(RunChecker *run, const BoundArguments *arguments) {
  for (int i = 0; i < arguments->view.tensor_count; i++) {
    const PtoTensor *tensor = &arguments->tensors[i];
    if (tensor->read_only || !tensor->size) continue;
    Area *area = global_add_area(run, buffer_of(tensor),
                                 run_argument_name(run->scheduler, tensor->address), 0);
    if (!area) return false;
    area->is_result = fabric_locate(tensor->address).rank < 0;
  }
  return true;
}

RunChecker *watch_run(Scheduler *scheduler, const BoundArguments *arguments,
                      const void *stack_top) {
  RunChecker *run = calloc(1, sizeof *run);
  if (!run) return NULL;
  run_init(run);
  run->scheduler = scheduler;
  run->stack_top = (uintptr_t)stack_top;
  const PtoProgram *program = scheduler->program;
  run->poisons = program->accesses != INSTRUCTIONS;
  for (size_t i = 0; i < program->kernel_count; i++)
    run->poisons |= program->kernels[i].accesses != INSTRUCTIONS;
  run->findings.exhausted = !add_arguments(run, arguments);
  return run;
}

bool watch_conclude(RunChecker *run, PtoError *error) {
  watch_pause(run);
  global_check_results(run);
  run->findings.exhausted |= run->graph.exhausted;
  bool sound = findings_conclude(&run->findings, run->scheduler->program->name, error);
  past_destroy(&run->past);
  free(run->areas.items);
  graph_destroy(&run->graph);
  free(run->orchestration);
  free(run);
  return sound;
}

// Buffers.

bool watch_allocate(RunChecker *run, const PtoTensor *tensor, bool is_filled) {
  if (!tensor->size) return true;
  if (run->poisons && !is_filled) memset(pointer_to(tensor->address), POISON, tensor->size);
  pthread_mutex_lock(&run->lock);
  Area *area = global_add_area(run, buffer_of(tensor), NULL, tensor->creator);
  if (area) area->starts_undefined = !is_filled;
  pthread_mutex_unlock(&run->lock);
  return area;
}

void watch_recycle(RunChecker *run, const PtoTensor *tensor) {
  pthread_mutex_lock(&run->lock);
  if (tensor->size) global_remove_area(run, tensor->address);
  pthread_mutex_unlock(&run->lock);
}

// The orchestration.

static Checker *orchestration_of(RunChecker *run) {
  if (!run->orchestration) {
    struct {
      Checker checker;
      TaskChecker task;
    } *both = calloc(1, sizeof *both);
    if (!both) return run->findings.exhausted = true, NULL;
    run->orchestration = &both->checker;
    both->checker.run = run, both->checker.task = &both->task;
    both->checker.number = both->checker.place.core = ORCHESTRATION;
    both->checker.sequential = true;
  }
  run->orchestration->place.task = run->graph.nodes.count;
  return run->orchestration;
}

void watch_pause(RunChecker *run) {
  if (run->orchestration) scalars_settle(run->orchestration);
}

void run_see(RunChecker *run, Range range, int how, const void *code) {
  Stream access = scalars_of_pointer(range, how, code);
  access.limits = global_area(run, range.begin)->range;
  Checker *checker = range_holds(access.limits, range) ? orchestration_of(run) : NULL;
  if (checker) scalars_add(checker, &access);
}

void watch_element(RunChecker *run, const TaskLabel *label, const PtoTensor *element, bool writes) {
  size_t size = pto_abi_dtype_size(element->dtype);
  Range range = {element->address + element->offset * size,
                 element->address + (element->offset + 1) * size};
  Checker *checker = orchestration_of(run);
  PtoSite site = {label->site.file ? label->site.file : "?", label->site.line};
  if (checker)
    scalars_add(checker, &(Stream){label->name, site, writes, true, .space = GLOBAL, .range = range,
                                   .limits = range});
}

// Tasks.

bool watch_order(RunChecker *run, const TaskLabel *label, const IdList *before, bool is_awaited) {
  pthread_mutex_lock(&run->lock);
  bool added = graph_add(&run->graph, label, before, is_awaited);
  pthread_mutex_unlock(&run->lock);
  return added;
}

bool watch_task(RunChecker *run, Task *task) {
  if (!(task->checker = calloc(1, sizeof *task->checker))) return false;
  task->checker->run = run;
  pthread_mutex_init(&task->checker->lock, NULL);
  return true;
}

void watch_limit(RunChecker *run, const TaskLabel *label, const char *text) {
  PtoError message = {""};
  label_append(&message, label);
  error_append(&message, ": %s", text);
  findings_add(&run->findings,
               &(Finding){{run, .names = {label->name}}, {.task = label->id}, message.message});
}

// An access by the task as a whole.
static Visit task_visit(const Task *task, Effect effect) {
  return (Visit){task->checker->run, .event = {.task = task->label.id, .effect = (uint8_t)effect},
                 .is_copy = true};
}

void watch_condition(const Task *task) {
  Visit visit = task_visit(task, READS);
  visit.is_copy = false, visit.needs_value = true;
  Patch element = {(uintptr_t)task->condition.element, pto_abi_dtype_size(task->condition.dtype), 1,
                   0};
  pthread_mutex_lock(&visit.run->lock);
  global_aim(&visit, element.begin);
  visit_patch(&visit, element);
  pthread_mutex_unlock(&visit.run->lock);
}

static void visit_declared(const Task *task, const PtoTensor *tensor, Effect effect) {
  size_t size = pto_abi_dtype_size(tensor->dtype);
  PtoGlobal bytes = {pointer_to(tensor->address + tensor->offset * size),
                     .element = pto_integer_type(8 * (int)size, PTO_KIND_UNSIGNED)};
  for (uint32_t axis = 0; axis < PTO_MAX_RANK; axis++) {
    bytes.extents[axis] = axis < tensor->rank ? tensor->shape[axis] : 1;
    bytes.strides[axis] = axis < tensor->rank ? tensor->strides[axis] : 0;
  }
  PtoView view;
  pto_view_init_dimensions(&view, &bytes, "3210", "4");
  Visit visit = task_visit(task, effect);
  pthread_mutex_lock(&visit.run->lock);
  global_aim(&visit, tensor->address);
  visit_view(&visit, &view);
  pthread_mutex_unlock(&visit.run->lock);
}

// A kernel whose pointers are unseen is taken to use all of each tensor that no instruction has.
static void assume_declared(const Task *task) {
  bool is_unseen = false;
  for (int i = 0; i < task->member_count; i++)
    is_unseen |= task->members[i].kernel->accesses == UNSEEN;
  for (int i = 0; is_unseen && i < task->tensor_count; i++)
    if (!((task->checker->touched | task->untracked) >> i & 1) && !task->tensors[i].read_only)
      visit_declared(task, &task->tensors[i], task->inputs >> i & 1 ? READS : WRITES);
}

void watch_release(Task *task) {
  if (task->started_units && !scheduler_failed(task->checker->run->scheduler))
    assume_declared(task);
  pthread_mutex_destroy(&task->checker->lock);
  free(task->checker);
  task->checker = NULL;
}
