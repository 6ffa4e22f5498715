#include "passes/isa/plain_sync.h"
#include "pto/attrs.h"
#include "pto/build.h"
#include <stdlib.h>

enum { TOKENS = 32 };

void sync_by_barriers(Builder *b, const Flow *flow) {
  FOR_EACH(step, flow->steps) {
    if ((*step)->kind != STEP_CALL && !step_is_instruction(*step)) continue;
    build_before(b, (*step)->op);
    build_barrier(b, PIPE_ALL);
  }
}

// What one step touches. Tiles are bytes of their space, and tensors are told apart by storage.
typedef struct {
  const Step *step;
  int space;
  Range range;
  bool writes;
} Span;
typedef VEC(Span) Spans;

static void add_span(const Flow *flow, Spans *spans, Span span, const Place *place) {
  const Storage *storage = place->storage;
  span.space = storage->space;
  span.range = storage->space == SPACE_GLOBAL ? (Range){storage->id, storage->id} : place->hull;
  if (storage->anywhere ||
      (storage->space != SPACE_GLOBAL && storage != flow->places->addressed[storage->space]))
    span.range = (Range){-UNBOUNDED, UNBOUNDED};
  VEC_PUSH(flow->arena, spans, span);
}

static int by_start(const void *x, const void *y) {
  const Span *a = x, *b = y;
  if (a->space != b->space) return a->space - b->space;
  return (a->range.min > b->range.min) - (a->range.min < b->range.min);
}

static Spans spans_of(const Flow *flow) {
  Spans spans = {0};
  FOR_EACH(step, flow->steps)
    FOR_EACH(access, (*step)->accesses) {
      if (!step_is_instruction(*step) || !access->kind) continue;
      Span span = {*step, .writes = access_writes(access->kind)};
      const Choice *choice = place_choice(access->place);
      if (!choice) add_span(flow, &spans, span, access->place);
      else
        FOR_EACH(option, choice->options)
          add_span(flow, &spans, span, place_widened(flow->places, *option));
    }
  if (spans.len) qsort(spans.at, spans.len, sizeof *spans.at, by_start);
  return spans;
}

// Spans that overlap, directly or not, are one buffer. One that is only read needs no token; and
// when the tokens run out, buffers share them. Gives each step's tokens, as bits.
static uint32_t *tokens_by_step(const Flow *flow) {
  Spans spans = spans_of(flow);
  uint32_t *tokens = ARENA_NEW(flow->arena, uint32_t, flow->steps.len);
  for (size_t first = 0, end = 0, buffers = 0; first < spans.len; first = end) {
    bool written = false;
    for (int64_t reach = spans.at[first].range.max;
         end < spans.len && spans.at[end].space == spans.at[first].space &&
         spans.at[end].range.min <= reach;
         end++) {
      reach = MAX(reach, spans.at[end].range.max);
      written |= spans.at[end].writes;
    }
    end = MAX(end, first + 1);
    for (size_t i = first; written && i < end; i++)
      tokens[spans.at[i].step->index] |= 1U << buffers % TOKENS;
    buffers += written;
  }
  return tokens;
}

static void build_tokens(Builder *b, const char *name, Pipe pipe, uint32_t tokens) {
  for (; tokens; tokens &= tokens - 1)
    BUILD(b, name,
          .attrs = ATTRS({"op_type", enum_get(b->context, ENUM_PIPE, pipe)},
                         {"buf_id", attr_i32(b, __builtin_ctz(tokens))}));
}

void sync_by_tokens(Builder *b, const Flow *flow) {
  const uint32_t *tokens = tokens_by_step(flow);
  FOR_EACH(each, flow->steps) {
    const Step *step = *each;
    build_before(b, step->op);
    if (step->kind == STEP_CALL) build_barrier(b, PIPE_ALL);
    else build_tokens(b, "pto.get_buf", step->pipe, tokens[step->index]);
    build_after(b, step->op);
    if (step->kind == STEP_CALL && !is_func_return(step->op)) build_barrier(b, PIPE_ALL);
    else build_tokens(b, "pto.rls_buf", step->pipe, tokens[step->index]);
  }
}
