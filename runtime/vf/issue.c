// The way into the register machine, and what its kernels share.
#include "tile/host.h"
#include "tile/source.h"
#include "vf/vf.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

// A variant is a number, or the name of a function.
enum { ADD = PTO_FN_ADD, SUB, MUL, DIV, MAX, MIN, REM, LEAK = PTO_FN_LEAK };
enum { AND = PTO_FN_AND, OR, XOR, SHL, SHR, NOT, NEG, ABS, RELU, EXP = PTO_FN_EXP, LOG, SQRT };

static void assign(const VfStep *step) { step->kernels->copy(step->result, step->a); }

static void declare(const VfStep *step) {
  if (step->second) step->second->held.count = 0;
}

#define IS(form, name) (__builtin_strcmp(#form, name) == 0)

static const VfRow rows[PTO_VF_COUNT] = {
#define PTO_VF(name, form, kernel, variant, elements, cost, latency, summary)                      \
  {#name,                                                                                          \
   vf_##kernel,                                                                                    \
   variant,                                                                                        \
   PTO_COST_##cost,                                                                                \
   latency,                                                                                        \
   IS(form, "accumulate") || IS(form, "axpy") || IS(form, "histogram"),                            \
   PTO_COST_##cost == PTO_COST_LOAD || PTO_COST_##cost == PTO_COST_STORE ||                        \
       PTO_COST_##cost == PTO_COST_SHUFFLE,                                                        \
   IS(form, "carry_on")},
#include "ptoc/vf.def"
    [PTO_VF_ASSIGN] = {.name = "an assignment", .kernel = assign},
    [PTO_VF_DECLARE] = {.name = "a declaration", .kernel = declare},
    [PTO_VF_BEGIN] = {.name = "a vector function", .kernel = vf_nothing},
    [PTO_VF_END] = {.name = "a vector function", .kernel = vf_nothing},
};

static const VfKernels *kernels_of(const PtoCore *core) {
#ifdef __x86_64__
  if (core->kernels == &pto_kernels_avx512) return &vf_kernels_avx512;
  if (core->kernels == &pto_kernels_avx2) return &vf_kernels_avx2;
#endif
  (void)core;
  return &vf_kernels_portable;
}

// A task's block is left here, and never resumed.
static void stop(PtoCore *core) {
  if (core->hosted) pto_host_fail(core);
  pto_block_yield();
}

void pto_vf_issue(uint32_t code, int modes, void *result, const void *a, const void *b,
                  const void *mask, void *second, const volatile void *address, int64_t number,
                  const char *file, int line) {
  PtoCore *core = pto_core_current();
  PtoVfOp op = code & 255;
  VfStep step = {core,
                 kernels_of(core),
                 &rows[op],
                 op,
                 code >> 8 & 255,
                 code >> 16,
                 modes,
                 result,
                 second,
                 a,
                 b,
                 mask,
                 (uintptr_t)address,
                 number,
                 {file, line},
                 NULL};
  bool runs = !core->vf_observer || core->vf_observer(core->observer_context, &step);
  if (runs && !pto_core_failed(core)) step.row->kernel(&step);
  if (pto_core_failed(core)) stop(core);
}

void vf_mark(PtoVfOp op, PtoSite site) {
  pto_vf_issue(op, 0, NULL, NULL, NULL, NULL, NULL, NULL, 0, site.file, site.line);
}

void vf_nothing(const VfStep *step) { (void)step; }

void vf_fault(const VfStep *step, const char *format, ...) {
  if (step->trace) return (void)(step->trace->failed = true);
  if (pto_core_failed(step->core)) return;
  char reason[512];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  pto_core_fault(step->core, "%s: %s: %s", source_of_step(step->site).text, step->row->name,
                 reason);
}

// Memory.

int64_t vf_address(const VfStep *step, int alignment) {
  uint64_t address = step->address;
  if (address >= PTO_SPACE_ALIGNMENT) address -= (uintptr_t)step->core->spaces[PTO_VEC].data;
  if (address + PTO_SPACE_ALIGNMENT >= 2 * (uint64_t)PTO_SPACE_ALIGNMENT)
    vf_fault(step, "the pointer is outside the vec space; take it from a Vec tile's data()");
  else if (address & (uint64_t)(alignment - 1))
    vf_fault(step, "address %" PRId64 " of the vec space must be a multiple of %d",
             (int64_t)address, alignment);
  return (int64_t)address;
}

void *pto_vf_place(uint64_t address, PtoSite site) {
  PtoCore *core = pto_core_current();
  VfStep step = {core, .row = &(VfRow){.name = "get_imm"}, .address = address, .site = site};
  int64_t offset = vf_address(&step, 1);
  if (pto_core_failed(core)) stop(core);
  return core->spaces[PTO_VEC].data + offset;
}

uint8_t *vf_reach(const VfStep *step, int64_t address, int64_t size, bool writes) {
  static _Thread_local uint8_t nowhere[2 * PTO_VF_BYTES];
  PtoMemory vec = step->core->spaces[PTO_VEC];
  if (address < 0 || (uint64_t)address + (uint64_t)size > vec.size) {
    vf_fault(step, "%s bytes %" PRId64 " to %" PRId64 " of the vec space, which has %zu",
             writes ? "writes" : "reads", address, address + size, vec.size);
    return nowhere;
  }
  VfTrace *trace = step->trace;
  if (!trace) return (uint8_t *)vec.data + address;
  struct VfRun *end = trace->runs + trace->count;
  if (trace->count && end[-1].offset + end[-1].size == address) end[-1].size += (uint32_t)size;
  else if (size) trace->runs[trace->count++] = (struct VfRun){(uint32_t)address, (uint32_t)size};
  trace->writes = writes;
  if (!writes) return (uint8_t *)vec.data + address;
  trace->size += (size_t)size;
  return trace->stored + trace->size - size;
}

// Lanes.

void vf_finish(const VfStep *step, const void *lanes, int size) {
  uint8_t *result = step->result->bytes;
  if (vf_is_full(step->mask, size)) return step->kernels->copy(result, lanes);
  uint64_t active[4];
  vf_active_bytes(step->mask, size, active);
  step->kernels->blend(result, active, lanes, step->modes & PTO_VF_MERGES ? result : NULL);
}

uint64_t vf_scalar(const VfStep *step, PtoElement element) {
  if (pto_is_integer(element)) return (uint64_t)step->number;
  double real;
  memcpy(&real, &step->number, sizeof real);
  if (element != PTO_F32) return pto_element_encode(element, real);
  uint32_t bits;
  memcpy(&bits, &(float){(float)real}, sizeof bits);
  return bits;
}

void vf_copy(void *dst, int dst_stride, const void *src, int src_stride, int count, int size) {
#define COPY(bytes)                                                                                \
  for (ptrdiff_t i = 0; i < count; i++)                                                            \
  memcpy((char *)dst + i * dst_stride, (const char *)src + i * src_stride, bytes)
  if (size == 1) COPY(1);
  else if (size == 2) COPY(2);
  else if (size == 4) COPY(4);
  else COPY((size_t)size);
#undef COPY
}
