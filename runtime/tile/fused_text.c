// Reads the text of a TFUSED program, and says plainly what its steps mean.
#include "tile/fused.h"

#include <ctype.h>
#include <stdlib.h>

const PtoFusedRow pto_fused_rows[PTO_DO_END] = {
#define ROW(id, name, kind, variant) {name, PTO_FUSED_##kind, variant},
    PTO_FUSED_STEPS(ROW)
#undef ROW
};

static bool is_named(const char *known, const char *name, size_t length) {
  return length && strncmp(known, name, length) == 0 && !known[length];
}

static bool find_step(const char *name, size_t length, PtoFusedWord *out) {
  for (int code = 0; code <= PTO_DO_END; code++)
    if (is_named(code < PTO_DO_END ? pto_fused_rows[code].name : "over", name, length))
      return *out = (PtoFusedWord){.code = (uint8_t)code}, true;
  for (uint8_t f = 0; pto_library[f].name; f++)
    if (is_named(pto_library[f].name, name, length))
      return *out = (PtoFusedWord){pto_library[f].of_one ? PTO_DO_CALL : PTO_DO_CALL_WITH,
                                   .function = f},
             true;
  return false;
}

// The marks that a step's operand may have.
static const char *marks_of(int code) {
  if (code == PTO_DO_END) return "%#";
  if (pto_fused_folds(code)) return "%t";
  return code < PTO_DO_PUT ? "%#rt" : code == PTO_DO_PUT ? "%rt" : "";
}

// Gives the start of the next step, or NULL if this one is malformed.
static const char *parse_word(const char *at, PtoFusedWord *out) {
  size_t length = strcspn(at, " ;");
  if (!find_step(at, length, out)) return NULL;
  int code = out->code;
  at += length;
  if (*marks_of(code)) {
    if (*at != ' ' || !at[1] || !strchr(marks_of(code), at[1]) || !isxdigit((unsigned char)at[2]))
      return NULL;
    char mark = at[1], *end;
    uint64_t number = strtoull(at + 2, &end, mark == '#' ? 16 : 10);
    uint64_t limit = mark == '#'   ? UINT64_C(1) << 32
                     : mark == '%' ? PTO_FUSED_MAX_OPERANDS
                     : mark == 'r' ? PTO_FUSED_MAX_REGISTERS
                                   : PTO_FUSED_MAX_TEMPORARIES;
    if (number >= limit) return NULL;
    out->mark = mark, out->number = (uint32_t)number, at = end;
  }
  return *at == ';' ? at + 1 + strspn(at + 1, " ") : *at ? NULL : at;
}

PtoFusedProgram *pto_fused_parse(const char *text, const char **out_bad) {
  PtoFusedWord words[PTO_FUSED_MAX_STEPS];
  int count = 0, loops = 0, folds = 0;
  for (const char *at = text; *at || !count; count++) {
    *out_bad = at;
    if (count == PTO_FUSED_MAX_STEPS || !(at = parse_word(at, &words[count]))) return NULL;
    if (words[count].code == PTO_DO_END) loops++, folds = 0;
    else folds += pto_fused_folds(words[count].code);
    if (!loops || loops > PTO_FUSED_MAX_LOOPS || folds > PTO_FUSED_MAX_FOLDS) return NULL;
  }
  *out_bad = NULL;
  size_t bytes = (size_t)count * sizeof *words, length = strlen(text) + 1;
  PtoFusedProgram *program = malloc(sizeof *program + bytes + length);
  if (!program) return NULL;
  program->count = count;
  memcpy(program->words, words, bytes);
  program->text = memcpy(program->words + count, text, length);
  return program;
}

const char *pto_fused_bad_step(const char *program) {
  const char *bad;
  free(pto_fused_parse(program, &bad));
  return bad;
}

typedef union {
  uint32_t bits;
  int32_t integer;
  float real;
} Element;

static Element converted(PtoElement to, PtoElement from, uint64_t bits) {
  return (Element){(uint32_t)(to == from ? bits : pto_bits_convert(to, from, bits, (PtoCast){0}))};
}

static PtoElement held_as(PtoElement element) {
  return pto_is_integer(element) ? PTO_I32 : PTO_F32;
}

typedef struct {
  Element value;
  bool passed;
} State;

static void take_step(const PtoFusedStep *step, char *at, State *state) {
  int code = step->code % PTO_DO_SPLAT, variant = pto_fused_rows[code].variant;
  PtoFusedKind kind = pto_fused_rows[code].kind;
  Element *v = &state->value, x = *v;
  PtoElement stored = kind == PTO_FUSED_GET ? (PtoElement)variant : PTO_F32;
  if (code < PTO_DO_PUT) x = converted(held_as(stored), stored, pto_bits_load(stored, at, 0));
  switch (kind) {
  case PTO_FUSED_GET: *v = x; break;
  case PTO_FUSED_REAL: v->real = pto_function_real(variant, v->real, x.real); break;
  case PTO_FUSED_REVERSED: v->real = pto_function_real(variant, x.real, v->real); break;
  case PTO_FUSED_INTEGER:
    v->bits = (uint32_t)pto_function_integer(variant, v->integer, x.integer, false);
    break;
  case PTO_FUSED_REAL_TEST: state->passed = pto_compare(variant, PTO_F32, v->bits, x.bits); break;
  case PTO_FUSED_INTEGER_TEST:
    state->passed = pto_compare(variant, PTO_I32, v->bits, x.bits);
    break;
  case PTO_FUSED_ELSE: *v = state->passed ? *v : x; break;
  case PTO_FUSED_PUT:
  case PTO_FUSED_KEEP:
  case PTO_FUSED_STREAM:
    pto_bits_store(variant, at, 0, converted(variant, held_as(variant), v->bits).bits);
    break;
  case PTO_FUSED_FOLD: *(float *)at = pto_function_real(variant, *(float *)at, v->real); break;
  case PTO_FUSED_INTEGER_FOLD:
    *(int32_t *)at = (int32_t)pto_function_integer(variant, *(int32_t *)at, v->integer, false);
    break;
  case PTO_FUSED_LIBRARY: v->real = pto_library_call(step->number, v->real, x.real); break;
  case PTO_FUSED_TO_INTEGER:
    v->bits = (uint32_t)pto_bits_from_real(PTO_I32, v->real, (PtoCast){PTO_ROUND_TRUNC, true});
    break;
  case PTO_FUSED_WHOLE: v->real = (float)pto_round(v->real, variant); break;
  case PTO_FUSED_NARROW:
    *v = converted(held_as(variant), variant, converted(variant, held_as(variant), v->bits).bits);
    break;
  case PTO_FUSED_FLOAT: v->real = (float)v->integer; break;
  case PTO_FUSED_PREFETCH: break;
  }
}

void pto_fused_reference(const PtoFusedLoop *loop) {
  for (int64_t r = 0; r < loop->rows; r++, pto_fused_next_row(loop)) {
    for (int i = 0; i < loop->fold_count; i++) {
      pto_bits_store(PTO_U32, loop->folds[i]->at, 0, pto_fused_fold_start(loop, i));
    }
    for (int64_t c = 0; c < loop->cols; c++) {
      State state = {0};
      for (const PtoFusedStep *step = loop->steps; step->code != PTO_DO_END; step++)
        take_step(step, step->at + c * step->col_stride, &state);
    }
  }
}
