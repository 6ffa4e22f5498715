// How an op is recorded: under an opcode that implies much of it, or else in full.
#ifndef PTO_BYTECODE_RECORDS_H
#define PTO_BYTECODE_RECORDS_H

#include "ir/build.h"

enum { STRINGS = 1, TYPE_TABLE, ATTR_TABLE, CONSTANTS, MODULE = 6, DEBUG_INFO, EXTRA = 0x7F };
enum { SIGNED_CONSTANT = 1, FLOAT_CONSTANT, LIST_CONSTANT, WIDE_CONSTANT };
enum { IN_FULL = 0xFFFF, COUNTED = -1, NO_VARIANT = -1 };

typedef struct {
  const char *name;               // within its dialect
  int operands, results, regions; // COUNTED: the record says how many
  // What comes before the operands. The last two tell how many there are.
  enum { NOTHING, PREDICATE, EVENT, CONSTANT, TWO_LISTS, PRESENCE } immediate;
  const char
      *slots; // of the operands, if their order is not the op's own; such a record is only read
  int opcode, variant;
} Record;

bool opcode_has_variants(int opcode);
bool record_by_opcode(int opcode, int variant, Record *out);
bool record_of(Op op, Record *out);     // by its name alone
const char *opcode_dialect(int opcode); // "pto.", of one that has a record

// An op's operands and attributes, which PTOAS arranges otherwise than the rows do.
typedef struct {
  const char *name;
  ValueVec operands;
  VEC(NamedAttr) attrs;
} Contents;
Attr take_attr(Contents *contents, const char *name); // removes it; null if there is none
void put_attr(Builder *b, Contents *contents, const char *name, Attr value); // unless it is null
Contents contents_for_ptoas(Builder *b, Op op);
bool adopt_contents(Builder *b, Contents *contents, const char *slots);

#endif
