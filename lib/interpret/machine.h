// The interpreter's state. Every element is held as a double, already rounded to its type.
#ifndef PTO_INTERPRET_MACHINE_H
#define PTO_INTERPRET_MACHINE_H

#include "interpret/interpret.h"
#include "tile/tile.h"

// A buffer, or the valid region of a tensor or a tile.
typedef struct {
  int rank;
  int64_t size[PTO_MAX_RANK], stride[PTO_MAX_RANK];
  double *data;
} Array;

// What an SSA value holds now. Its storage is reused each time that its op runs.
typedef struct {
  int64_t integer;
  double real;
  Array array;
  double *storage;
  size_t capacity;
} Cell;

enum { MAX_CORES = 512 }; // that can run in step

typedef struct {
  Arena arena;
  Map cells[MAX_CORES]; // the first core's hold the host's values too
  VEC(Cell *) all;
  FILE *observed;
  bool failed;
  Cell scratch;
  // The vector cores that run a fixed task in step, numbered from the first of `first_block`.
  Op task;
  int64_t blocks;
  int first_block, lanes;
  int first, end, core; // those that are at this op, and the one whose turn it is
} Machine;

typedef void Step(Machine *m, Op op);
typedef struct {
  const char *name; // the mnemonic, which means the same in each of our dialects
  Step *step;
} StepRow;
extern const StepRow compute_steps[], memory_steps[], tile_steps[]; // each ends with a null row
void run_block(Machine *m, Block block);
void run_op(Machine *m, Op op); // one without regions, on one core
void step_window_access(Machine *m, const Access *access);
Step step_arith, step_routine, step_convolve, step_patches, step_patch_matmul;
bool step_elementwise(Machine *m, Op op); // false for any other op

void fail(Machine *m, Op op, const char *message);
Cell *cell(Machine *m, Value value);
static inline Array array_of(Machine *m, Op op, int i) { return cell(m, op_operand(op, i))->array; }
static inline int64_t index_of(Machine *m, Op op, int i) {
  return cell(m, op_operand(op, i))->integer;
}
double scalar_of(Machine *m, Op op, int i);
void assign(Machine *m, Value to, Value from); // a buffer by reference, and anything else as a copy
void set_scalar(Machine *m, Value value, double x);
char *scratch_bytes(Machine *m, size_t bytes); // until the next call
Shape bounds_of(Value value);                  // of a tile too

// Gives a value zeroed storage of the given sizes. It is empty if there is no memory.
Array make_array(Machine *m, Value value, int rank, const int64_t *size);
static inline Array make_result(Machine *m, Op op, Array like) {
  return make_array(m, op_result(op, 0), like.rank, like.size);
}
Array whole_of(Array array, Value value); // all of a tile, valid or not; a tensor has no more
int64_t array_count(Array array);
void copy_array(Array from, Array to); // over the extents that they share
// What lies from the offsets on, at most `limits` long. Offsets are not negative.
Array array_part(Array array, const int64_t *offsets, const int64_t *limits);

typedef struct {
  int64_t at[PTO_MAX_RANK];
  bool done;
} Position;
void advance(Position *position, const Array *array);
#define FOR_POSITIONS(p, array)                                                                    \
  for (Position p = {.done = !array_count(array)}; !(p).done; advance(&(p), &(array)))
double *element(const Array *array, Position position);

// Numbers. `mode` is as rounding_of gives it.
double convert(Type elem, double x, int mode, bool saturate);
static inline double rounded(Type elem, double x) { return convert(elem, x, 0, false); }
int number_bytes(Type elem);
void write_number(Type elem, void *data, int64_t index, double x);

// Where a stable sort puts `*x`, which is element `at` of a dense row of `count`.
int64_t sorted_place(const double *x, int64_t at, int64_t count, bool descending);
bool satisfies(Predicate predicate, double x, double y);
typedef double Binary(double x, double y);
Binary *binary_named(const char *name, Type elem); // NULL if there is none

// What a store does on the way out of an accumulator: the op's `relu`, its `scale`, and a rounding.
void drain_sums(Op op, Array sums, Array out, Type elem);

#endif
