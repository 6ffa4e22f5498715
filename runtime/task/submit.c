// Turns a submit call into a task: checks it, allocates its outputs, orders it and publishes it.
#include "task/run.h"

#include <string.h>

enum {
  // A task keeps this many edges, and the orchestrator waits out the rest. Otherwise many readers
  // of many writers' tiles would need memory in proportion to the product.
  MAX_EDGES = 128,
  SIMPLER_BLOCKS = INT16_MAX,
  STREAM_BYTES = 32 << 20, // written by one task: far more than a run's share of any cache
  CACHED_BYTES = 2 << 20,  // and more than stays in the cores' own caches
};

static _Noreturn void refuse(Run *run, const Task *task, const PtoError *reason) {
  PtoError name = {""};
  label_append(&name, &task->label);
  scheduler_fail(&run->scheduler, "%s: %s", name.message, reason->message);
  run_abandon(run);
}

static Task *reserve(Run *run, const char *name, PtoTaskSite site) {
  OBSERVER_TELL(run->scheduler.observer, pause);
  Task *task = scheduler_reserve(&run->scheduler);
  if (!task) run_abandon(run);
  task->label = (TaskLabel){.id = task->label.id, .name = name, .site = site};
  task->block_count = task->member_count = task->tensor_count = task->scalar_count = 0;
  task->condition.test = PTO_ALWAYS;
  return task;
}

static bool set_members(Task *task, const PtoProgram *program, const PtoLaunch *launch,
                        PtoError *error) {
  for (int place = 0; place < PTO_CLUSTER_CORES; place++) {
    int32_t id = launch->kernels[place];
    if (id == PTO_NO_KERNEL) continue;
    if (id < 0 || (size_t)id >= program->kernel_count)
      return pto_fail(error, "asks for kernel %d, but the program has %zu", id,
                      program->kernel_count);
    const Kernel *kernel = &program->kernels[id];
    if (task->member_count == 0) {
      task->label.name = kernel->name;
      const char *own = submit_location(program, launch->site.line);
      task->label.location = own ? own : kernel->location;
    }
    CoreKind kind = place == 0 ? CUBE : VECTOR_CORE;
    if (kernel->core != kind)
      return pto_fail(error, "'%s' is a %s kernel, but was submitted to a %s core", kernel->name,
                      core_kind_names[kernel->core], core_kind_names[kind]);
    task->members[task->member_count++] = (Member){kernel, place == 2};
  }
  return true;
}

static bool set_blocks(const Run *run, Task *task, const PtoLaunch *launch, PtoError *error) {
  int least = run->keeps_limits ? 1 : 0, most = run->keeps_limits ? SIMPLER_BLOCKS : INT32_MAX;
  if (launch->block_count < least || launch->block_count > most)
    return pto_fail(error, "the number of blocks must be from %d to %d, but is %" PRId64, least,
                    most, launch->block_count);
  task->block_count = (int32_t)launch->block_count;
  if (!launch->sync_start) return true;

  // Blocks of several members take a whole cluster each.
  bool vectors_only = task->member_count == 1 && task->members[0].kernel->core == VECTOR_CORE;
  int room = run->scheduler.core_limits[vectors_only ? VECTOR_CORE : CUBE];
  return task->block_count <= room ||
         pto_fail(error, "%d blocks must start together, but the chip has room for %d",
                  task->block_count, room);
}

static bool check_arguments(const Task *task, const PtoTaskArguments *arguments, PtoError *error) {
  if ((uint32_t)arguments->tensor_count > PTO_MAX_TASK_TENSORS ||
      (uint32_t)arguments->scalar_count > PTO_MAX_TASK_SCALARS)
    return pto_fail(error,
                    "a task takes at most %d tensors and %d scalars, but this one has %d and %d",
                    PTO_MAX_TASK_TENSORS, PTO_MAX_TASK_SCALARS, arguments->tensor_count,
                    arguments->scalar_count);
  if (arguments->dependency_count > 0 && !arguments->dependencies)
    return pto_fail(error, "its list of dependencies is null");
  for (uint32_t i = 0; i < arguments->dependency_count; i++) {
    PtoTaskId id = arguments->dependencies[i];
    if (id != PTO_NO_TASK && id >= task->label.id)
      return pto_fail(error, "depends on task %" PRIu64 ", which has not been submitted", id);
  }
  return true;
}

static bool check_operand(Run *run, const Operand *operand, int position, PtoError *error) {
  const PtoTensor *tensor = operand->tensor;
  if (tensor->rank < 1 || tensor->rank > PTO_MAX_RANK || pto_abi_dtype_size(tensor->dtype) == 0)
    return pto_fail(error, "tensor %d was never initialised", position);
  PtoBuffer *buffer = tensor->buffer;
  if (buffer && (buffer->tensor.allocator != tensor->allocator ||
                 !(buffer->open || (run->lends && workspace_reopen(&run->workspace, buffer)))))
    return pto_fail(error, "tensor %d was allocated by task %" PRIu64 " in a scope that has closed",
                    position, tensor->allocator);
  if (tensor->read_only && use_writes(operand->use))
    return pto_fail(error,
                    "writes tensor %d, an argument that the manifest does not mark as written",
                    position);
  return true;
}

static bool reserve_tensors(Task *task, int32_t count, PtoError *error) {
  if (count <= task->tensor_capacity) return true;
  free(task->tensors);
  task->tensors = aligned_alloc(_Alignof(PtoTensor), (size_t)count * sizeof(PtoTensor));
  task->tensor_capacity = task->tensors ? count : 0;
  return task->tensors || pto_fail(error, "no memory for its arguments");
}

// Copies the tensors into the task. Those given come first: one that is stale may point at a
// buffer that an allocation is about to reuse.
static bool set_tensors(Run *run, Task *task, const PtoTaskArguments *arguments,
                        Operand *out_operands, PtoError *error) {
  if (!reserve_tensors(task, arguments->tensor_count, error)) return false;
  task->tensor_count = arguments->tensor_count;
  for (int i = 0; i < task->tensor_count; i++) {
    out_operands[i] = (Operand){&task->tensors[i], arguments->uses[i]};
    if (arguments->uses[i] == PTO_USE_CREATE) continue;
    memcpy(&task->tensors[i], arguments->tensors[i], sizeof(PtoTensor));
    if (!check_operand(run, &out_operands[i], i, error)) return false;
  }
  uint64_t written = 0;
  task->inputs = task->untracked = 0;
  for (int i = 0; i < task->tensor_count; i++) {
    PtoTensor *tensor = &task->tensors[i];
    if (arguments->uses[i] == PTO_USE_CREATE) {
      const PtoTensor *created = scope_allocate(run, arguments->tensors[i], task->label.id, error);
      if (!created) return false;
      *tensor = *created;
    }
    task->inputs |= (uint32_t)(arguments->uses[i] == PTO_USE_READ) << i;
    task->untracked |= (uint32_t)(arguments->uses[i] == PTO_USE_UNTRACKED) << i;
    if (!use_writes(arguments->uses[i])) continue;
    uint64_t bytes = pto_abi_dtype_size(tensor->dtype);
    for (uint32_t axis = 0; axis < tensor->rank; axis++) bytes *= tensor->shape[axis];
    written += bytes;
  }
  task->stream = written >= STREAM_BYTES;
  task->outgrows_cache = written >= CACHED_BYTES;
  return true;
}

// Makes `element` a view of one element of `tensor`, and returns its address.
static void *select_element(PtoTensor *element, const PtoTensor *tensor, uint32_t rank,
                            const uint32_t *index) {
  *element = *tensor;
  element->offset = pto_tensor_offset(tensor, rank, index);
  element->rank = element->shape[0] = 1;
  return (void *)(uintptr_t)(element->address +
                             element->offset * pto_abi_dtype_size(element->dtype));
}

static bool set_condition(Run *run, Task *task, const PtoPredicate *predicate,
                          PtoTensor *out_element, PtoError *error) {
  if (predicate->test > PTO_IF_LE || !predicate->tensor)
    return pto_fail(error, "its predicate has no tensor or no comparison");
  const void *element =
      select_element(out_element, predicate->tensor, predicate->rank, predicate->index);
  const char *type = pto_abi_dtype_name(out_element->dtype);
  if (!strstr(type, "INT") && strcmp(type, "BOOL") != 0)
    return pto_fail(error, "a predicate must read an integer, but this one reads %s", type);
  task->condition = (Condition){predicate->test, out_element->dtype, element, predicate->value};
  return check_operand(run, &(Operand){out_element, PTO_USE_READ}, task->tensor_count, error);
}

// Gives the task an edge from each of order.before that is unfinished.
static bool set_edges(Run *run, Task *task, PtoError *error) {
  IdList *before = &run->order.before;
  size_t count = 0;
  run->submit_serial++;
  for (size_t i = 0; i < before->count; i++) {
    PtoTaskId id = before->items[i];
    uint64_t *serial = &run->edge_serials[id % TASK_WINDOW];
    if (id < scheduler_finished(&run->scheduler) || *serial == run->submit_serial) continue;
    *serial = run->submit_serial;
    before->items[count++] = id;
  }
  size_t first = 0;
  for (; count - first > MAX_EDGES; first++)
    run_wait(run, (Goal){before->items[first], false, "for some of a task's many dependencies"});

  task->edge_count = (int32_t)(count - first);
  if (task->edge_count > task->edge_capacity) {
    free(task->edges);
    task->edges = malloc((size_t)task->edge_count * sizeof(Edge));
    task->edge_capacity = task->edges ? task->edge_count : 0;
    if (!task->edges) return pto_fail(error, "no memory for its dependencies");
  }
  for (int32_t i = 0; i < task->edge_count; i++)
    task->edges[i].before = before->items[first + (size_t)i];
  return true;
}

static bool order_task(Run *run, Task *task, const Request *request, PtoError *error) {
  Trace *trace = run->scheduler.trace;
  PtoTaskId id = task->label.id, forgotten = scheduler_finished(&run->scheduler);
  if (trace) forgotten = id > TASK_WINDOW ? id - TASK_WINDOW : 0; // whatever the timing
  if (!order_add(&run->order, request, forgotten, error)) return false;
  bool is_awaited = request->kind == REQUEST_ELEMENT;
  if (trace) trace_task(trace, task, &run->order.before, is_awaited);
  Observer *observer = run->scheduler.observer;
  if (!OBSERVER_AGREES(observer, order, &task->label, &run->order.before, is_awaited))
    return pto_fail(error, "no memory for the checker");
  return set_edges(run, task, error) &&
         (task_units(task) == 0 || OBSERVER_AGREES(observer, publish, task) ||
          pto_fail(error, "no memory for the checker"));
}

static bool may_read(Run *run, const PtoTensor *tensor, PtoError *error) {
  return OBSERVER_AGREES(run->scheduler.observer, may_read, tensor) ||
         pto_fail(error, "a dry run has no values");
}

static bool build(Run *run, Task *task, const PtoLaunch *launch, const PtoTaskArguments *arguments,
                  PtoError *error) {
  Operand operands[PTO_MAX_TASK_TENSORS + 1];
  if (!set_members(task, run->scheduler.program, launch, error) ||
      !set_blocks(run, task, launch, error) || !check_arguments(task, arguments, error) ||
      !scope_count_task(run, &task->label, error) ||
      !set_tensors(run, task, arguments, operands, error))
    return false;
  task->scalar_count = arguments->scalar_count;
  memcpy(task->scalars, arguments->scalars, (size_t)task->scalar_count * sizeof *task->scalars);

  Scope *scope = &run->scopes[run->depth];
  scope->has_tasks |= task_units(task) > 0;
  Request request = {.label = &task->label,
                     .kind = task_units(task) > 0 ? REQUEST_KERNELS : REQUEST_EMPTY,
                     .manual = scope->manual,
                     .operands = operands,
                     .operand_count = task->tensor_count,
                     .stated = arguments->dependencies,
                     .stated_count = arguments->dependency_count};
  PtoTensor element;
  if (arguments->predicate.test != PTO_ALWAYS) {
    if (!set_condition(run, task, &arguments->predicate, &element, error) ||
        !may_read(run, &element, error))
      return false;
    if (run->order.strict) { // simpler leaves a predicate's producer for the program to state
      element.manual = true;
      element.creator = PTO_NO_TASK;
    }
    operands[request.operand_count++] = (Operand){&element, PTO_USE_READ};
  }
  return order_task(run, task, &request, error);
}

PtoTaskId pto_task_lead(PtoTaskId leader) {
  Run *run = run_enter("begin or end a graph");
  if (leader != PTO_NO_TASK && leader >= scheduler_submitted(&run->scheduler))
    pto_run_abort("task %" PRIu64 " has not been submitted", leader);
  PtoTaskId former = run->order.leader;
  run->order.leader = leader;
  return former;
}

PtoTaskId pto_task_submit(const PtoLaunch *launch, const PtoTaskArguments *arguments,
                          const PtoTensor **out_created, uint32_t *out_count) {
  Run *run = run_enter("submit a task");
  Task *task = reserve(run, "no kernel", launch->site);
  PtoError error;
  if (!build(run, task, launch, arguments, &error)) refuse(run, task, &error);
  *out_count = 0;
  for (int i = 0; i < task->tensor_count; i++)
    if (arguments->uses[i] == PTO_USE_CREATE)
      out_created[(*out_count)++] = &task->tensors[i].buffer->tensor;
  scheduler_publish(&run->scheduler, task);
  return task->label.id;
}

// The orchestrator's own access is ordered as a task with no kernel, which it then waits for.
static void *await_element(const PtoTensor *tensor, uint32_t rank, const uint32_t *index,
                           PtoUse use, PtoTaskSite site) {
  Run *run = run_enter("wait for an element");
  PtoTensor element;
  void *address = select_element(&element, tensor, rank, index);
  scheduler_poll(&run->scheduler);
  if (element.read_only && use == PTO_USE_READ) return address;

  Task *task = reserve(run, use == PTO_USE_READ ? "get_tensor_data" : "set_tensor_data", site);
  Operand operand = {&element, use};
  Request request = {
      .label = &task->label, .kind = REQUEST_ELEMENT, .operands = &operand, .operand_count = 1};
  PtoError error;
  if (!check_operand(run, &operand, 0, &error) ||
      (use == PTO_USE_READ && !may_read(run, &element, &error)) ||
      !order_task(run, task, &request, &error))
    refuse(run, task, &error);
  scheduler_publish(&run->scheduler, task);
  run_wait(run, (Goal){task->label.id, false,
                       use == PTO_USE_READ ? "to read an element" : "to write an element"});
  OBSERVER_TELL(run->scheduler.observer, element, &task->label, &element, use != PTO_USE_READ);
  return address;
}

void await_tensor(const PtoTensor *tensor, PtoTaskSite site) {
  Run *run = run_enter("wait for a tensor");
  Task *task = reserve(run, "record", site);
  Operand operand = {tensor, PTO_USE_READ};
  Request request = {
      .label = &task->label, .kind = REQUEST_EMPTY, .operands = &operand, .operand_count = 1};
  PtoError error;
  if (!order_task(run, task, &request, &error)) refuse(run, task, &error);
  scheduler_publish(&run->scheduler, task);
  run_wait(run, (Goal){task->label.id, false, "to record a tensor"});
}

uint64_t pto_tensor_get(const PtoTensor *tensor, uint32_t rank, const uint32_t *index,
                        PtoTaskSite site) {
  uint64_t bits = 0;
  memcpy(&bits, await_element(tensor, rank, index, PTO_USE_READ, site),
         pto_abi_dtype_size(tensor->dtype));
  return bits;
}

void pto_tensor_set(const PtoTensor *tensor, uint32_t rank, const uint32_t *index, uint64_t bits,
                    PtoTaskSite site) {
  memcpy(await_element(tensor, rank, index, PTO_USE_UPDATE, site), &bits,
         pto_abi_dtype_size(tensor->dtype));
}
