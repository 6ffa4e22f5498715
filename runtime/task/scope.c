// Scopes, and the buffers that live as long as one.
#include "task/run.h"
#include "task/tensor.h"

#include <string.h>

// simpler has a ring of tasks and one of bytes for each depth, and the deeper scopes share the
// last.
enum { RING_TASKS = 16383, RING_BYTES = 256 << 20, RING_ALIGNMENT = 1024, LAST_RING = 3 };

// Closed scopes may hold this much for each thread before the orchestrator waits to reuse it.
enum { CLOSED_BYTES_PER_THREAD = 16 << 20 };

void pto_scope_begin(bool manual) {
  Run *run = run_enter("open a scope");
  const Scope *outer = &run->scopes[run->depth];
  if (run->depth + 1 == MAX_SCOPE_DEPTH)
    pto_run_abort("scopes may be nested only %d deep", MAX_SCOPE_DEPTH);
  if (outer->manual && !manual)
    pto_run_abort("an automatic scope cannot be opened inside a manual one");
  Scope *scope = &run->scopes[++run->depth];
  *scope = run->depth > LAST_RING ? *outer : (Scope){0};
  scope->manual = manual;
  scope->has_tasks = false;
  scope->mark = run->workspace.open;
}

// A destructor calls this, so after a failure it returns rather than leaves.
void pto_scope_end(void) {
  Run *run = run_if_healthy();
  if (!run) return;
  if (run->depth == 0) pto_run_abort("a scope was ended that had not begun");
  const Scope *scope = &run->scopes[run->depth--];
  PtoTaskId submitted = scheduler_submitted(&run->scheduler);
  workspace_close(&run->workspace, scope->mark, submitted);

  // A ring is freed oldest first, so nothing is freed behind a task of a scope that is still open.
  Scope *outer = &run->scopes[run->depth];
  if (run->depth >= LAST_RING && outer->tasks > 0) {
    outer->tasks = scope->tasks;
    outer->bytes = scope->bytes;
  }

  int batch = run->scheduler.options.stitch_function_max_num;
  if (batch == 0 || !scope->has_tasks || ++run->stitched < batch) return;
  run->stitched = 0;
  if (run->scheduler.trace) trace_end_batch(run->scheduler.trace);
  scheduler_wait(&run->scheduler,
                 (Goal){submitted - 1, true, "for stitch_function_max_num scopes to end"});
}

// A checked run goes on, to find its other faults.
bool scope_count_task(Run *run, const TaskLabel *label, PtoError *error) {
  if (++run->scopes[run->depth].tasks != RING_TASKS + 1 || !run->keeps_limits) return true;
  pto_fail(error,
           "simpler lets a scope hold only %d tasks, and this is one more. A loop that carries a "
           "tensor from iteration to iteration cannot give each iteration a scope: update one "
           "tensor in place",
           RING_TASKS);
  OBSERVER_TELL(run->scheduler.observer, excess, label, error->message);
  return run->scheduler.observer->excess;
}

// simpler's heap can be made larger, so only strict mode takes its default size for a limit.
static bool count_bytes(Run *run, uint64_t size, PtoError *error) {
  uint64_t bytes = run->scopes[run->depth].bytes += size;
  if (bytes <= RING_BYTES || !run->keeps_limits) return true;
  if (run->scheduler.options.strict)
    return pto_fail(
        error, "in strict mode a scope may allocate only %d bytes, but this one needs %" PRIu64,
        RING_BYTES, bytes);
  if (!run->has_warned)
    pto_run_log(PTO_LOG_WARN, run->scheduler.program->name,
                "a scope allocates more than the %d bytes that simpler gives it by default; set "
                "PTO2_RING_HEAP on the chip",
                RING_BYTES);
  return run->has_warned = true;
}

// Recycles what no task uses any more, and waits for more if closed scopes hold too much.
static void make_room(Run *run, size_t size) {
  Workspace *workspace = &run->workspace;
  size_t budget = (size_t)run->scheduler.options.threads * CLOSED_BYTES_PER_THREAD;
  for (const PtoBuffer *oldest; (oldest = workspace->closed);) {
    if (run->lends && oldest->users_end == workspace->closed_last->users_end) return;
    if (oldest->users_end > scheduler_finished(&run->scheduler)) {
      if (workspace->closed_bytes <= budget || workspace_has_idle(workspace, size)) return;
      run_wait(run, (Goal){oldest->users_end - 1, true, "for workspace"});
    }
    order_recycle(&run->order, oldest->tensor.address, oldest->tensor.size);
    OBSERVER_TELL(run->scheduler.observer, recycle, &oldest->tensor);
    workspace_recycle(workspace);
  }
}

static void fill(char *data, size_t size, uint64_t bits, size_t element) {
  enum { CHUNK = 16384 }; // the source of the copies stays in the cache
  if (size > 0) memcpy(data, &bits, element);
  for (size_t done = element, step; done < size; done += step) {
    step = done < CHUNK ? done : CHUNK;
    memcpy(data + done, data, step < size - done ? step : size - done);
  }
}

const PtoTensor *scope_allocate(Run *run, const PtoNewTensor *request, PtoTaskId creator,
                                PtoError *error) {
  PtoTensor tensor;
  if (!tensor_init(&tensor, NULL, request->dtype, request->rank, request->shape, NULL, error)) {
    pto_fail(error, "a new tensor %s", error->message);
    return NULL;
  }
  uint64_t padded = (tensor.size + RING_ALIGNMENT - 1) / RING_ALIGNMENT * RING_ALIGNMENT;
  if (!count_bytes(run, padded, error)) return NULL;

  make_room(run, tensor.size);
  PtoBuffer *buffer = workspace_open(&run->workspace, tensor.size);
  if (!buffer) {
    pto_fail(error, "no memory for a new tensor of shape %s (%" PRIu64 " bytes)",
             shape_text_u32(tensor.shape, tensor.rank).text, tensor.size);
    return NULL;
  }
  if (request->filled)
    fill(buffer->data, tensor.size, request->fill, pto_abi_dtype_size(tensor.dtype));
  tensor.address = (uintptr_t)buffer->data;
  tensor.creator = tensor.allocator = creator;
  tensor.manual = request->manual;
  tensor.buffer = buffer;
  buffer->tensor = tensor;
  buffer->position = run->allocated;
  run->allocated += padded;
  if (OBSERVER_AGREES(run->scheduler.observer, allocate, &tensor, request->filled))
    return &buffer->tensor;
  pto_fail(error, "no memory for the checker");
  return NULL;
}

void scope_release_all(Run *run) {
  workspace_close(&run->workspace, NULL, 0);
  while (run->workspace.closed) workspace_recycle(&run->workspace);
}
