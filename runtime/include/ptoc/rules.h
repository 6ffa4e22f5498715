// The instruction table (ptoc/instructions.def), and what its rules say of one use of an
// instruction. The verifier, the C++ headers and the runtime each describe a use as well as they
// know it, and ask the same rules.
#ifndef PTOC_RULES_H
#define PTOC_RULES_H

#include "ptoc/timing.h"

#ifdef __cplusplus
#define PTO_CONSTEXPR constexpr
extern "C" {
#else
#define PTO_CONSTEXPR
#endif

enum { PTO_UNKNOWN = -1 }; // for any number below: a rule that needs it is not applied

// A tile, or with the space PTO_GLOBAL a tensor.
typedef struct {
  bool given;
  int space;
  PtoDType element;
  int64_t rows, cols; // of a tensor, its last two extents
  int64_t valid_rows, valid_cols;
  bool fixed_rows, fixed_cols; // the valid extent is part of the C++ type
  bool col_major;
  PtoBox box;
  bool compact;
  uint64_t pad;
  int64_t address;                // in bytes, within its space
  int64_t layout;                 // a tensor's PtoLayout
  int64_t row_stride, col_stride; // a tensor's last two
  int64_t pitch;                  // in acc, the rows to which a matmul has packed it; 0 if unknown
} PtoOperand;

// The operands that rules speak of. The elements of SRC0, or else of DST, are the instruction's.
typedef enum { PTO_DST, PTO_SRC0, PTO_SRC1, PTO_TMP, PTO_PARTS } PtoPart;

typedef struct {
  PtoOpcode opcode;
  PtoChip chip;
  PtoOperand parts[PTO_PARTS];
  int64_t options[4]; // the first of its PtoCall's, as tile/handlers.h gives them
  bool is_direct;     // of a FIFO: its slots lie in the consumer's memory
} PtoUsage;

typedef enum {
  PTO_BREACH_NONE,
  PTO_BREACH_ABSENT, // the chip has no such instruction
  PTO_BREACH_ELEMENT,
  PTO_BREACH_ROUTE,
  PTO_BREACH_LAYOUT,
  PTO_BREACH_EXTENT,
  PTO_BREACH_SCRATCH,
  PTO_BREACH_OVERLAP,
  PTO_BREACH_MODE,
  PTO_BREACH_FIXED, // all would be well if the operand's valid extents and pad were not in its type
} PtoBreachKind;

typedef struct {
  PtoBreachKind kind;
  PtoPart part;
  const char *must; // as in "dst must ..."; a # stands for `wanted`
  int64_t wanted;   // for an element, the set of those that would do
  int64_t actual;
} PtoBreach;

// An instruction overwrites at most so many bytes of each of so many rows of tmp. One row may run
// through the whole tile.
typedef struct {
  int64_t rows, bytes;
} PtoScratch;

// Pairs of pipes, as bits.
typedef uint64_t PtoEvents;
#define PTO_EVENT(from, to) (UINT64_C(1) << ((from) * PTO_PIPE_COUNT + (to)))

// clang-format off
enum {
  PTO_ON_DEVICE = 1 << 0, // of every instruction there

  // Rules.
  PTO_ALIKE        = 1 << 1, // dst and the sources have one element type
  PTO_ONE_TYPE     = 1 << 2, // they have one C++ type
  PTO_BY_ROWS      = 1 << 3, // they are row-major
  PTO_IN_VEC       = 1 << 4, // they are in vec
  PTO_SRC0_APART   = 1 << 5, // dst is written before this source is last read
  PTO_SRC1_APART   = 1 << 6,
  PTO_APART        = PTO_SRC0_APART | PTO_SRC1_APART,
  PTO_TMP_APART    = 1 << 7, // tmp may be no other operand
  PTO_TMP_AS_VALID = 1 << 8, // tmp has the valid extents of dst
  // Where the host does nothing for an empty valid region, the chip asserts that there is none.
  PTO_NONEMPTY_DST     = 1 << 23,
  PTO_NONEMPTY_SOURCES = 1 << 24,

  // What it does besides.
  PTO_HIDES_SCRATCH  = 1 << 9,  // see PTO_HIDDEN_SCRATCH
  PTO_TWO_EVENTS     = 1 << 10, // it takes event 1 as well as event 0
  PTO_SCALAR_FIRST   = 1 << 11, // where it has events, the scalar unit begins without waiting for V
  PTO_SCALAR_LAST    = 1 << 12, // or ends without V's waiting
  PTO_BARRIER_FIRST  = 1 << 13, // it is several steps of the vector pipe, with a barrier before them,
  PTO_BARRIER_INSIDE = 1 << 14, // between them,
  PTO_BARRIER_LAST   = 1 << 15, // or after them
  PTO_SPILLS         = 1 << 25, // see pto_use_spill
  PTO_READS_REPEATS  = 1 << 26, // it reads each row of src0 in whole repeats of 256 bytes
  PTO_FAULTY_ASSERT  = 1 << 27, // a debug build of pto-isa stops some correct uses

  // Where the chip does not compute what the instruction is said to. The host does likewise.
  PTO_SPOILS_SRC0        = 1 << 16, // the source is overwritten, if its elements are those of `spoils`
  PTO_SPOILS_SRC1        = 1 << 17,
  PTO_BY_QUOTIENT        = 1 << 18, // a remainder is x - whole(x / y) y, each step rounded in f32
  PTO_VIA_F32            = 1 << 19, // so is that of integers, and an integer scalar passes through f32
  PTO_INVERTS_IN_PLACE   = 1 << 20, // in place, it multiplies by the scalar's reciprocal
  PTO_FEW_MODES          = 1 << 21, // a conversion does not heed every rounding and saturation
  PTO_FOLDS_IN_REGISTERS = 1 << 22, // which order a reduction has; see tile/sums.h
};
// clang-format on

// One chip's rules for an instruction. Each function may be null.
typedef struct {
  PtoElements elements; // none: the chip does not have it
  unsigned traits;
  PtoBreach (*check)(const PtoUsage *use);
  PtoScratch (*scratch)(const PtoUsage *use);
  PtoEvents (*events)(const PtoUsage *use); // those whose event 0 it sets and waits for by itself
  PtoElements spoils;
} PtoRules;

// A way from the space of src0 to those of dst; PTO_GLOBAL stands for an absent operand too.
typedef struct {
  int from;
  unsigned to; // as bits
  PtoPipe pipe;
  unsigned chips; // as bits; none ends a list
} PtoRoute;

// Where an instruction's parts are among its operands: d for dst, a and b for the sources, t for
// tmp, capitals for tensors, and - for anything else.
typedef struct {
  const char *operands;  // of a PtoCall
  const char *arguments; // the tiles and tensors of the C++ call, with a bar between overloads
  unsigned traits;       // on every chip
  const PtoRoute *routes;
} PtoForm;

static inline PTO_CONSTEXPR PtoPart pto_part_named(char letter) {
  return (letter | ' ') == 'd' ? PTO_DST
         : letter == 't'       ? PTO_TMP
         : letter == 'b'       ? PTO_SRC1
                               : PTO_SRC0;
}

typedef struct {
  const char *name;
  PtoPipe pipe; // unless a route says otherwise
  PtoCost cost;
  const PtoForm *form;
  PtoRules rules[PTO_DEVICE_COUNT];
} PtoInstruction;

PTO_API const PtoInstruction *pto_instruction(PtoOpcode opcode);

// The host has no traits. It takes what any chip does, and with any integer type all of them.
PTO_API PtoElements pto_elements_taken(PtoOpcode opcode, PtoChip chip);
PTO_API unsigned pto_traits(PtoOpcode opcode, PtoChip chip);
PTO_API PtoElements pto_conversions(PtoDType from, PtoChip chip);  // what TCVT can make of it
PTO_API bool pto_saturates_by_default(PtoDType to, PtoDType from); // of a TCVT that does not say

PTO_API PtoBreach pto_use_check(const PtoUsage *use); // the first rule that it breaks
PTO_API PtoPipe pto_use_pipe(const PtoUsage *use);
PTO_API PtoEvents pto_use_events(const PtoUsage *use);
PTO_API unsigned pto_use_barriers(const PtoUsage *use); // PTO_BARRIER bits
PTO_API PtoScratch pto_use_scratch(const PtoUsage *use);
PTO_API bool pto_use_spoils(const PtoUsage *use, PtoPart part);

PTO_API bool pto_use_folds_by_blocks(const PtoUsage *use); // as tile/sums.h has it

// Without a tmp, some instructions take their scratch from this address of vec on.
enum { PTO_HIDDEN_SCRATCH = 184 << 10 };
PTO_API int64_t pto_use_hidden_bytes(const PtoUsage *use);

// How many bytes it overwrites past the end of tmp.
PTO_API int64_t pto_use_spill(const PtoUsage *use);

PTO_API const char *pto_space_name(int space); // PTO_CONTROL and PTO_GLOBAL too

// "src0 must hold f32 on a2a3, not i32". `name` is the part's, or NULL for its usual one.
typedef struct {
  char text[384];
} PtoBreachText;
PTO_API PtoBreachText pto_breach_text(const PtoUsage *use, PtoBreach breach, const char *name);

#ifdef __cplusplus
}
#endif
#endif
