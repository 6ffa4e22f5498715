// The ops. A row gives one form of an op its registration, syntax, verifier, effects, C++ and
// documentation; the rows are in rows_*.c. What the op's instruction is like on each chip, its
// pipe, cost and rules, is in the table that the runtime reads too: ptoc/instructions.def.
#ifndef PTO_PTO_ROW_H
#define PTO_PTO_ROW_H

#include "pto/attrs.h"
#include "pto/isa.h"
#include <string.h>

// What a value can be, as bits; a type may be of several kinds.
enum {
  KIND_TILE = 1 << 0, // a tile_buf, or a memref in an on-chip space
  KIND_MULTI_TILE = 1 << 1,
  KIND_PTR = 1 << 2, // a memref in global memory is this and the next two
  KIND_TENSOR = 1 << 3,
  KIND_WINDOW = 1 << 4,
  KIND_MEMREF = 1 << 5,
  KIND_INDEX = 1 << 6,
  KIND_I1 = 1 << 7,
  KIND_I32 = 1 << 8,
  KIND_I64 = 1 << 9,
  KIND_INTEGER = 1 << 10, // of any width, or an index
  KIND_SCALAR = 1 << 11,  // an integer or a float
  KIND_COUNTS = 1 << 12,  // vector<4xi16>
  KIND_ARRAY = 1 << 13,
  KIND_FIFO = 1 << 14,
  KIND_SESSION = 1 << 15,
  KIND_EVENT = 1 << 16,
  KIND_PREFETCH = 1 << 17,
  KIND_LOCAL_PTR = 1 << 18,
  KIND_STRUCT = 1 << 19,
  KIND_FACTORS = 1 << 20, // a tile in scaling
};
unsigned kinds_of(Type type);
const char *kind_name(unsigned kinds); // of the lowest: "a tile"

// What a row says of an operand, as bits above those of its access.
enum {
  OPTIONAL = 1 << 3,
  VARIADIC = 1 << 4,  // several such slots share the operands equally
  OUTS = 1 << 5,      // written in the `outs` clause
  ELEM = 1 << 6,      // has the instruction's element type; a scalar is converted to it
  SAME_ROWS = 1 << 7, // has as many valid rows as dst
  SAME_COLS = 1 << 8, // has as many valid columns as dst
  ROW_MAJOR = 1 << 9,
  UNBOXED = 1 << 10,
  IN_PLACE = 1 << 11, // dst may be the same bytes, unless the chip's rules say otherwise
  PARTIAL = 1 << 12,  // only some of its valid region is written
  UNEVEN = 1 << 13,   // a VARIADIC slot that takes every operand up to one of another kind
  KEYED = 1 << 14,    // in `ins`, written last, after a keyword and with its own type
};

typedef struct {
  const char *name;
  unsigned kinds, flags;
  unsigned spaces; // of a tile, as bits; 0: any
} Slot;

// Scratch that the C++ call takes, but that the text may leave to pto-add-scratch.
static inline bool slot_is_implied(const Slot *slot) {
  return slot->flags & ACCESS_SCRATCH && !(slot->flags & OPTIONAL) &&
         strcmp(slot->name, "tmp") == 0;
}

typedef struct {
  const char *name;
  AttrKind kind;
  enum { DEFAULTED, OMISSIBLE, REQUIRED } presence;
  int64_t fallback;
} AttrSpec;

enum {
  ORDERED = 1 << 0,     // see isa_is_ordered
  DECLARES = 1 << 1,    // its result is a new object, however alike two such ops are
  VIEWS = 1 << 2,       // its result shares the memory of its first operand, a tile
  ATTRS_IN = 1 << 3,    // the attribute dictionary goes inside `ins`, before the colon
  ATTRS_COMMA = 1 << 4, // ...after a comma
  JOINED_ONLY = 1 << 5, // the chip must join its cores
  CUBE_ONLY = 1 << 6,
  VECTOR_ONLY = 1 << 7,
  TYPE_EACH = 1 << 8, // in `ins`, each operand is followed by its own type
  FREES = 1 << 9,     // with joined cores it runs on the pipe that waited for the slot: V or MTE1
  HOST_ONLY = 1 << 10,
  NO_PIPE = 1 << 11,     // it orders the pipes, and does no work on one
  FENCED = 1 << 12,      // it counts as work on every pipe, and so gets a barrier on either side
  SEGMENTED = 1 << 13,   // only its clauses, or operandSegmentSizes, tell which operands it has
  TWO_RESULTS = 1 << 14, // of the same kind
};

enum { MAX_SLOTS = 8, MAX_ATTRS = 8 };
typedef struct Instr Instr;

// Rows of the same name are consecutive; an op has the first form that its operands fit.
struct IsaRow {
  const char *name, *summary;
  Slot operands[MAX_SLOTS];
  PtoOpcode opcode; // the instruction that it is, or works like
  unsigned flags;
  unsigned result; // its kinds; 0: there is none
  AttrSpec attrs[MAX_ATTRS];

  // NULL: `ins(...) outs(...) {...}`. Otherwise words between spaces: $operand, @operand (its
  // type), $all, @all, @result, #attribute, `keys` ({name = value, ...} of the row's attributes),
  // `named` ((name = %operand : type, ...)), `attrs` (a dictionary of all that are not yet
  // written),
  // `<?` optional `?>`, and literals. All forms of an op have the same.
  const char *syntax;

  // NULL: the mnemonic in capitals, with the outs and then the ins. Otherwise alternatives between
  // bars, of $operand, $result, @operand (its type) and #attribute; a trailing ? lets one be absent
  // along with the comma before it. The first is used that has a place for every optional operand
  // that the op has, and for every defaulted attribute that it changes.
  // Empty: the emitter has code for it, or a pass replaces it.
  const char *cpp, *cpp_joined; // the second, if any, is for a chip that joins its cores

  const char *bare_syntax; // is read instead, if the text lacks the first word of `syntax`

  bool (*verify)(const Instr *in); // what the fields cannot say; runs last
};

// Each ends with a row without a name.
typedef struct {
  const char *title;
  const IsaRow *rows;
} IsaFamily;
extern const IsaFamily isa_families[]; // ends likewise
extern const IsaRow storage_rows[], move_rows[], matrix_rows[], elementwise_rows[], reduce_rows[],
    shuffle_rows[], mx_rows[], sync_rows[], fifo_rows[], comm_rows[], scalar_rows[];
const IsaRow *first_form(Op op);            // NULL for an op without rows here
const IsaRow *next_form(const IsaRow *row); // NULL after the last
int slot_count(const IsaRow *row);
static inline int row_result_count(const IsaRow *row) {
  return !row->result ? 0 : row->flags & TWO_RESULTS ? 2 : 1;
}
Pipe row_pipe(const IsaRow *row); // unless its instruction has routes
bool row_works_in_place(const IsaRow *row, const Target *target);   // where its slots allow that
int slot_named(const IsaRow *row, const char *name, size_t length); // -1 when there is none
const AttrSpec *attr_named(const IsaRow *row, const char *name, size_t length);

// Shares values among the slots whose OUTS bit is `clause` (-1: all), setting their counts.
enum { MAX_OPERANDS = 24 };
bool fit_slots(const IsaRow *row, int clause, const Type *types, int count, int *out_counts);
bool fit_without_tmp(const IsaRow *row, const Type *types, int count, int *out_counts);
// The form that takes these ins and outs, and for each of its operands the position among them.
const IsaRow *fit_clauses(const IsaRow *row, const Type *types, int ins, int outs, int *out_order);

// An op, with its operands matched to its form's slots.
struct Instr {
  Op op;
  const IsaRow *row;
  int first[MAX_SLOTS], count[MAX_SLOTS];
};
bool instr_read(Op op, Instr *out);      // false for other ops, and when no form fits
int instr_implied_slot(const Instr *in); // that of a tmp which is left out; or else -1
Group instr_group(const Instr *in, const char *slot);
Value instr_value(const Instr *in, const char *slot); // null when absent
// A number, truth value or enumerator. When absent: its default, or else -1.
int64_t instr_attr(const Instr *in, const char *name);
bool tile_read(Type type, TileBuf *out);               // in either form
TileBuf instr_tile(const Instr *in, const char *slot); // zeroed when absent or not a tile
bool instr_goes_down(const Instr *in);                 // a pattern's axis is "col"
Type elem_of(Type type);                               // of any container; a scalar is its own
Type instr_elem(const Instr *in); // of its first ELEM operand that is no scalar; null without one

// The op as the chips' rules see it. Addresses are unknown until it is placed, and a tensor's
// layout, extents and strides are left to the emitter.
PtoUsage instr_use(const Instr *in, const Target *target);
void instr_place_use(const Instr *in, PtoUsage *use);
int64_t tile_start(Value tile);                     // its address, or PTO_UNKNOWN
int instr_part_slot(const Instr *in, PtoPart part); // -1 when absent
Value instr_part(const Instr *in, PtoPart part);    // null when absent
PtoBreachText instr_breach_text(const Instr *in, const PtoUsage *use, PtoBreach breach);

// A tile as it lies in memory: a part of a larger tile keeps that one's line length.
TileBuf tile_storage(Value value);
Type subset_type(TileBuf whole, Attr sizes, Value row, Value col);

// For the rows' own verifiers. Each check reports its failure, and passes an absent operand.
const PtoChipTraits *instr_chip(const Instr *in);
bool check_elem(const Instr *in, const char *slot, PtoElements elems);
bool check_same_elem(const Instr *in, const char *slot, const char *other);
bool check_row_attr(Op op, const IsaRow *row, MlirNamedAttribute given);
bool check_required_attrs(Op op, const IsaRow *row);
// `what` reads as "%s must be 16, not 8"; a DYNAMIC side passes.
bool check_equal(const Instr *in, const char *what, int64_t actual, int64_t wanted);
bool check_range(const Instr *in, const char *what, int64_t actual, int64_t low, int64_t high);
int64_t constant_or_dynamic(Value value); // DYNAMIC for a null value too

// That each of the slots that are present is in bytes of its own, as far as can be told.
bool check_apart(const Instr *in, const char *const *slots);
bool verify_exponent_move(const Instr *in);

// For messages and documentation.
Phrase form_text(const IsaRow *row);   // "ins(src, tmp?) outs(dst)"
Phrase space_choices(unsigned spaces); // "vec or mat"
// Why values fit no form; `outs` is -1 when they are all in the order of the slots.
Phrase misfit_text(const IsaRow *row, const Type *types, int ins, int outs);

bool isa_parse(BrParser *p, const void *row);
void isa_print(BrPrinter *p, Op op);
bool isa_verify(Op op);

#endif
