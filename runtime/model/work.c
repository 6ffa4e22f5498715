// Measures an instruction by the accesses that it declares.
#include "model/recorder.h"
#include "task/workspace.h"
#include "tile/fabric.h"

enum { BOX_LINE_BYTES = 32 };

static int64_t bytes_of(const PtoView *view, int64_t elements) {
  return (elements * pto_bits(view->element) + 7) / 8;
}

static int64_t size_of(const PtoAccess *access) {
  return bytes_of(&access->view, access->view.rows * access->view.cols);
}

static uint32_t clamped(int64_t size) { return (uint32_t)pto_min(size, UINT32_MAX); }

// The accesses that decide an instruction's cost. Any may be NULL.
typedef struct {
  const PtoAccess *largest, *source, *result; // tiles; the first source
  const PtoAccess *global;
  int sources;
  bool is_dense; // all its tiles have one shape, and no gaps
} Operands;

static Operands operands_of(const PtoStep *step) {
  Operands found = {.is_dense = true};
  for (const PtoAccess *access = step->accesses; access < step->accesses + step->access_count;
       access++) {
    if (access->role & PTO_SCRATCH) continue;
    if (!access->tile) {
      if (!found.global) found.global = access;
      continue;
    }
    const PtoView *view = &access->view, *other = found.largest ? &found.largest->view : view;
    const PtoTileType *type = access->tile->type;
    found.is_dense &= view->rows == other->rows && view->cols == other->cols &&
                      (type->col_major ? view->rows == type->rows : view->cols == type->cols);
    if (!found.largest || size_of(access) > size_of(found.largest)) found.largest = access;
    if (access->role & PTO_READ && found.sources++ == 0) found.source = access;
    if (access->role & PTO_WRITE && !found.result) found.result = access;
  }
  return found;
}

// By the only times published, the cube stages and multiplies 4-bit floats no faster than bytes.
static int slowness(const PtoView *view) { return pto_bits(view->element) == 4 ? 2 : 1; }

static PtoWork work_on_tiles(const Operands *operands, PtoCost cost) {
  const PtoAccess *result = operands->result;
  int to = result ? result->tile->type->space : PTO_GLOBAL;
  bool stages = to == PTO_LEFT || to == PTO_RIGHT;
  bool drains = result && operands->source && operands->source->tile->type->space == PTO_ACC;
  // img2col reads all of an image, and the rate out of acc is that of the converted bytes.
  const PtoAccess *tile = stages || drains ? result : operands->largest;
  const PtoView *view = &tile->view;
  bool down = tile->tile->type->col_major && !tile->tile->type->box;
  PtoWork work = {.cost = cost,
                  .from = (operands->source ? operands->source : tile)->tile->type->space,
                  .to = (operands->result ? operands->result : tile)->tile->type->space,
                  .lines = down ? view->cols : view->rows,
                  .line_bytes = bytes_of(view, down ? view->rows : view->cols),
                  .sources = operands->sources};
  if (operands->is_dense && cost != PTO_COST_REDUCE) {
    work.lines = work.lines > 0;
    work.line_bytes = size_of(tile);
  }
  if (stages) work.line_bytes *= slowness(view);
  return work;
}

// What a2a3's device headers add for each row of these instructions, which they cannot issue whole:
// intrinsics that only start, intrinsics that wait for the last, and trips through the scalar unit.
// The `accesses` of that unit are for each element.
static const struct {
  uint8_t starts, waits, trips, accesses;
} by_rows[PTO_OPCODE_COUNT] = {
    [PTO_OP_TCVT] = {.starts = 1},      [PTO_OP_TCOLEXPAND] = {.starts = 1},
    [PTO_OP_TCMP] = {.starts = 1},      [PTO_OP_TCMPS] = {.starts = 1},
    [PTO_OP_TSELS] = {.starts = 1},     [PTO_OP_TCOLSUM] = {.waits = 1},
    [PTO_OP_TCOLPROD] = {.waits = 1},   [PTO_OP_TCOLMAX] = {.waits = 1},
    [PTO_OP_TCOLMIN] = {.waits = 1},    [PTO_OP_TSEL] = {.waits = 2},
    [PTO_OP_TTRI] = {.waits = 2},       [PTO_OP_TGATHER] = {.waits = 2},
    [PTO_OP_TCOLARGMAX] = {.waits = 3}, [PTO_OP_TCOLARGMIN] = {.waits = 3},
    [PTO_OP_TROWARGMAX] = {.waits = 8}, [PTO_OP_TROWARGMIN] = {.waits = 8},
    [PTO_OP_TREM] = {.waits = 11},      [PTO_OP_TREMS] = {.waits = 11},
    [PTO_OP_TROWPROD] = {.waits = 20},  [PTO_OP_TROWEXPAND] = {.trips = 1},
    [PTO_OP_TCI] = {.accesses = 1},     [PTO_OP_TSCATTER] = {.accesses = 3},
    [PTO_OP_TPOWS] = {.accesses = 3},   [PTO_OP_TPOW] = {.accesses = 4},
};

// A row of one block is done otherwise, and an intrinsic is already one of those parts.
static double cycles_by_rows(const Recorder *recorder, const PtoStep *step, const PtoAccess *tile) {
  const PtoTiming *timing = &recorder->recording->timing;
  const PtoView *view = &tile->view;
  PtoOpcode opcode = recorder->opcode;
  if (pto_chips[tile->tile->type->chip].has_registers || tile->tile->type->cols == INT32_MAX ||
      bytes_of(view, view->cols) <= BOX_LINE_BYTES)
    return 0;
  bool is_scalar = opcode != PTO_OP_TCI || step->pipe == PTO_PIPE_S;
  return (double)(view->rows - 1) * (by_rows[opcode].starts * timing->row_start +
                                     by_rows[opcode].waits * timing->row_wait) +
         (double)view->rows * by_rows[opcode].trips * timing->row_trip +
         (double)(view->rows * view->cols * is_scalar) * by_rows[opcode].accesses *
             timing->scalar_access;
}

static PtoWork product(const Operands *operands) {
  const PtoView *left = &operands->source->view;
  return (PtoWork){.cost = PTO_COST_MATMUL,
                   .lines = left->rows,
                   .line_bytes = bytes_of(left, left->cols) * slowness(left),
                   .columns = operands->result->view.cols,
                   .is_f32 = left->element == PTO_F32};
}

const PtoTensor *tensor_holding(const Task *task, uintptr_t address) {
  for (const PtoTensor *tensor = task->tensors; tensor < task->tensors + task->tensor_count;
       tensor++)
    if (address - tensor->address < tensor->size) return tensor;
  return NULL;
}

// Gives the model's address for a byte of the host's, and how it is held. NULL if it has none.
static const Placement *locate(const Recorder *recorder, uintptr_t byte, uint64_t *out_address) {
  static const Placement plain = {0};
  const Recording *recording = recorder->recording;
  const PtoTensor *tensor = tensor_holding(recorder->core->task, byte);
  if (!tensor) return NULL;
  *out_address = byte - tensor->address;
  if (tensor->buffer) {
    *out_address += recording->workspace + tensor->buffer->position;
    return &plain;
  }
  for (size_t i = 0; i < recording->arguments.count; i++) {
    const PlacedArgument *argument = &recording->arguments.items[i];
    if (argument->host != tensor->address) continue;
    *out_address += argument->address;
    return argument->placement;
  }
  return NULL;
}

bool writes_elsewhere(const Recorder *recorder, const PtoStep *step) {
  Range range;
  for (const PtoAccess *access = step->accesses; access < step->accesses + step->access_count;
       access++)
    if (!access->tile && access->role & PTO_WRITE && !pto_view_empty(&access->view) &&
        view_range(&access->view, &range) &&
        (fabric_locate(range.begin).rank >= 0 || !locate(recorder, range.begin, &(uint64_t){0})))
      return true;
  return false;
}

// Describes a view of global memory as evenly spaced runs, which is exact for a matrix. The engine
// makes a burst of each run, but for those that join; and boxes do not join unless both sides have
// them.
static void place_bytes(Recorder *recorder, const PtoView *view, bool boxed, Action *action,
                        PtoWork *work) {
  Range range;
  if (!view_range(view, &range)) return;
  int64_t across = view->across.stride[0] == 1 ? pto_axis_run(&view->across, 0, view->cols) : 1,
          down = view->down.stride[0] == 1 ? pto_axis_run(&view->down, 0, view->rows) : 1;
  if (!boxed && across == view->cols && view->down.stride[0] == across)
    across *= pto_axis_run(&view->down, 0, view->rows);
  int64_t length = across > 1 ? across : down, runs = view->rows * view->cols / length,
          run = bytes_of(view, length), span = (int64_t)(range.end - range.begin);
  int64_t pitch = runs > 1 ? (span - run) / (runs - 1) : run;

  uint64_t address = 0;
  const Placement *placement = locate(recorder, range.begin, &address);
  action->bytes.runs = clamped(runs);
  action->bytes.run_bytes = clamped(run);
  action->bytes.pitch = clamped(pitch);
  action->bytes.address = (uint32_t)recorder->addresses.count;
  action->l2_use = !placement              ? L2_ALWAYS_MISS
                   : placement->bypasses   ? L2_BYPASS
                   : placement->prefetched ? L2_PREFETCH
                                           : L2_NORMAL;
  if (!VECTOR_PUSH(&recorder->addresses, address))
    pto_core_fault(recorder->core->tiles, "no memory for the cost model");

  bool has_boxes = view->across.depth > 0 || (placement && placement->is_nz);
  work->lines = boxed && has_boxes       ? pto_max(bytes_of(view, view->cols) / BOX_LINE_BYTES, 1)
                : !boxed && pitch == run ? 1
                                         : runs;
  work->line_bytes = runs * run / work->lines;
}

// A FIFO's slots stay in L2. A table's rows could be anywhere.
static void add_transfer(Recorder *recorder, const Operands *operands, Action *action,
                         PtoWork *work) {
  const PtoAccess *global = operands->global;
  bool reads = work->cost == PTO_COST_LOAD;
  const PtoAccess *tile = reads ? operands->result : operands->source;
  action->kind = reads ? ACT_READ : ACT_WRITE;
  *(reads ? &work->from : &work->to) = PTO_GLOBAL;
  if (global && !(global->role & PTO_SOME)) {
    if (!pto_view_empty(&global->view))
      place_bytes(recorder, &global->view, tile && tile->tile->type->box, action, work);
    return;
  }
  const PtoView *view = &operands->largest->view;
  if (global) work->lines = view->rows, work->line_bytes = bytes_of(view, view->cols);
  action->l2_use = global ? L2_ALWAYS_MISS : L2_ALWAYS_HIT;
  action->bytes.runs = clamped(work->lines);
  action->bytes.run_bytes = clamped(work->line_bytes);
}

// The other chip whose window the instruction uses, or -1. Gives the bytes of its largest access.
static int find_peer(const PtoStep *step, int64_t *out_bytes) {
  int peer = -1;
  for (const PtoAccess *a = step->accesses; a < step->accesses + step->access_count; a++) {
    if (a->tile || pto_view_empty(&a->view)) continue;
    int rank = fabric_locate((uintptr_t)pto_view_address(&a->view, a->view.start)).rank;
    if (rank >= 0 && rank != pto_fabric.self.rank) peer = rank;
    *out_bytes = pto_max(*out_bytes, size_of(a));
  }
  return peer;
}

void record_work(Recorder *recorder, const PtoStep *step, PtoCost cost) {
  Operands operands = operands_of(step);
  Action action = {.kind = ACT_WORK, .pipe = step->pipe == PTO_PIPE_ALL ? PTO_PIPE_S : step->pipe};
  PtoWork work = {.cost = cost, .lines = 1};
  int64_t bytes = 0;
  int peer = cost == PTO_COST_REMOTE || pto_is_rank ? find_peer(step, &bytes) : -1;
  if (cost == PTO_COST_REMOTE && step->pipe == PTO_PIPE_S) action.pipe = COPY_ENGINE;
  if (cost == PTO_COST_MATMUL && operands.source && operands.result) {
    work = product(&operands);
  } else if (peer >= 0 && cost != PTO_COST_SIGNAL) {
    work = (PtoWork){.cost = PTO_COST_REMOTE, .lines = 1, .line_bytes = bytes};
    action.kind = ACT_LINK;
    action.bytes.runs = 1;
    action.bytes.run_bytes = clamped(bytes);
    action.bytes.address = (uint32_t)peer;
  } else if (cost == PTO_COST_REMOTE) { // within the chip, it takes as long as its loads
    work = (PtoWork){PTO_COST_LOAD, .from = PTO_GLOBAL, .to = PTO_VEC, .lines = 1,
                     .line_bytes = bytes};
  } else if (operands.largest) {
    work = work_on_tiles(&operands, cost);
    if (cost == PTO_COST_LOAD || cost == PTO_COST_STORE)
      add_transfer(recorder, &operands, &action, &work);
    else if (recorder->opcode == PTO_OP_TPUSH) work.to = work.from == PTO_VEC ? PTO_MAT : PTO_VEC;
  }
  PtoCycles cycles = pto_work_cycles(&recorder->recording->timing, &work);
  if (operands.largest) cycles.busy += cycles_by_rows(recorder, step, operands.largest);
  action.busy = (float)cycles.busy;
  action.latency = (float)cycles.latency;
  if (action.bytes.runs == 0) action.kind = ACT_WORK;
  if (work.cost == PTO_COST_MATMUL && operands.source)
    action.flops = clamped(2 * work.lines * operands.source->view.cols * work.columns);
  recorder_add(recorder, action);
}
