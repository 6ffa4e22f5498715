// The instruction table with its rules, as C and as constexpr C++. The runtime includes it once,
// and pto/common/rules.hpp includes it inside a namespace; all other code asks through
// ptoc/rules.h. The includer defines PTO_RULE and PTO_RULE_DATA, which begin a function and a
// constant.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
#include "ptoc/rules/element_sets.h"
#include "ptoc/rules/terms.h"
#include "ptoc/rules/vector.h"
#include "ptoc/rules/movement.h"

enum { ON_A2A3 = 1 << PTO_CHIP_A2A3, ON_A5 = 1 << PTO_CHIP_A5, ON_BOTH = ON_A2A3 | ON_A5 };
enum {
  TO_VEC = 1 << PTO_VEC, TO_MAT = 1 << PTO_MAT, TO_BIAS = 1 << PTO_BIAS, TO_SCALING = 1 << PTO_SCALING,
  TO_FACTORS = 1 << PTO_LEFT | 1 << PTO_RIGHT, TO_SCALES = 1 << PTO_LEFT_SCALES | 1 << PTO_RIGHT_SCALES,
  TO_GLOBAL = 1 << PTO_GLOBAL, TO_CONTROL = 1 << PTO_CONTROL,
};

PTO_RULE_DATA PtoRoute load_routes[] = {{PTO_GLOBAL, TO_VEC | TO_MAT, PTO_PIPE_MTE2, ON_BOTH}, {0}};
PTO_RULE_DATA PtoRoute store_routes[] = {
    {PTO_VEC, TO_GLOBAL, PTO_PIPE_MTE3, ON_BOTH},
    {PTO_MAT, TO_GLOBAL, PTO_PIPE_MTE3, ON_A2A3},
    {PTO_ACC, TO_GLOBAL, PTO_PIPE_FIX, ON_BOTH},
    {0}};
PTO_RULE_DATA PtoRoute move_routes[] = {
    {PTO_VEC, TO_VEC, PTO_PIPE_V, ON_BOTH},
    {PTO_VEC, TO_MAT, PTO_PIPE_MTE3, ON_A5},
    {PTO_MAT, TO_FACTORS | TO_BIAS, PTO_PIPE_MTE1, ON_BOTH},
    {PTO_MAT, TO_SCALES, PTO_PIPE_MTE1, ON_A5},
    {PTO_MAT, TO_SCALING, PTO_PIPE_FIX, ON_BOTH},
    {PTO_ACC, TO_MAT, PTO_PIPE_FIX, ON_BOTH},
    {PTO_ACC, TO_VEC, PTO_PIPE_FIX, ON_A5},
    {0}};
PTO_RULE_DATA PtoRoute extract_routes[] = {
    {PTO_VEC, TO_VEC, PTO_PIPE_V, ON_BOTH},
    {PTO_VEC, TO_MAT, PTO_PIPE_MTE3, ON_A5},
    {PTO_MAT, TO_FACTORS, PTO_PIPE_MTE1, ON_BOTH},
    {PTO_MAT, TO_SCALING | TO_SCALES, PTO_PIPE_MTE1, ON_A5},
    {PTO_ACC, TO_MAT, PTO_PIPE_FIX, ON_BOTH},
    {PTO_ACC, TO_VEC, PTO_PIPE_FIX, ON_A5},
    {0}};
PTO_RULE_DATA PtoRoute insert_routes[] = {
    {PTO_VEC, TO_VEC, PTO_PIPE_V, ON_BOTH},
    {PTO_VEC, TO_MAT, PTO_PIPE_MTE3, ON_A5},
    {PTO_ACC, TO_MAT, PTO_PIPE_FIX, ON_BOTH},
    {PTO_ACC, TO_VEC, PTO_PIPE_FIX, ON_A5},
    {0}};
PTO_RULE_DATA PtoRoute fill_routes[] = {
    {PTO_GLOBAL, TO_VEC, PTO_PIPE_V, ON_BOTH}, {PTO_GLOBAL, TO_MAT, PTO_PIPE_MTE2, ON_BOTH}, {0}};
PTO_RULE_DATA PtoRoute pad_routes[] = {
    {PTO_VEC, TO_VEC, PTO_PIPE_V, ON_BOTH}, {PTO_MAT, TO_MAT, PTO_PIPE_MTE2, ON_BOTH}, {0}};
PTO_RULE_DATA PtoRoute push_routes[] = {
    {PTO_ACC, TO_GLOBAL, PTO_PIPE_FIX, ON_BOTH}, {PTO_VEC, TO_GLOBAL, PTO_PIPE_MTE3, ON_BOTH},
    {PTO_CONTROL, TO_GLOBAL, PTO_PIPE_MTE3, ON_BOTH}, {0}};
// Where the producer writes the slot itself, the pipe that will read it waits for that.
PTO_RULE_DATA PtoRoute pop_routes[] = {
    {PTO_GLOBAL, TO_VEC | TO_MAT, PTO_PIPE_MTE2, ON_A2A3},
    {PTO_GLOBAL, TO_VEC, PTO_PIPE_V, ON_A5},
    {PTO_GLOBAL, TO_MAT, PTO_PIPE_MTE1, ON_A5},
    {PTO_GLOBAL, TO_CONTROL, PTO_PIPE_MTE2, ON_BOTH},
    {0}};

enum { MIXED = PTO_IN_VEC | PTO_BY_ROWS, UNIFORM = MIXED | PTO_ALIKE, ANY_ORDER = PTO_IN_VEC | PTO_ALIKE };

// The forms that rows name.
#define PTO_FORM(name, ...) PTO_RULE_DATA PtoForm name##_FORM = {__VA_ARGS__};
PTO_FORM(PLAIN,            "",       "",                    0)
PTO_FORM(UNARY,            "da",     "da",                  UNIFORM)
PTO_FORM(TUNED_UNARY,      "da",     "da",                  UNIFORM)
PTO_FORM(UNARY_TMP,        "dat",    "da|dat",              UNIFORM)
PTO_FORM(BINARY,           "dab",    "dab",                 UNIFORM)
PTO_FORM(TUNED_BINARY,     "dab",    "dab",                 UNIFORM)
PTO_FORM(BINARY_TMP,       "dabt",   "dabt",                UNIFORM)
PTO_FORM(SCALAR,           "da",     "da",                  ANY_ORDER | PTO_NONEMPTY_DST)
PTO_FORM(SCALAR_TMP,       "dat",    "dat",                 UNIFORM | PTO_NONEMPTY_DST)
PTO_FORM(PARTIAL,          "dab",    "dab",                 ANY_ORDER)
PTO_FORM(CONVERSION,       "dat",    "da|dat",              PTO_IN_VEC)
PTO_FORM(NARROWING,        "dabt",   "dab|dabt",            MIXED | PTO_NONEMPTY_DST)
PTO_FORM(QUANTISATION,     "dab-t",  "da|dab|dabt",         PTO_IN_VEC)
PTO_FORM(DEQUANTISATION,   "dab",    "dab-",                PTO_IN_VEC)
PTO_FORM(COMPARISON,       "dab",    "da|dab",              MIXED)
PTO_FORM(SELECTION,        "d-abt",  "d-abt",               UNIFORM)
PTO_FORM(SCALAR_SELECTION, "d-a-t",  "d-at",                UNIFORM)
PTO_FORM(ROW_FOLD,         "dat",    "dat",                 ANY_ORDER | PTO_NONEMPTY_SOURCES)
PTO_FORM(ROW_SEARCH,       "datb",   "dat|bdat",            PTO_IN_VEC | PTO_NONEMPTY_SOURCES)
PTO_FORM(COL_FOLD,         "da",     "da",                  UNIFORM)
PTO_FORM(COL_SUM,          "dat",    "da|dat",              UNIFORM)
PTO_FORM(COL_SEARCH,       "datb",   "dat|bdat",            MIXED | PTO_NONEMPTY_SOURCES)
PTO_FORM(PART_SEARCH,      "dab",    "dab---",              UNIFORM)
PTO_FORM(FILL,             "d",      "d",                   0, fill_routes)
PTO_FORM(BROADCAST,        "da",     "da",                  ANY_ORDER | PTO_NONEMPTY_DST)
PTO_FORM(BY_ROW,           "dabt",   "dab|dabt",            ANY_ORDER | PTO_HIDES_SCRATCH)
PTO_FORM(BY_COL,           "dab",    "dab",                 UNIFORM)
PTO_FORM(PRODUCT,          "dab",    "dab|dab-",            PTO_NONEMPTY_SOURCES)
PTO_FORM(SUMMED_PRODUCT,   "dab",    "dab|d-ab",            PTO_NONEMPTY_SOURCES)
PTO_FORM(SCALED_PRODUCT,   "dab",    "da-b-",               0)
PTO_FORM(LOOKUP,           "dabt",   "dabt",                PTO_IN_VEC)
PTO_FORM(PATTERN,          "da",     "da",                  MIXED)
PTO_FORM(MATCHES,          "dabt",   "dab-t",               PTO_IN_VEC)
PTO_FORM(BLOCK_LOOKUP,     "da",     "da-",                 MIXED)
PTO_FORM(SCATTERING,       "dab",    "da|dab",              PTO_IN_VEC)
PTO_FORM(TABLE_LOAD,       "dAb",    "dAb",                 0, fill_routes)
PTO_FORM(TABLE_STORE,      "aDb",    "Dab",                 0)
PTO_FORM(SORTING,          "dabt",   "dab|dabt",            MIXED)
PTO_FORM(MERGING,          "dab--t", "da|dtab|dtab-|dtab--", UNIFORM)
PTO_FORM(COUNTING,         "dab",    "dab",                 PTO_IN_VEC)
PTO_FORM(PATTERNED,        "d",      "d|d-",                0)
PTO_FORM(LOADING,          "dA",     "dA",                  PTO_NONEMPTY_DST, load_routes)
PTO_FORM(STORING,          "Da",     "Da|Da-",              PTO_NONEMPTY_SOURCES, store_routes)
PTO_FORM(MOVING,           "da",     "da|da-",              PTO_NONEMPTY_DST, move_routes)
PTO_FORM(EXTRACTION,       "da",     "da",                  0, extract_routes)
PTO_FORM(INSERTION,        "da",     "da|da-",              0, insert_routes)
PTO_FORM(TRANSPOSITION,    "dat",    "dat",                 PTO_IN_VEC)
PTO_FORM(JOINING,          "dab",    "dab|dab--|dab---",    UNIFORM)
PTO_FORM(WEAVING,          "d-a",    "d-a|d-ab",            UNIFORM)
PTO_FORM(PADDING,          "da",     "da",                  0, pad_routes)
PTO_FORM(PUSHING,          "-a",     "a",                   0, push_routes)
PTO_FORM(POPPING,          "-d",     "d",                   0, pop_routes)
PTO_FORM(STAGED,           "",       "",                    PTO_TWO_EVENTS)
#undef PTO_FORM
// clang-format on

#define PTO_RULES(...) {__VA_ARGS__}
PTO_RULE_DATA PtoInstruction instructions[PTO_OPCODE_COUNT] = {
#define PTO_REGULAR(form, name, op, cost, function, summary, a2a3, a5)                             \
  {#name, PTO_PIPE_V, PTO_COST_##cost, &form##_FORM, {PTO_RULES a2a3, PTO_RULES a5}},
#define PTO_SPECIAL(form, name, pipe, cost, handler, variant, a2a3, a5)                            \
  {#name, PTO_PIPE_##pipe, PTO_COST_##cost, &form##_FORM, {PTO_RULES a2a3, PTO_RULES a5}},
#define PTO_PLAIN(name, pipe, cost, ...)                                                           \
  {#name, PTO_PIPE_##pipe, PTO_COST_##cost, &PLAIN_FORM, {{ANY_ELEMENT}, {ANY_ELEMENT}}},
#include "ptoc/instructions.def"
};
#undef PTO_RULES

PTO_RULE const PtoRules *rules_of(const PtoUsage *use) {
  return &instructions[use->opcode].rules[use->chip];
}
PTO_RULE unsigned traits_of(const PtoUsage *use) {
  return instructions[use->opcode].form->traits | rules_of(use)->traits;
}

PTO_RULE int space_of(const PtoOperand *x) { return x->given ? x->space : PTO_GLOBAL; }

// Its place in the list; that of the list's end if there is none on these chips.
PTO_RULE const PtoRoute *route_of(const PtoUsage *use, unsigned chips) {
  const PtoRoute *route = instructions[use->opcode].form->routes;
  while (route->chips && !(route->chips & chips && route->from == space_of(&use->parts[PTO_SRC0]) &&
                           route->to >> space_of(dst_of(use)) & 1))
    route++;
  return route;
}

PTO_RULE PtoScratch scratch_of(const PtoUsage *use) {
  return rules_of(use)->scratch ? rules_of(use)->scratch(use) : scratch(0, 0);
}

PTO_RULE bool coincide(const PtoOperand *a, const PtoOperand *b) {
  return a->given && b->given && a->address != PTO_UNKNOWN && a->address == b->address &&
         a->space == b->space && !is_empty(a);
}

PTO_RULE PtoBreach check_part(const PtoUsage *use, PtoPart part, unsigned traits) {
  const PtoOperand *x = &use->parts[part];
  if (traits & PTO_ALIKE && x->element != src_of(use)->element)
    return like(use, part, lead_of(use));
  if (traits & PTO_IN_VEC && x->space != PTO_VEC)
    return unless(false, PTO_BREACH_ROUTE, part, "be in vec");
  if (traits & PTO_BY_ROWS && x->col_major) return by_rows(use, part);
  if (part != PTO_DST && traits & PTO_SRC0_APART << (part - PTO_SRC0) && coincide(dst_of(use), x))
    return unless(false, PTO_BREACH_OVERLAP, part, "not be where dst is");
  return unless(!(traits & PTO_TMP_APART) || !coincide(x, tmp_of(use)), PTO_BREACH_OVERLAP, part,
                "not be where tmp is");
}

PTO_RULE PtoBreach check_hidden_scratch(const PtoUsage *use, int64_t bytes) {
  for (int part = PTO_DST; part < PTO_TMP; part++) {
    const PtoOperand *x = &use->parts[part];
    int64_t last = x->col_major ? (x->valid_cols - 1) * x->rows + x->valid_rows
                                : (x->valid_rows - 1) * x->cols + x->valid_cols;
    if (x->address != PTO_UNKNOWN && x->address < PTO_HIDDEN_SCRATCH + bytes &&
        x->address + last * size_of(x) > PTO_HIDDEN_SCRATCH)
      return breach(PTO_BREACH_OVERLAP, (PtoPart)part,
                    "end before byte # of vec, which is scratch from there on without a tmp,",
                    PTO_HIDDEN_SCRATCH, x->address + last * size_of(x));
  }
  return kept();
}

// How much is needed depends on the valid extents.
PTO_RULE PtoBreach check_scratch(const PtoUsage *use) {
  const PtoOperand *tmp = tmp_of(use), *dst = dst_of(use), *src = src_of(use);
  PtoScratch needed = scratch_of(use);
  if (!needed.rows || is_empty(dst) || dst->valid_rows == PTO_UNKNOWN ||
      dst->valid_cols == PTO_UNKNOWN || src->valid_rows == PTO_UNKNOWN ||
      src->valid_cols == PTO_UNKNOWN)
    return kept();
  if (!tmp->given)
    return traits_of(use) & PTO_HIDES_SCRATCH
               ? check_hidden_scratch(use, needed.bytes)
               : unless(false, PTO_BREACH_SCRATCH, PTO_TMP, "be given");
  int64_t bytes = (needed.rows == 1 ? tmp->rows : 1) * tmp->cols * size_of(tmp);
  if (bytes < needed.bytes)
    return breach(PTO_BREACH_SCRATCH, PTO_TMP,
                  needed.rows == 1 ? "have at least # bytes" : "have rows of at least # bytes",
                  needed.bytes, bytes);
  return tmp->rows < needed.rows
             ? breach(PTO_BREACH_SCRATCH, PTO_TMP, "have at least # rows", needed.rows, tmp->rows)
             : kept();
}

// The chip is a device. Without any operand, only the instruction's presence is checked.
PTO_RULE PtoBreach check_use(const PtoUsage *use) {
  const PtoRules *rules = rules_of(use);
  if (!rules->elements) return unless(false, PTO_BREACH_ABSENT, PTO_DST, "");
  if (!src_of(use)->given) return kept();
  if (!holds(src_of(use), rules->elements)) return among(use, lead_of(use), rules->elements);
  if (instructions[use->opcode].form->routes && !route_of(use, 1U << use->chip)->chips)
    return unless(false, PTO_BREACH_ROUTE, PTO_DST, "");
  for (int part = PTO_DST; part < PTO_TMP; part++) {
    PtoBreach found =
        use->parts[part].given ? check_part(use, (PtoPart)part, traits_of(use)) : kept();
    if (found.kind) return found;
  }
  PtoBreach own = rules->check ? rules->check(use) : kept();
  if (traits_of(use) & PTO_ONE_TYPE) own = first(own, check_one_type(use));
  if (traits_of(use) & PTO_TMP_AS_VALID && (!own.kind || own.kind == PTO_BREACH_FIXED))
    own = first(check_tmp_as_valid(use), own);
  return own.kind && own.kind != PTO_BREACH_FIXED ? own : first(check_scratch(use), own);
}

#pragma GCC diagnostic pop
