// Asks the instruction table on behalf of the compiler and the runtime.
#include "ptoc/rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PTO_RULE static inline
#define PTO_RULE_DATA static const
#include "ptoc/rules/table.h"

static bool on_host(const PtoUsage *use) { return pto_chips[use->chip].is_host; }

const PtoInstruction *pto_instruction(PtoOpcode opcode) { return &instructions[opcode]; }

PtoElements pto_elements_taken(PtoOpcode opcode, PtoChip chip) {
  if (!pto_chips[chip].is_host) return instructions[opcode].rules[chip].elements;
  PtoElements any = 0;
  for (int i = 0; i < PTO_DEVICE_COUNT; i++) any |= instructions[opcode].rules[i].elements;
  return !any ? ANY_ELEMENT : any & INTEGERS ? any | INTEGERS : any;
}

unsigned pto_traits(PtoOpcode opcode, PtoChip chip) {
  const PtoInstruction *row = &instructions[opcode];
  return pto_chips[chip].is_host ? 0 : PTO_ON_DEVICE | row->form->traits | row->rules[chip].traits;
}

PtoElements pto_conversions(PtoDType from, PtoChip chip) {
  return pto_chips[chip].is_host ? ANY_ELEMENT : conversions_of(from, chip);
}

// Conversions to integers saturate unless they are among these, which wrap as PyTorch's do.
bool pto_saturates_by_default(PtoDType to, PtoDType from) {
  static const PtoDType wrapping[][2] = {
      {PTO_U8, PTO_F16},  {PTO_I8, PTO_F16},  {PTO_I16, PTO_F16},
      {PTO_I16, PTO_F32}, {PTO_I32, PTO_I64}, {PTO_I16, PTO_I32},
  };
  for (size_t i = 0; i < sizeof wrapping / sizeof *wrapping; i++)
    if (wrapping[i][0] == to && wrapping[i][1] == from) return false;
  return PTO_INTEGERS >> to & 1;
}

PtoBreach pto_use_check(const PtoUsage *use) {
  return on_host(use) ? among(use, lead_of(use), pto_elements_taken(use->opcode, use->chip))
                      : check_use(use);
}

// Without a route of its own, a chip takes that of another.
PtoPipe pto_use_pipe(const PtoUsage *use) {
  const PtoInstruction *row = &instructions[use->opcode];
  const PtoRoute *route = row->form->routes ? route_of(use, 1U << use->chip) : NULL;
  if (route && !route->chips) route = route_of(use, ON_BOTH);
  return route && route->chips ? route->pipe : row->pipe;
}

PtoEvents pto_use_events(const PtoUsage *use) {
  return !on_host(use) && rules_of(use)->events ? rules_of(use)->events(use) : 0;
}

// Spreading a column takes a step of its own. A scatter by pattern is one step.
unsigned pto_use_barriers(const PtoUsage *use) {
  unsigned traits = pto_traits(use->opcode, use->chip);
  if (use->opcode == PTO_OP_TSCATTER && !src1_of(use)->given) return 0;
  if (traits & PTO_HIDES_SCRATCH && scratch_of(use).rows) traits |= PTO_BARRIER_INSIDE;
  return traits & (PTO_BARRIER_FIRST | PTO_BARRIER_INSIDE | PTO_BARRIER_LAST);
}

PtoScratch pto_use_scratch(const PtoUsage *use) {
  return on_host(use) ? scratch(0, 0) : scratch_of(use);
}

bool pto_use_spoils(const PtoUsage *use, PtoPart part) {
  unsigned trait = part == PTO_SRC0 ? PTO_SPOILS_SRC0 : part == PTO_SRC1 ? PTO_SPOILS_SRC1 : 0;
  return pto_traits(use->opcode, use->chip) & trait && holds(src_of(use), rules_of(use)->spoils);
}

int64_t pto_use_hidden_bytes(const PtoUsage *use) {
  if (!(pto_traits(use->opcode, use->chip) & PTO_HIDES_SCRATCH) || tmp_of(use)->given) return 0;
  PtoScratch needed = scratch_of(use);
  return needed.rows * needed.bytes;
}

int64_t pto_use_spill(const PtoUsage *use) {
  return pto_traits(use->opcode, use->chip) & PTO_SPILLS ? spill_of_matches(use) : 0;
}

bool pto_use_folds_by_blocks(const PtoUsage *use) { return folds_by_blocks(use); }

const char *pto_space_name(int space) {
#define NAME(id, name, ...) name,
  static const char *const names[] = {PTO_SPACES(NAME) "ctrl", "global memory"};
#undef NAME
  return names[space];
}

PtoBreachText pto_breach_text(const PtoUsage *use, PtoBreach found, const char *name) {
  static const char *const names[PTO_PARTS] = {"dst", "src0", "src1", "tmp"};
  const char *chip = pto_chips[use->chip].name;
  PtoBreachText out;
  if (!name) name = found.part == PTO_SRC0 && !src1_of(use)->given ? "src" : names[found.part];
  if (found.kind == PTO_BREACH_ABSENT) {
    (void)snprintf(out.text, sizeof out.text, "is not an instruction of %s", chip);
  } else if (!*found.must) {
    (void)snprintf(out.text, sizeof out.text, "has no way from %s to %s on %s",
                   pto_space_name(space_of(&use->parts[PTO_SRC0])),
                   pto_space_name(space_of(dst_of(use))), chip);
  } else {
    PtoElementsText wanted = {""};
    char actual[32] = "";
    const char *mark = strchr(found.must, '#');
    if (found.kind == PTO_BREACH_ELEMENT) {
      wanted = pto_elements_text((PtoElements)found.wanted);
      (void)snprintf(actual, sizeof actual, ", not %s", pto_formats[found.actual].name);
    } else if (mark) {
      (void)snprintf(wanted.text, sizeof wanted.text, "%" PRId64, found.wanted);
      (void)snprintf(actual, sizeof actual, ", not %" PRId64, found.actual);
    }
    (void)snprintf(out.text, sizeof out.text, "%s must %.*s%s%s on %s%s", name,
                   (int)strcspn(found.must, "#"), found.must, wanted.text, mark ? mark + 1 : "",
                   chip, actual);
  }
  return out;
}
