// FIFOs between a cube core and its vector cores. Tiles travel through memory of the runtime's own;
// the FIFO's global buffer is touched only when an end asks for its slot as a global tensor.
#include "tile/drain.h"
#include "tile/handlers.h"
#include "tile/host.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef enum { WHOLE, BY_ROWS, BY_COLS } Split;

// What one core has put in a slot: a dense row-major matrix.
typedef struct {
  PtoElement element;
  int64_t rows, cols;
  Split split;
  bool in_global; // the producer wrote the global slot instead
  _Alignas(8) char data[];
} Part;

// One direction of a FIFO. The vector end has a lane for each core; the cube end uses lane 0.
typedef struct {
  atomic_int_fast64_t pushed[2], freed[2];
  int64_t allocated[2], popped[2];
  _Alignas(8) char parts[];
} Ring;

// One core's end of a ring.
typedef struct {
  const PtoFifo *fifo;
  Ring *ring;
  PtoDirection direction;
  Split split;
  int lane, other_lanes;
  int64_t index; // of the entry in hand
} End;

static size_t part_size(const PtoFifo *fifo) {
  return sizeof(Part) + (size_t)pto_round_up(fifo->slot_bytes, 8);
}

static Part *part_at(const End *end, int lane) {
  return (Part *)(end->ring->parts +
                  (size_t)(end->index % end->fifo->slots * 2 + lane) * part_size(end->fifo));
}

static PtoView part_view(Part *part) {
  return pto_view_strided(part->data, part->element, part->rows, part->cols, part->cols, 1);
}

// Without a split, a2a3 still has both vector cores take part, and a5 only the first.
static int vector_lanes(const PtoStep *step, const End *end) {
  PtoBlockInfo info = pto_cluster_info(step->core);
  if (!info.cubes) return end->split == WHOLE ? 1 : 2; // a host program's threads
  return info.vectors == 2 && (end->split != WHOLE || !pto_chips[end->fifo->chip].joins_cores) ? 2
                                                                                               : 1;
}

static bool end_open(PtoStep *step, bool produces, End *end) {
  const PtoFifo *fifo = step->operands[0];
  const PtoTile *tile = pto_step_tile(step, 1);
  PtoBlockInfo info = pto_cluster_info(step->core);
  int64_t axis = step->call->options[0], lane = step->call->options[1];
  bool on_cube = tile ? tile->type->space != PTO_VEC : info.is_cube;
  *end = (End){.fifo = fifo,
               .direction = fifo->direction,
               .split = axis == 0  ? WHOLE
                        : axis % 2 ? BY_ROWS
                                   : BY_COLS};
  if (end->direction == PTO_BOTH_WAYS)
    end->direction = !tile && !produces && fifo->popped ? fifo->popped
                     : on_cube == produces              ? PTO_TO_VECTOR
                                                        : PTO_TO_CUBE;
  on_cube = (end->direction == PTO_TO_VECTOR) == produces;
  if (info.cubes && info.vectors && on_cube != info.is_cube)
    pto_step_fault(step, "this end of FIFO %d belongs to the %s core", fifo->flag,
                   on_cube ? "cube" : "vector");
  if (lane > 1) pto_step_fault(step, "there is no vector core %" PRId64, lane);

  end->lane = on_cube ? 0 : (lane < 0 ? info.sub_index : lane) > 0;
  end->other_lanes = on_cube ? vector_lanes(step, end) : 1;
  uint64_t key = (uint64_t)fifo->slot_bytes << 32 | (uint64_t)fifo->slots << 10 |
                 (uint64_t)fifo->flag << 2 | end->direction;
  end->ring = pto_cluster_shared(step, PTO_SHARE_CLUSTER, key,
                                 sizeof(Ring) + 2 * (size_t)fifo->slots * part_size(fifo));
  return end->ring;
}

static bool has_room(void *context) {
  const End *end = context;
  for (int lane = 0; lane < end->other_lanes; lane++)
    if (end->index - end->ring->freed[lane] >= end->fifo->slots) return false;
  return true;
}

static bool has_entry(void *context) {
  const End *end = context;
  for (int lane = 0; lane < end->other_lanes; lane++)
    if (end->ring->pushed[lane] <= end->index) return false;
  return true;
}

static bool allocate(PtoStep *step, End *end) {
  end->index = end->ring->allocated[end->lane]++;
  return pto_cluster_wait(step, has_room, end, "a free slot in a FIFO");
}

static void advance(atomic_int_fast64_t *counter) {
  ++*counter;
  pto_block_notify();
}

// A two-way FIFO's buffer holds the ring towards the vector cores first.
static char *global_slot(PtoStep *step, const End *end) {
  const PtoFifo *fifo = end->fifo;
  if (!fifo->global) return pto_step_fault(step, "FIFO %d has no global buffer", fifo->flag), NULL;
  bool second = fifo->direction == PTO_BOTH_WAYS && end->direction == PTO_TO_CUBE;
  return (char *)fifo->global +
         (second * fifo->slots + end->index % fifo->slots) * fifo->slot_bytes;
}

// Where the chip reports both vector cores as the first, kernels state the offset of their share.
// The share is known here, so an entry offset can only confirm it.
static int64_t share_offset(PtoStep *step, const End *end, PtoElement element, int64_t rows,
                            int64_t cols) {
  int64_t share = end->split == WHOLE ? 0 : end->split == BY_ROWS ? rows * cols : cols;
  int64_t offset = end->lane * share * pto_bits(element) / 8, stated = step->call->options[2];
  if (stated && stated != offset)
    pto_step_fault(
        step, "an entry offset of %" PRId64 " is not supported; this core's share is at %" PRId64,
        stated, offset);
  return offset;
}

// Aims a tensor at this core's share of the global slot.
static void aim(PtoStep *step, const End *end, PtoGlobal *tensor) {
  int64_t offset = share_offset(step, end, tensor->element, tensor->extents[3], tensor->extents[4]);
  char *slot = global_slot(step, end);
  if (slot) tensor->address = slot + offset;
}

// A slot in a vector core's own memory holds only that core's half. The cube's one part then takes
// the room of both.
static bool fits(PtoStep *step, const End *end, PtoElement element, int64_t rows, int64_t cols) {
  int64_t bytes = rows * cols * pto_bits(element) / 8;
  if (!end->fifo->through_global && end->direction == PTO_TO_VECTOR && end->split != WHOLE)
    bytes = (bytes + 1) / 2;
  return bytes <= end->fifo->slot_bytes ||
         pto_step_fault(step,
                        "an entry takes %" PRId64 " bytes, but a slot of FIFO %d has %" PRId64,
                        bytes, end->fifo->flag, end->fifo->slot_bytes);
}

void pto_run_allocate(PtoStep *step) {
  End end;
  if (!end_open(step, true, &end) || !allocate(step, &end)) return;
  aim(step, &end, (PtoGlobal *)step->operands[2]);
  pto_step_begin(step);
}

static void push_tile(PtoStep *step, End *end) {
  PtoCore *core = step->core;
  const int64_t *options = step->call->options;
  if (!allocate(step, end)) return;
  PtoView *src = pto_step_valid(step, 1, PTO_READ);
  PtoElement element = options[4] ? (PtoElement)options[5] : src->element;
  if (options[3] & PTO_MOVE_VECTOR && !core->quant_vector.type)
    return (void)pto_step_fault(step, "SET_QUANT_VECTOR must come first");
  step->operands[3] = &core->quant_vector;
  PtoDrain drain = pto_drain_plan(step, (int)options[3], core->quant_scalar, 3, element, src, true);
  fits(step, end, element, src->rows, src->cols);
  share_offset(step, end, element, src->rows, src->cols);
  if (!pto_step_begin(step)) return;
  if (element == PTO_I8 && options[4] && !pto_view_empty(src) &&
      !((drain.words ? pto_view_get(drain.words, 0, 0) : drain.word) >> 46 & 1))
    element = PTO_U8;
  Part *part = part_at(end, end->lane);
  *part = (Part){element, src->rows, src->cols, end->split, false};
  PtoView dst = part_view(part), result = pto_drain(core, &drain, element, src);
  pto_copy(core, &dst, &result, (PtoCast){0});
}

void pto_run_push(PtoStep *step) {
  End end;
  if (!end_open(step, true, &end)) return;
  if (step->operands[1]) {
    push_tile(step, &end);
  } else {
    end.index = end.ring->pushed[end.lane];
    if (end.index == end.ring->allocated[end.lane]) pto_step_fault(step, "TALLOC must come first");
    if (pto_step_begin(step))
      *part_at(&end, end.lane) = (Part){.split = end.split, .in_global = true};
  }
  if (!pto_core_failed(step->core)) advance(&end.ring->pushed[end.lane]);
}

// Copies `src` into `dst` from (row, col), as far as both reach.
static void overlay(PtoStep *step, const PtoView *dst, int64_t row, int64_t col, PtoView src) {
  int64_t rows = pto_min(src.rows, dst->rows - row), cols = pto_min(src.cols, dst->cols - col);
  if (rows <= 0 || cols <= 0) return;
  pto_drain_plan(step, 0, 0, 0, dst->element, &src,
                 pto_bits(dst->element) != pto_bits(src.element));
  PtoView window = pto_view_window(dst, row, col, rows, cols);
  if (!pto_core_failed(step->core)) pto_copy(step->core, &window, &src, (PtoCast){0});
}

// The vector cores' parts side by side, or the cube's one part.
static void join_parts(PtoStep *step, const End *end, const PtoView *dst) {
  PtoView first = part_view(part_at(end, 0));
  overlay(step, dst, 0, 0, first);
  if (end->other_lanes == 2 && end->split != WHOLE)
    overlay(step, dst, end->split == BY_ROWS ? first.rows : 0,
            end->split == BY_COLS ? first.cols : 0, part_view(part_at(end, 1)));
}

// The first vector core takes the larger half.
static PtoView share_of(const End *end, PtoView entry) {
  int64_t size = end->split == BY_ROWS ? entry.rows : entry.cols, half = (size + 1) / 2;
  int64_t first = end->lane * half, count = end->lane ? size - half : half;
  if (end->split == BY_ROWS) pto_view_crop(&entry, first, 0, count, entry.cols);
  if (end->split == BY_COLS) pto_view_crop(&entry, 0, first, entry.rows, count);
  return entry;
}

static void pop_tile(PtoStep *step, const End *end) {
  const PtoFifo *fifo = end->fifo;
  PtoTile *tile = (PtoTile *)step->operands[1];
  bool to_vector = end->direction == PTO_TO_VECTOR;
  int64_t slot = end->index % (fifo->through_global ? fifo->local_slots : fifo->slots);
  if (!tile->type->automatic)
    pto_step_place(
        step, tile,
        (uint64_t)((to_vector ? fifo->vector_base : fifo->cube_base) + slot * fifo->slot_bytes));
  step->pipe = fifo->through_global ? PTO_PIPE_MTE2 : to_vector ? PTO_PIPE_V : PTO_PIPE_MTE1;
  PtoView *dst = pto_step_valid(step, 1, PTO_WRITE), entry = part_view(part_at(end, 0));
  share_offset(step, end, dst->element, dst->rows, dst->cols);
  bool in_global = part_at(end, 0)->in_global;
  if (in_global) {
    int64_t rows = dst->rows << (to_vector && end->split == BY_ROWS),
            cols = dst->cols << (to_vector && end->split == BY_COLS);
    entry = pto_view_strided(global_slot(step, end), dst->element, rows, cols, cols, 1);
    fits(step, end, dst->element, rows, cols);
  }
  if (!pto_step_begin(step)) return;
  if (to_vector) overlay(step, dst, 0, 0, share_of(end, entry));
  else if (in_global) overlay(step, dst, 0, 0, entry);
  else join_parts(step, end, dst);
}

static void pop_global(PtoStep *step, const End *end) {
  aim(step, end, (PtoGlobal *)step->operands[2]);
  const Part *first = part_at(end, 0), *second = part_at(end, 1);
  if (!pto_step_begin(step) || first->in_global) return;
  int64_t rows = first->rows + (end->other_lanes == 2 && end->split == BY_ROWS ? second->rows : 0);
  int64_t cols = first->cols + (end->other_lanes == 2 && end->split == BY_COLS ? second->cols : 0);
  PtoView slot = pto_view_strided(global_slot(step, end), first->element, rows, cols, cols, 1);
  if (fits(step, end, first->element, rows, cols)) join_parts(step, end, &slot);
}

// A tile that came through global memory has left its slot, which is free at once.
void pto_run_pop(PtoStep *step) {
  End end;
  PtoFifo *fifo = (PtoFifo *)step->operands[0];
  if (!end_open(step, false, &end)) return;
  end.index = end.ring->popped[end.lane]++;
  if (!pto_cluster_wait(step, has_entry, &end, "an entry in a FIFO")) return;
  if (end.direction == PTO_TO_CUBE) { // the cube takes the whole entry, however it was split
    end.split = part_at(&end, 0)->split;
    end.other_lanes = vector_lanes(step, &end);
    if (!pto_cluster_wait(step, has_entry, &end, "an entry in a FIFO")) return;
  }
  fifo->popped = end.direction;
  (step->operands[1] ? pop_tile : pop_global)(step, &end);
  if (step->operands[1] && fifo->through_global) advance(&end.ring->freed[end.lane]);
}

void pto_run_free(PtoStep *step) {
  End end;
  if (!end_open(step, false, &end)) return;
  bool frees = step->operands[2] || !end.fifo->through_global;
  if (frees && end.ring->freed[end.lane] == end.ring->popped[end.lane])
    pto_step_fault(step, "TPOP must come first");
  if (pto_step_begin(step) && frees) advance(&end.ring->freed[end.lane]);
}
