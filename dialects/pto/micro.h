// The ops below the tile level, as in PTOAS's VPTO: an a5's instructions on registers, its SIMT
// operations and raw copies, and VMI, whose vectors have any length. They are rows of a table of
// their own, since they work on values and pointers, and no planner or scheduler moves them.
#ifndef PTO_PTO_MICRO_H
#define PTO_PTO_MICRO_H

#include "pto/attrs.h"
#include "ptoc/vf.h"

// A register, or one of VMI's vectors. A mask has no element.
typedef struct {
  enum { NO_REGISTER, VECTOR, MASK, ALIGNMENT } kind;
  bool is_vmi;
  int64_t lanes;
  Type elem;
} Register;
Register register_of(Type type);
static inline Register value_register(Value value) { return register_of(value_type(value)); }
Type vreg_get(Type elem);
Type mask_get(Context context, int bits);
int lane_bytes(Type elem); // a pair, such as bf16x2, takes one lane; 0 for what cannot be a lane
int mask_bits(Type elem);  // of the masks that go with such lanes

// The words that an attribute may hold are those of some families of ptoc/vf.def's modes.
// clang-format off
typedef enum {
  MODES_STORE, MODES_STORE_TWO, MODES_PLAIN, MODES_LOAD, MODES_LOAD_TWO, MODES_LOAD_MASK,
  MODES_STORE_MASK, MODES_PATTERN, MODES_BARRIER, MODES_PARITY, MODES_QUARTER, MODES_HALF,
  MODES_END, MODES_ORDER, MODES_BINS, MODES_SATURATION, MODES_MASKING, MODES_KEEPING,
  MODES_ROUNDING, MODES_SCALAR_ROUNDING, MODES_TEST, MODES_UPDATE, MODES_SPECIAL, MODES_CACHE, MODES_FENCE,
} ModeFamily;
// clang-format on

typedef struct {
  const char *name;
  unsigned families; // as bits; 0: it may hold anything
} MicroAttr;

// `operands` and `results` are words between spaces. A letter stands for a value:
//   v  a vector; all of these have one type, whose element is the op's
//   w  any vector          i  a vector of integers
//   m  a mask for v        k  any mask               a  an alignment state
//   p  a pointer to vec    g  one to global memory   q  either
//   s  a scalar of the op's kind, integer or float
//   x  a scalar; all of these have one type, which q points to
//   n  an integer          b  an i1                  *  anything
//   o  an index, and y another x, whose types the text leaves out; z is an x whose type comes last
// `p[o]` is a pointer with its offset in brackets, `"name` an attribute written as a quoted word,
// and a trailing ? makes a value optional. Clauses, such as `nburst(%a, %b, %c)`, add operands.
//
// `cpp` has statements between semicolons. In them:
//   $N, %N        operand and result N. `%N = ...` declares that result
//   ^N, &N, ~N    operand N as unsigned, as signed, and as the op's `signed` or `unsigned` says
//   #name=DEFAULT an attribute's C++ name. Without either, the comma before it goes too
//   @, @N         the bits of the op's element, and the type of result N
//   +             where POST_UPDATE goes if the op gives its pointer back
typedef struct {
  const char *name, *summary;
  const char *operands, *results;
  const char *cpp; // empty if the emitter has code for it; NULL for VMI
  MicroAttr attrs[5];
  bool has_effects;
  PtoElements elements; // 0: any
  bool (*verify)(Op op);
} MicroRow;

extern const MicroRow micro_rows[]; // ends with a row without a name
bool is_micro_row(const void *row);
const MicroRow *micro_row(Op op); // NULL for any other op

// One word of `operands` or `results`.
typedef struct {
  const char *rest;
  char letter; // or a quote
  bool is_offset, is_optional;
  char name[16]; // of an attribute
} MicroWord;
bool micro_next(MicroWord *word); // start with {.rest = text}

Type micro_elem(Op op); // of its first v; null if it has none
// The C++ name of a word that an attribute of the op holds, or NULL.
const char *micro_mode(const MicroAttr *attr, const char *word);
const MicroAttr *micro_attr(const MicroRow *row, const char *name);

// The operands that clauses have added, in order. False after the last.
#define CLAUSES_ATTR "clauses"
typedef struct {
  int index; // start with {0}
  const char *name;
  Group operands;
} Clause;
bool micro_next_clause(Op op, Clause *clause);

// Which of PTO_VF_ROUNDS and its kin vcvt takes between two types; 0 if it cannot convert them.
unsigned micro_conversion(Type from, Type to);

bool micro_parse(BrParser *p, const MicroRow *row);
void micro_print(BrPrinter *p, Op op);
bool micro_verify(Op op);

// For the rows.
bool verify_conversion(Op op);
bool verify_copy(Op op);
bool verify_same_width(Op op);

#endif
