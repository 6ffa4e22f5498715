// Shows what the analyses find, as comments on standard output.
#include "analysis/hazards.h"
#include "analysis/liveness.h"
#include "ir/names.h"
#include "passes/passes.h"
#include "support/text.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_name(Text *text, const char *name, Loc loc) {
  const char *position = loc_position(text->arena, loc);
  const char *file = position ? strrchr(position, '/') : NULL;
  if (name) text_printf(text, "%s", name);
  if (position) text_printf(text, name ? " (%s)" : "%s", file ? file + 1 : position);
}

static void print_value(Text *text, Value value) {
  if (value_name(value)) text_printf(text, "%s", value_name(value));
  else print_name(text, "a value", value_loc(value));
}

static void print_step(Text *text, const Step *step) {
  print_name(text, op_mnemonic(step->op), op_loc(step->op));
}

static void print_lifetimes(Text *text, const Flow *flow) {
  Liveness liveness = liveness_analyse(flow);
  FOR_EACH(each, liveness.tiles) {
    const Lifetime *tile = *each;
    text_printf(text, "\n  ");
    print_value(text, op_result(tile->alloc, 0));
    text_printf(text, ": %" PRId64 " bytes of %s, ", tile->bytes, space_name(tile->space));
    if (tile->first > tile->last) {
      text_printf(text, "unused");
      continue;
    }
    text_printf(text, "from ");
    print_step(text, flow->steps.at[tile->first]);
    text_printf(text, " to ");
    print_step(text, flow->steps.at[tile->last]);
    if (!tile->in_place_of) continue;
    text_printf(text, "; may replace ");
    print_value(text, op_result(tile->in_place_of->alloc, 0));
  }
}

static void print_place(Text *text, const Place *place) {
  const Storage *storage = place->storage;
  if (place->hull.min == -UNBOUNDED || place->hull.max == UNBOUNDED) text_printf(text, "any bytes");
  else text_printf(text, "bytes %" PRId64 " to %" PRId64, place->hull.min, place->hull.max);
  text_printf(text, " of ");
  if (storage->value.ptr) print_value(text, storage->value);
  else if (storage->space == SPACE_GLOBAL) text_printf(text, "global memory");
  else text_printf(text, "%s", space_name((PtoSpace)storage->space));
}

// Each operand of an instruction, once, with the earlier ones that it may overlap.
static void print_places(Text *text, const Flow *flow) {
  ValueVec values = {0};
  Map seen = {0};
  FOR_EACH(step, flow->steps)
    FOR_EACH(access, (*step)->accesses) {
      Value value = op_operand((*step)->op, access->operand);
      if (place_of(flow->places, value) && !map_get(&seen, value.ptr))
        VEC_PUSH(flow->arena, &values, value);
      map_put(flow->arena, &seen, value.ptr, value.ptr);
    }
  FOR_EACH(value, values) {
    const Place *place = place_of(flow->places, *value);
    text_printf(text, "\n  ");
    print_value(text, *value);
    const char *separator = ": ";
    if (place->choice) {
      FOR_EACH(option, place_choice(place)->options) {
        text_printf(text, "%s", separator), separator = ", or ";
        print_place(text, *option);
      }
      continue;
    }
    text_printf(text, "%s", separator), separator = "; may overlap ";
    print_place(text, place);
    for (const Value *other = values.at; other < value; other++) {
      const Place *earlier = place_of(flow->places, *other);
      if (earlier->choice || !places_overlap(earlier, place, (Apart){0})) continue;
      text_printf(text, "%s", separator), separator = ", ";
      print_value(text, *other);
    }
  }
}

static void print_hazard(Text *text, const Step *later, const Step *earlier, int64_t iterations) {
  text_printf(text, "\n  ");
  print_step(text, later);
  text_printf(text, " on %s follows ", pipe_name(later->pipe));
  print_step(text, earlier);
  text_printf(text, " on %s", pipe_name(earlier->pipe));
  if (iterations)
    text_printf(text, ", %" PRId64 " iteration%s back", iterations, iterations > 1 ? "s" : "");
}

static void print_carried_hazards(Text *text, const Flow *flow, History *history,
                                  const Step *loop) {
  history_clear(history);
  FOR_INSTRUCTIONS(step, flow, loop->index, loop->last) history_record(history, *step);
  int64_t period = hazard_period(flow, loop);
  FOR_INSTRUCTIONS(step, flow, loop->index, loop->last)
    FOR_PIPES(pipe) {
      const Step *earlier = NULL;
      int64_t iterations = 0;
      while (!earlier && iterations++ < period) {
        HazardQuery query = {*step, pipe, .apart = iterations_apart(loop, iterations, period)};
        earlier = latest_hazard(history, query);
      }
      if (earlier) print_hazard(text, *step, earlier, iterations);
    }
}

// For each instruction, the latest that it must follow on each pipe.
static void print_latest_hazards(Text *text, const Flow *flow) {
  History *history = history_create(flow);
  FOR_INSTRUCTIONS(step, flow, 0, (int)flow->steps.len - 1) {
    FOR_PIPES(pipe) {
      const Step *earlier = latest_hazard(history, (HazardQuery){.step = *step, .pipe = pipe});
      if (earlier) print_hazard(text, *step, earlier, 0);
    }
    history_record(history, *step);
  }
  FOR_EACH(step, flow->steps)
    if (step_repeats(*step)) print_carried_hazards(text, flow, history, *step);
}

static bool print_functions(Pass *pass, const char *title, void (*print)(Text *, const Flow *)) {
  Arena *arena = pass->builder->arena;
  CallGraph graph = calls_analyse(arena, pass->module);
  FOR_EACH(function, graph.functions) {
    const Flow *flow = flow_analyse(arena, *function, pass->target);
    if (!flow) return false;
    Text text = {.arena = arena};
    text_printf(&text, "%s in %s", title, op_string_attr(flow->func, "sym_name"));
    print(&text, flow);
    // Whatever a name holds, every line stays a comment.
    for (const char *line = text_string(&text); *line;) {
      int length = (int)strcspn(line, "\r\n");
      printf("// %.*s\n", length, line);
      line += length + (line[length] != '\0');
    }
  }
  fflush(stdout);
  return true;
}

bool print_liveness(Pass *pass) { return print_functions(pass, "Liveness", print_lifetimes); }
bool print_overlap(Pass *pass) { return print_functions(pass, "Overlap", print_places); }
bool print_hazards(Pass *pass) { return print_functions(pass, "Hazards", print_latest_hazards); }
