// One intrinsic on its way through a core. Like a tile instruction, its handler declares every
// access, passes the gate, and only then touches memory. The handlers share no arithmetic with the
// tile instructions but the number formats, so that each can be checked against the other.
#ifndef PTO_CCE_INTRINSIC_H
#define PTO_CCE_INTRINSIC_H

#include "ptoc/cce.h"
#include "tile/step.h"

enum { CCE_BLOCK = 32, CCE_BOX_ROWS = 16, CCE_BOX = CCE_BOX_ROWS * CCE_BLOCK }; // in bytes
enum { CCE_GLOBAL = -1 };                                                       // as a space

// The variants of the rows in ptoc/cce.h.
typedef enum {
  CCE_FIRST,
  CCE_SECOND,
  CCE_ADD,
  CCE_SUB,
  CCE_MUL,
  CCE_DIV,
  CCE_MAX,
  CCE_MIN,
  CCE_AND,
  CCE_OR,
  CCE_NOT,
  CCE_SHIFT_LEFT,
  CCE_SHIFT_RIGHT,
  CCE_ABS,
  CCE_RELU,
  CCE_LEAK,
  CCE_EXP,
  CCE_LOG,
  CCE_SQRT,
  CCE_RSQRT,
  CCE_RECIPROCAL,
  CCE_ADD_RELU,
  CCE_SUB_RELU,
  CCE_ACCUMULATE, // these last three also read the result
  CCE_SCALE_RESULT,
  CCE_SCALE_RESULT_RELU,
} CceFunction;
typedef enum { CCE_EQUAL, CCE_UNEQUAL, CCE_LESS, CCE_AT_MOST, CCE_GREATER, CCE_AT_LEAST } CceTest;
typedef enum {
  CCE_GLOBAL_TO_VEC,
  CCE_GLOBAL_TO_MAT,
  CCE_VEC_TO_GLOBAL,
  CCE_MAT_TO_GLOBAL,
  CCE_VEC_TO_VEC
} CceRoute;

typedef struct {
  PtoStep step; // on the vector pipe, unless the handler says otherwise
  PtoCall like;
  const PtoCceCall *call;
  PtoElement to, from;
  bool is_bitwise; // its lanes may hold pairs of bytes, which the checker must follow singly
  PtoRegisters *registers;
  PtoTile spaces[PTO_SPACE_COUNT]; // each stands for any tile in that space
} Cce;

#define CCE_HANDLER(name, form, ...) void pto_cce_##form(Cce *cce);
PTO_INTRINSICS(CCE_HANDLER) // NOLINT(readability-redundant-declaration)
#undef CCE_HANDLER

// Starts a step, which pto_step_end must follow.
void cce_open(Cce *cce, const char *name, PtoOpcode like, PtoSite site);

// Field `index`, which must fit in so many bits; or else 0, with a fault.
int64_t cce_field(Cce *cce, int index, int bits, const char *what);

// The same for a stride or gap, which is not looked at unless there are several `steps`.
int64_t cce_stride(Cce *cce, int index, int bits, int64_t steps, const char *what);

// Faults if a mode is asked for that the runtime lacks.
void cce_refuse(Cce *cce, bool asked, const char *mode);

// The host's pointer for an address, of which the high half may have been cut off.
char *cce_locate(Cce *cce, int space, uint64_t address);

// Pointer `index`, which must be a multiple of `alignment`.
char *cce_pointer(Cce *cce, int index, int space, int alignment);

// Declares an access, which must lie inside its space, and gives the view back. Reads come first.
PtoView cce_access(Cce *cce, int space, int role, PtoView view);

// The same for `count` runs of bytes, which start `stride` bytes apart.
PtoView cce_runs(Cce *cce, int space, int role, char *data, int64_t count, int64_t bytes,
                 int64_t stride);

// False if the intrinsic must not run. Accesses that the data choose may be declared afterwards,
// and pass the gate again.
bool cce_begin(Cce *cce);

// Declares a write of global memory, which may be atomic, and gives the view for cce_store.
PtoView cce_destination(Cce *cce, PtoView view);
void cce_store(Cce *cce, const PtoView *dst, const PtoView *src);

// Copies the bits of each element.
void cce_move(const PtoView *dst, const PtoView *src);

// Copies rows of bytes to `left` bytes into longer rows. The rest gets copies of an element of
// `size` bytes: `padding`, or if that is NULL the row's first.
void cce_move_padded(const PtoView *dst, const PtoView *src, int64_t left, int64_t size,
                     const uint64_t *padding);

// An axis of `size` indices `near` elements apart, which repeats every `far` elements.
static inline PtoAxis cce_axis(int64_t size, int64_t near, int64_t far) {
  return (PtoAxis){.depth = 1, .size = {size}, .stride = {near, far}};
}

static inline PtoAxis cce_even(int64_t stride) { return (PtoAxis){.stride = {stride}}; }

static inline PtoView cce_view(char *data, PtoElement element, int64_t rows, int64_t cols,
                               PtoAxis down, PtoAxis across) {
  return (PtoView){
      .data = data, .element = element, .rows = rows, .cols = cols, .down = down, .across = across};
}

// The cube's operands, as boxes of 16 lines of a block each. `k` is the depth that is stored.
PtoView cce_left(char *data, PtoElement element, int64_t m, int64_t k);
PtoView cce_right(char *data, PtoElement element, int64_t k, int64_t n);

static inline int cce_per_block(PtoElement element) { return 8 * CCE_BLOCK / pto_bits(element); }
static inline int64_t cce_divide_up(int64_t n, int64_t unit) { return (n + unit - 1) / unit; }

#endif
