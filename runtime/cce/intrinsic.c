#include "cce/intrinsic.h"

#include "tile/compute.h"
#include "tile/runs.h"

#include <inttypes.h>

static const struct Row {
  const char *name;
  void (*handler)(Cce *cce);
  PtoOpcode like;
  int variant;
  int sources, results;
} intrinsics[PTO_INTRINSIC_COUNT] = {
#define ROW(name, form, like, variant, sources, results)                                           \
  {#name, pto_cce_##form, PTO_OP_##like, variant, sources, results},
    PTO_INTRINSICS(ROW)
#undef ROW
};

#define WHOLE(on, id)                                                                              \
  {.chip = on, .space = id, .element = PTO_U8, .rows = INT32_MAX, .cols = INT32_MAX},
#define ON_A2A3(id, ...) WHOLE(PTO_CHIP_A2A3, id)
#define ON_A5(id, ...) WHOLE(PTO_CHIP_A5, id)
static const PtoTileType whole_spaces[][PTO_SPACE_COUNT] = {[PTO_CHIP_A2A3] = {PTO_SPACES(ON_A2A3)},
                                                            [PTO_CHIP_A5] = {PTO_SPACES(ON_A5)}};

void cce_open(Cce *cce, const char *name, PtoOpcode like, PtoSite site) {
  cce->like = (PtoCall){.opcode = like, .site = site};
  pto_step_open(&cce->step, &cce->like);
  cce->step.name = name;
  cce->step.rerun = NULL;
  cce->is_bitwise = false;
  cce->step.pipe = PTO_PIPE_V;
  cce->registers = &cce->step.core->registers;
}

static void rerun(const PtoStep *first);

static void run(Cce *cce, const PtoCceCall *call) {
  const struct Row *row = &intrinsics[call->intrinsic];
  cce_open(cce, row->name, row->like, call->site);
  cce->call = call;
  cce->step.variant = row->variant;
  cce->step.rerun = rerun;
  cce->to = row->results == PTO_CCE_ONLY(I4) ? PTO_I4 : call->to; // nibbles come as bytes
  cce->from = row->sources == PTO_CCE_ONLY(I4) ? PTO_I4 : call->from;
  row->handler(cce);
}

static void rerun(const PtoStep *first) {
  Cce again;
  run(&again, ((const Cce *)((const char *)first->call - offsetof(Cce, like)))->call);
}

void pto_cce_issue(const PtoCceCall *call) {
  Cce cce;
  run(&cce, call);
  pto_step_end(&cce.step);
}

void *pto_cce_place(int space, uint64_t address, PtoSite site) {
  Cce cce;
  cce_open(&cce, "TASSIGN", PTO_OP_TASSIGN, site);
  char *data = cce_locate(&cce, space, address);
  pto_step_end(&cce.step);
  return data;
}

void pto_cce_fail(PtoSite site, const char *condition, const char *message) {
  Cce cce;
  cce_open(&cce, "PTO_ASSERT", PTO_OP_trap, site);
  pto_step_fault(&cce.step, "%s (%s)", message, condition);
  pto_step_end(&cce.step);
}

int64_t cce_field(Cce *cce, int index, int bits, const char *what) {
  int64_t value = cce->call->fields[index], most = (INT64_C(1) << bits) - 1;
  if (value >= 0 && value <= most) return value;
  return pto_step_fault(&cce->step, "the %s is %" PRId64 ", but must be 0 to %" PRId64, what, value,
                        most);
}

int64_t cce_stride(Cce *cce, int index, int bits, int64_t steps, const char *what) {
  return steps > 1 ? cce_field(cce, index, bits, what) : 0;
}

void cce_refuse(Cce *cce, bool asked, const char *mode) {
  if (asked) pto_step_fault(&cce->step, "%s is not supported", mode);
}

char *cce_locate(Cce *cce, int space, uint64_t address) {
  PtoMemory memory = cce->step.core->spaces[space];
  uint64_t offset = address - (uintptr_t)memory.data;
  if (address <= UINT32_MAX) offset = (uint32_t)offset;
  if (offset >= PTO_SPACE_ALIGNMENT) offset = address;
  if (offset < PTO_SPACE_ALIGNMENT && memory.data) return memory.data + offset;
  pto_step_fault(&cce->step, "address %#" PRIx64 " is outside the %s space, which has %zu bytes",
                 address, pto_space_name(space), memory.size);
  return memory.data;
}

char *cce_pointer(Cce *cce, int index, int space, int alignment) {
  uintptr_t address = (uintptr_t)cce->call->pointers[index];
  if (space == CCE_GLOBAL) return (char *)address;
  char *data = cce_locate(cce, space, address);
  ptrdiff_t offset = data - cce->step.core->spaces[space].data;
  if (offset % alignment)
    pto_step_fault(&cce->step, "address %td of the %s space is no multiple of %d", offset,
                   pto_space_name(space), alignment);
  return data;
}

static const PtoTile *tile_for(Cce *cce, int space, int role, const PtoView *view) {
  PtoMemory memory = cce->step.core->spaces[space];
  uintptr_t base = (uintptr_t)memory.data;
  Range range = {0};
  if (!view_range(view, &range) || range.begin < base || range.end > base + memory.size)
    pto_step_fault(&cce->step, "%s bytes %td to %td of the %s space, which has %zu",
                   role & PTO_WRITE ? "writes" : "reads", (ptrdiff_t)(range.begin - base),
                   (ptrdiff_t)(range.end - base), pto_space_name(space), memory.size);
  cce->spaces[space] =
      (PtoTile){&whole_spaces[cce->call->chip][space], memory.data, INT32_MAX, INT32_MAX};
  return &cce->spaces[space];
}

// Within one instruction, pto-isa lets these pipes overwrite what they have just read or written.
static bool writes_in_turn(const Cce *cce) {
  return cce->step.pipe == PTO_PIPE_V || cce->step.pipe == PTO_PIPE_MTE1 ||
         cce->like.opcode == PTO_OP_TEXPANDS;
}

// A view of lanes, whose rows are evenly spaced and made of blocks.
static PtoView as_bytes(PtoView view) {
  int64_t size = pto_bits(view.element) / 8;
  view.element = PTO_U8;
  view.cols *= size, view.start *= size, view.down.stride[0] *= size;
  view.across.origin *= size, view.across.size[0] *= size, view.across.stride[1] *= size;
  return view;
}

PtoView cce_access(Cce *cce, int space, int role, PtoView view) {
  PtoStep *step = &cce->step;
  if (pto_view_empty(&view) || pto_core_failed(step->core)) return view;
  if (step->access_count == PTO_MAX_ACCESSES) {
    step->rerun = NULL; // which would also make the writes that are yet to be declared
    cce_begin(cce);
  }
  if (space == CCE_GLOBAL && !view.data) pto_step_fault(step, "the global pointer is null");
  step->accesses[step->access_count++] =
      (PtoAccess){.role = role & PTO_WRITE && writes_in_turn(cce) ? role | PTO_IN_TURN : role,
                  .tile = space == CCE_GLOBAL ? NULL : tile_for(cce, space, role, &view),
                  .window = {0, 0, view.rows, view.cols},
                  .view = cce->is_bitwise ? as_bytes(view) : view};
  return view;
}

PtoView cce_runs(Cce *cce, int space, int role, char *data, int64_t count, int64_t bytes,
                 int64_t stride) {
  return cce_access(cce, space, role, pto_view_strided(data, PTO_U8, count, bytes, stride, 1));
}

bool cce_begin(Cce *cce) {
  PtoStep *step = &cce->step;
  bool is_seen = !step->is_part || step->core->observes_parts;
  bool runs = step->access_count > 0 &&
              (is_seen ? pto_step_begin(step) : !pto_core_failed(step->core) && !step->core->skips);
  step->is_part = true;
  step->access_count = 0;
  return runs;
}

// The same rows of bytes, as elements of the type that the atomic unit is set to.
static PtoView as_atomic(Cce *cce, PtoView view) {
  PtoElement element = cce->registers->atomic_element;
  int size = pto_bits(element) / 8;
  if (view.element != PTO_U8 || view.across.depth) {
    if (pto_bits(view.element) != pto_bits(element))
      pto_step_fault(&cce->step, "stores %s elements while the atomic type is %s",
                     pto_element_name(view.element), pto_element_name(element));
  } else if (view.cols % size || view.down.stride[0] % size) {
    pto_step_fault(&cce->step, "an atomic copy must move whole %s elements",
                   pto_element_name(element));
  } else {
    view.cols /= size, view.down.stride[0] /= size;
  }
  view.element = element;
  return view;
}

PtoView cce_destination(Cce *cce, PtoView view) {
  if (!cce->registers->is_atomic) return cce_access(cce, CCE_GLOBAL, PTO_WRITE, view);
  return cce_access(cce, CCE_GLOBAL, PTO_UPDATE, as_atomic(cce, view));
}

void cce_store(Cce *cce, const PtoView *dst, const PtoView *src) {
  static const PtoFunction functions[] = {
      [PTO_ATOMIC_ADD] = PTO_FN_ADD, [PTO_ATOMIC_MAX] = PTO_FN_MAX, [PTO_ATOMIC_MIN] = PTO_FN_MIN};
  if (!cce->registers->is_atomic) return cce_move(dst, src);
  PtoView terms = as_atomic(cce, *src);
  pto_update_atomically(cce->step.core, functions[cce->registers->atomic], dst, &terms);
}

void cce_move(const PtoView *dst, const PtoView *src) {
  int64_t size = pto_bits(dst->element) / 8;
  bool in_runs = dst->across.stride[0] == 1 && src->across.stride[0] == 1;
  for (int64_t row = 0; row < dst->rows; row++) {
    for (int64_t col = 0, run = 1; col < dst->cols; col += run) {
      if (in_runs)
        run = pto_min(pto_axis_run(&dst->across, col, dst->cols),
                      pto_axis_run(&src->across, col, dst->cols));
      memmove(dst->data + pto_view_offset(dst, row, col) * size,
              src->data + pto_view_offset(src, row, col) * size, (size_t)(run * size));
    }
  }
}

void cce_move_padded(const PtoView *dst, const PtoView *src, int64_t left, int64_t size,
                     const uint64_t *padding) {
  for (int64_t row = 0; row < dst->rows; row++) {
    char *to = dst->data + pto_view_offset(dst, row, 0);
    const char *element = padding ? (const char *)padding : to + left;
    if (src->cols) memcpy(to + left, src->data + pto_view_offset(src, row, 0), (size_t)src->cols);
    for (int64_t at = 0; at < left; at++) to[at] = element[at % size];
    for (int64_t at = left + src->cols; at < dst->cols; at++) to[at] = element[at % size];
  }
}
