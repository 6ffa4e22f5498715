// Tells the checker of a run's tasks and buffers, and of what its orchestration touches.
#include "task/run.h"
#include "check/checker.h"
#include "check/watch.h"
#include "tile/fabric.h"

void run_init(RunChecker *run) {
  run->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
  pthread_mutex_init(&run->findings.lock, NULL);
  run->elsewhere.bytes.past = run->elsewhere.lines.past = &run->past;
}

// Other ranks write to a window too, so what this one leaves there is not its last word.
static bool add_arguments(RunChecker *run, const BoundArguments *arguments) {
  for (int i = 0; i < arguments->view.tensor_count; i++) {
    const PtoTensor *tensor = &arguments->tensors[i];
    if (tensor->read_only || !tensor->size) continue;
    Area *area = global_add_area(run, tensor, run_argument_name(run->scheduler, tensor->address));
    if (!area) return false;
    area->is_result = fabric_locate(tensor->address).rank < 0;
  }
  return true;
}

static void watch_start(Observer *observer, Scheduler *scheduler, const BoundArguments *arguments,
                        const void *stack_top) {
  RunChecker *run = (RunChecker *)observer;
  run_init(run);
  run->scheduler = scheduler;
  run->stack_top = (uintptr_t)stack_top;
  const PtoProgram *program = scheduler->program;
  run->poisons = program->accesses != INSTRUCTIONS;
  for (size_t i = 0; i < program->kernel_count; i++)
    run->poisons |= program->kernels[i].accesses != INSTRUCTIONS;
  run->findings.exhausted = !add_arguments(run, arguments);
}

// Buffers.

static bool watch_allocate(Observer *observer, const PtoTensor *tensor, bool is_filled) {
  RunChecker *run = (RunChecker *)observer;
  if (!tensor->size) return true;
  if (run->poisons && !is_filled) memset(pointer_to(tensor->address), POISON, tensor->size);
  pthread_mutex_lock(&run->lock);
  Area *area = global_add_area(run, tensor, NULL);
  if (area) area->starts_undefined = !is_filled;
  pthread_mutex_unlock(&run->lock);
  return area;
}

static void watch_recycle(Observer *observer, const PtoTensor *tensor) {
  RunChecker *run = (RunChecker *)observer;
  pthread_mutex_lock(&run->lock);
  if (tensor->buffer->observation) global_remove_area(run, tensor->buffer->observation);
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

static void watch_pause(Observer *observer) {
  RunChecker *run = (RunChecker *)observer;
  if (run->orchestration) scalars_settle(run->orchestration);
}

void run_see(RunChecker *run, Range range, int how, const void *code) {
  Stream access = scalars_of_pointer(range, how, code);
  bool locks = run->has_unlisted;
  if (locks) pthread_mutex_lock(&run->lock);
  access.limits = global_area(run, range.begin)->range;
  if (locks) pthread_mutex_unlock(&run->lock);
  Checker *checker = range_holds(access.limits, range) ? orchestration_of(run) : NULL;
  if (checker) scalars_add(checker, &access);
}

static void watch_element(Observer *observer, const TaskLabel *label, const PtoTensor *element,
                          bool writes) {
  RunChecker *run = (RunChecker *)observer;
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

static bool watch_order(Observer *observer, const TaskLabel *label, const IdList *before,
                        bool is_awaited) {
  RunChecker *run = (RunChecker *)observer;
  pthread_mutex_lock(&run->lock);
  bool added = graph_add(&run->graph, label, before, is_awaited);
  pthread_mutex_unlock(&run->lock);
  return added;
}

static bool watch_task(Observer *observer, Task *task) {
  RunChecker *run = (RunChecker *)observer;
  if (!run->tasks && !(run->tasks = malloc(TASK_WINDOW * sizeof *run->tasks))) return false;
  TaskChecker *checker = task->observation = &run->tasks[task - run->scheduler->ring];
  *checker = (TaskChecker){.run = run, .lock = PTHREAD_MUTEX_INITIALIZER};
  return true;
}

static void watch_limit(Observer *observer, const TaskLabel *label, const char *text) {
  RunChecker *run = (RunChecker *)observer;
  PtoError message = {""};
  label_append(&message, label);
  error_append(&message, ": %s", text);
  findings_add(&run->findings,
               &(Finding){{run, .names = {label->name}}, {.task = label->id}, message.message});
}

// An access by the task as a whole.
static Visit task_visit(RunChecker *run, const Task *task, Effect effect) {
  return (Visit){run, .event = {.task = task->label.id, .effect = (uint8_t)effect},
                 .is_copy = true};
}

static void watch_condition(Observer *observer, const Task *task) {
  Visit visit = task_visit((RunChecker *)observer, task, READS);
  visit.is_copy = false, visit.needs_value = true;
  Patch element = {(uintptr_t)task->condition.element, pto_abi_dtype_size(task->condition.dtype), 1,
                   0};
  pthread_mutex_lock(&visit.run->lock);
  global_aim(&visit, element.begin);
  visit_patch(&visit, element);
  pthread_mutex_unlock(&visit.run->lock);
}

static void visit_declared(RunChecker *run, const Task *task, const PtoTensor *tensor,
                           Effect effect) {
  size_t size = pto_abi_dtype_size(tensor->dtype);
  PtoGlobal bytes = {pointer_to(tensor->address + tensor->offset * size),
                     .element = pto_integer_type(8 * (int)size, PTO_KIND_UNSIGNED)};
  for (uint32_t axis = 0; axis < PTO_MAX_RANK; axis++) {
    bytes.extents[axis] = axis < tensor->rank ? tensor->shape[axis] : 1;
    bytes.strides[axis] = axis < tensor->rank ? tensor->strides[axis] : 0;
  }
  PtoView view;
  pto_view_init_dimensions(&view, &bytes, "3210", "4");
  Visit visit = task_visit(run, task, effect);
  pthread_mutex_lock(&visit.run->lock);
  global_aim(&visit, tensor->address);
  visit_view(&visit, &view);
  pthread_mutex_unlock(&visit.run->lock);
}

// A kernel whose pointers are unseen is taken to use all of each tensor that no instruction has.
static void assume_declared(const Task *task) {
  const TaskChecker *checker = task->observation;
  bool is_unseen = false;
  for (int i = 0; i < task->member_count; i++)
    is_unseen |= task->members[i].kernel->accesses == UNSEEN;
  for (int i = 0; is_unseen && i < task->tensor_count; i++)
    if (!((checker->touched | task->untracked) >> i & 1) && !task->tensors[i].read_only)
      visit_declared(checker->run, task, &task->tensors[i], task->inputs >> i & 1 ? READS : WRITES);
}

static void watch_release(Observer *observer, Task *task) {
  const RunChecker *run = (RunChecker *)observer;
  if (run->poisons && task->started_units && !scheduler_failed(run->scheduler))
    assume_declared(task);
  task->observation = NULL;
}

// The run.

static bool watch_conclude(Observer *observer, PtoError *error) {
  RunChecker *run = (RunChecker *)observer;
  watch_pause(observer);
  global_check_results(run);
  run->findings.exhausted |= run->graph.exhausted;
  bool sound = findings_conclude(&run->findings, run->scheduler->program->name, error);
  global_destroy_areas(run);
  past_destroy(&run->past);
  free(run->tasks);
  graph_destroy(&run->graph);
  free(run->orchestration);
  return sound;
}

bool run_resolve_check(PtoRunOptions *options, PtoError *error) {
  int setting = -1;
  if (options->check && options->no_check)
    return pto_fail(error, "check and no_check exclude each other");
  if (!read_setting("PTO_CHECK", 0, 1, &setting, error)) return false;
  if (!options->check && !options->no_check)
    options->check = setting == 1, options->no_check = setting == 0;
  return true;
}

bool run_watched(PtoProgram *program, const PtoArgument *arguments, size_t count,
                 PtoRunOptions options, Trace *trace, PtoError *error) {
  static Observer bounds = {.begin_block = watch_begin};
  if (!run_resolve_check(&options, error)) return false;
  options.check |= !options.no_check && !pto_chips[program->chip].is_host && !program->is_generated;
  if (!options.check)
    return run_observed(program, arguments, count, options, trace, &bounds, error);
  RunChecker run = {.observer = {.start = watch_start,
                                 .conclude = watch_conclude,
                                 .pause = watch_pause,
                                 .order = watch_order,
                                 .publish = watch_task,
                                 .allocate = watch_allocate,
                                 .recycle = watch_recycle,
                                 .element = watch_element,
                                 .excess = watch_limit,
                                 .condition = watch_condition,
                                 .release = watch_release,
                                 .begin_block = watch_begin,
                                 .end_block = watch_end,
                                 .stop_block = watch_stop}};
  return run_observed(program, arguments, count, options, trace, &run.observer, error);
}
