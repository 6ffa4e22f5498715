// Writes the program of a chain. Each value goes into the first loop that has its columns and
// comes late enough; there it is the running value, and is put aside only if a later step reads it.
#include "common/rows.h"
#include "passes/lower/chains.h"
#include "ptoc/fused.h"
#include "support/text.h"
#include <string.h>

// What a step can name: a constant, an operand of the instruction, or a value of the program.
typedef struct Term {
  enum { CONSTANT, SOURCE, SCALAR, SINK, COMPUTED, FOLDED } kind;
  uint32_t number;  // its bits, its position in its list, or its register or temporary
  int loop;         // that computes it
  size_t last_read; // the position of that step in the loop; 0 if none does
  bool leaves_loop;
  const char *remade_by; // a step that costs less than keeping the value for a later loop, or NULL
  struct Term *made_of[2];
} Term;

typedef struct {
  const char *name; // NULL: `term` is now the running value, and is put aside if need be
  Term *term;       // may be NULL
} Step;

typedef struct {
  Value cols;
  VEC(Step) steps;
  const Term *running;
  int folds;
} Loop;

typedef struct {
  const Lowering *l;
  Arena *arena;
  const Op *ops;
  size_t count;
  Map inside, terms; // an op of the chain; a value to its Term
  VEC(Loop) loops;
  ChainProgram *program;
} Plan;

static Term *new_term(Plan *p, Term term) {
  return memcpy(ARENA_NEW(p->arena, Term, 1), &term, sizeof term);
}

static uint32_t position_in(Arena *arena, ValueVec *list, Value value) {
  uint32_t i = 0;
  while (i < list->len && !SAME(list->at[i], value)) i++;
  if (i == list->len) VEC_PUSH(arena, list, value);
  return i;
}

static Term *scalar_term(Plan *p, Value scalar) {
  int64_t integer = 1;
  if (!scalar.ptr || value_constant(scalar, &integer))
    return new_term(p, (Term){CONSTANT, .number = (uint32_t)integer});
  if (!is_arith_constant(value_def(scalar)))
    return new_term(p,
                    (Term){SCALAR, .number = position_in(p->arena, &p->program->scalars, scalar)});
  float real = (float)mlirFloatAttrGetValueDouble(op_attr(value_def(scalar), "value"));
  Term *term = new_term(p, (Term){.kind = CONSTANT});
  memcpy(&term->number, &real, sizeof real);
  return term;
}

// The first loop that can read it.
static int ready_in(const Term *term) {
  return term && term->kind >= COMPUTED ? term->loop + (term->kind == FOLDED) : 0;
}

static int loop_over(Plan *p, Value cols, int first) {
  for (size_t i = (size_t)first; i < p->loops.len; i++)
    if (same_extent(p->loops.at[i].cols, cols)) return (int)i;
  VEC_PUSH(p->arena, &p->loops, (Loop){.cols = cols});
  return (int)p->loops.len - 1;
}

static void add_step(Plan *p, int loop, const char *name, Term *term) {
  VEC_PUSH(p->arena, &p->loops.at[loop].steps, (Step){name, term});
}

static void read_step(Plan *p, int loop, const char *name, Term *term) {
  add_step(p, loop, name, term);
  if (!term) return;
  term->leaves_loop |= term->loop != loop;
  term->last_read = p->loops.at[loop].steps.len - 1;
}

static void make_running(Plan *p, int loop, Term *term) {
  if (p->loops.at[loop].running == term) return;
  bool remakes = term->remade_by && term->loop != loop &&
                 same_extent(p->loops.at[term->loop].cols, p->loops.at[loop].cols);
  read_step(p, loop, "get", remakes ? term->made_of[0] : term);
  if (remakes) read_step(p, loop, term->remade_by, term->made_of[1]);
  p->loops.at[loop].running = term;
}

// Names the running value, after rounding it as `elem` needs.
static Term *finish_value(Plan *p, int loop, Type elem) {
  if (rounding_step(elem)) add_step(p, loop, rounding_step(elem), NULL);
  Term *term = new_term(p, (Term){COMPUTED, .loop = loop});
  add_step(p, loop, NULL, term);
  return (Term *)(p->loops.at[loop].running = term);
}

static Type wide_type(const Plan *p) { return dtype_type(p->l->b->context, PTO_F32); }

static Term *copy_of(Plan *p, Term *term, Value cols, Type elem) {
  int loop = loop_over(p, cols, ready_in(term));
  make_running(p, loop, term);
  return finish_value(p, loop, elem);
}

static bool is_overwritten(const Plan *p, Op load) {
  for (size_t i = 0; i < p->count; i++)
    if (!op_result_count(p->ops[i]) &&
        SAME(tile_store_buffer(p->ops[i]), buffer_behind(tile_load_source(load))))
      return true;
  return false;
}

// Only `get` reads narrow elements, and what the chain overwrites is read just once.
static Term *source_term(Plan *p, Value tile) {
  Op def = value_def(tile);
  bool waits = !lowered(p->l, tile).ptr;
  if (waits && is_tile_full(def)) return scalar_term(p, tile_full_value(def));
  Term *term =
      new_term(p, (Term){SOURCE, .number = position_in(p->arena, &p->program->sources, tile)});
  bool copied = rounding_step(tile_of(tile).elem) || (waits && is_overwritten(p, def));
  return copied ? copy_of(p, term, tile_valid(tile).at[COLS], wide_type(p)) : term;
}

static Term *term_of(Plan *p, Value value);

// A scalar takes the element type of the tile before it.
static Term *operand_term(Plan *p, Op op, int i) {
  if (i >= op_operand_count(op)) return NULL;
  Term *term = term_of(p, op_operand(op, i));
  if (is_tile(op_operand(op, i))) return term;
  Type elem = tile_of(op_operand(op, i - 1)).elem;
  return rounding_step(elem) ? copy_of(p, term, (Value){0}, elem) : term;
}

static Term *fold_term(Plan *p, Op op, const char *step, Term *source) {
  Value cols = tile_valid(op_operand(op, 0)).at[COLS];
  int loop = loop_over(p, cols, ready_in(source));
  while (p->loops.at[loop].folds == PTO_FUSED_MAX_FOLDS) loop = loop_over(p, cols, loop + 1);
  p->loops.at[loop].folds++;
  make_running(p, loop, source);
  Term *term = new_term(p, (Term){FOLDED, .loop = loop});
  add_step(p, loop, step, term);
  Type elem = tile_of(op_result(op, 0)).elem;
  return rounding_step(elem) ? copy_of(p, term, (Value){0}, elem) : term;
}

// Whether it is one quick step from a source that stays as it is, and from something that is kept
// anyway.
static bool is_cheap(const Plan *p, Op op, Term *const terms[2], int loop) {
  return (is_tile_add(op) || is_tile_sub(op) || is_tile_mul(op)) && terms[0]->kind == SOURCE &&
         !updates_in_place(p->l, op) && terms[1]->kind != SOURCE &&
         (terms[1]->kind != COMPUTED || terms[1]->loop != loop);
}

// The first operand comes last, so that it is the running value.
static Term *computed_term(Plan *p, Op op) {
  Link link = link_of(op);
  if (link.kind == LINK_ALIAS) return term_of(p, op_operand(op, 0));
  Term *terms[4];
  int first = 0;
  for (int i = COUNT(terms); i--;) {
    terms[i] = operand_term(p, op, i);
    first = MAX(first, ready_in(terms[i]));
  }
  if (link.kind == LINK_FOLD) return fold_term(p, op, link.step, terms[0]);
  int loop = loop_over(p, tile_valid(op_result(op, 0)).at[COLS], first);
  bool swaps = link.swapped && p->loops.at[loop].running == terms[1];
  make_running(p, loop, terms[swaps]);
  if (link.before) add_step(p, loop, link.before, NULL);
  if (terms[0] == terms[1] && link.step && strcmp(link.step, "mul") == 0)
    add_step(p, loop, "square", NULL);
  else if (link.step) read_step(p, loop, swaps ? link.swapped : link.step, terms[!swaps]);
  if (link.kind == LINK_CHOICE) {
    make_running(p, loop, terms[2]);
    read_step(p, loop, "else", terms[3]);
  }
  bool stays_in_range = math_row(op) && math_row(op)->traits & BITWISE;
  Term *term =
      finish_value(p, loop, stays_in_range ? wide_type(p) : tile_of(op_result(op, 0)).elem);
  if (is_cheap(p, op, terms, loop))
    term->remade_by = link.step, term->made_of[0] = terms[0], term->made_of[1] = terms[1];
  return term;
}

static Term *term_of(Plan *p, Value value) {
  Term *term = map_get(&p->terms, value.ptr);
  if (term) return term;
  Op def = value_def(value);
  term = !is_tile(value)                           ? scalar_term(p, value)
         : def.ptr && map_get(&p->inside, def.ptr) ? computed_term(p, def)
                                                   : source_term(p, value);
  map_put(p->arena, &p->terms, value.ptr, term);
  return term;
}

// The first loop in which the chain has read all that it will of what a store overwrites.
static int read_old_contents(Plan *p, Op store) {
  int first = 0;
  for (const Op *op = p->ops; op < p->ops + p->count; op++)
    for (int i = 0; i < op_operand_count(*op); i++) {
      Value tile = op_operand(*op, i);
      if (is_tile_load(value_def(tile)) && !lowered(p->l, tile).ptr &&
          SAME(buffer_behind(tile_load_source(value_def(tile))), tile_store_buffer(store)))
        first = MAX(first, ready_in(term_of(p, tile)));
    }
  return first;
}

static void add_sink(Plan *p, Op op) {
  bool stores = !op_result_count(op);
  Value tile = stores ? op_operand(op, 0) : op_result(op, 0);
  Op def = value_def(tile);
  while (map_get(&p->inside, def.ptr) && is_tile_bitcast(def) && link_of(def).kind == LINK_ALIAS)
    def = value_def(op_operand(def, 0));
  bool put_rounds =
      map_get(&p->inside, def.ptr) && link_of(def).kind == LINK_STEP && !link_of(def).step;
  Term *term = term_of(p, put_rounds ? op_operand(def, 0) : tile);
  int after_reads = stores ? read_old_contents(p, op) : 0;
  int loop = loop_over(p, tile_valid(tile).at[COLS], MAX(ready_in(term), after_reads));
  make_running(p, loop, term);
  add_step(p, loop, "put", new_term(p, (Term){SINK, .number = (uint32_t)p->program->sinks.len}));
  VEC_PUSH(p->arena, &p->program->sinks, op);
}

static bool is_sink(const Plan *p, Op op) {
  if (!op_result_count(op)) return true;
  FOR_USES(use, op_result(op, 0))
    if (!map_get(&p->inside, use_owner(use).ptr)) return true;
  return false;
}

typedef struct {
  Text text;
  const ChainProgram *program;
  uint32_t steps, temporaries;
  uint64_t busy; // a bit for each register
} Printer;

static bool is_in_register(const Term *term) {
  return term && term->kind == COMPUTED && !term->leaves_loop;
}

// The operands are the sources, the rows, the scalars and the sinks.
static void print_step(Printer *w, const char *name, const Term *term) {
  text_printf(&w->text, "%s%s", w->steps++ ? "; " : "", name);
  if (!term) return;
  size_t skipped = (term->kind > SOURCE ? w->program->sources.len + 1 : 0) +
                   (term->kind > SCALAR ? w->program->scalars.len : 0);
  if (term->kind == CONSTANT) text_printf(&w->text, " #%x", term->number);
  else if (term->kind <= SINK) text_printf(&w->text, " %%%zu", skipped + term->number);
  else text_printf(&w->text, " %c%u", is_in_register(term) ? 'r' : 't', term->number);
}

static bool print_loop(Printer *w, const Loop *loop, const Term *cols) {
  print_step(w, "over", cols);
  FOR_EACH(step, loop->steps) {
    Term *term = step->term;
    bool defines = !step->name || strncmp(step->name, "row", 3) == 0;
    if (!step->name && !term->leaves_loop && !term->last_read) continue;
    if (defines)
      term->number = is_in_register(term) ? (uint32_t)__builtin_ctzll(~w->busy) : w->temporaries++;
    print_step(w, step->name ? step->name : "put", term);
    if (!is_in_register(term)) continue;
    if (term->number == PTO_FUSED_MAX_REGISTERS) return false;
    if (defines || step == loop->steps.at + term->last_read) w->busy ^= UINT64_C(1) << term->number;
  }
  return true;
}

bool write_chain(const Lowering *l, const Op *ops, size_t count, ChainProgram *out) {
  if (count > PTO_FUSED_MAX_STEPS) return false;
  Plan plan = {l, l->b->arena, ops, count, .program = out}, *p = &plan;
  p->loops.at = ARENA_NEW(p->arena, Loop, p->loops.cap = PTO_FUSED_MAX_LOOPS);
  *out = (ChainProgram){0};
  for (size_t i = 0; i < count; i++) map_put(p->arena, &p->inside, ops[i].ptr, p);
  for (size_t i = 0; i < count; i++)
    if (is_sink(p, ops[i])) add_sink(p, ops[i]);
    else if (math_is(ops[i], MATH_REDUCE)) term_of(p, op_result(ops[i], 0));

  Term **cols = ARENA_NEW(p->arena, Term *, p->loops.len);
  for (size_t i = 0; i < p->loops.len; i++) cols[i] = scalar_term(p, p->loops.at[i].cols);
  Printer w = {.text = {.arena = p->arena}, .program = out};
  for (size_t i = 0; i < p->loops.len; i++)
    if (!print_loop(&w, &p->loops.at[i], cols[i])) return false;
  out->text = text_string(&w.text);
  size_t memories = out->sources.len + out->sinks.len;
  return memories <= PTO_FUSED_MAX_MEMORIES &&
         1 + memories + out->scalars.len <= PTO_FUSED_MAX_OPERANDS &&
         w.steps <= PTO_FUSED_MAX_STEPS && p->loops.len <= PTO_FUSED_MAX_LOOPS &&
         w.temporaries <= PTO_FUSED_MAX_TEMPORARIES;
}
