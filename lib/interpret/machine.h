// The interpreter's state. Every element is held as a double, already rounded to its type.
#ifndef PTO_INTERPRET_MACHINE_H
#define PTO_INTERPRET_MACHINE_H

#include "interpret/interpret.h"
#include "ir/build.h"
#include "ir/types.h"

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

typedef struct {
  Arena arena;
  Map cells;
  VEC(Cell *) all;
  FILE *observed;
  bool failed;
} Machine;

typedef void Step(Machine *m, Op op);
typedef struct {
  const char *name; // the mnemonic, which means the same in each of our dialects
  Step *step;
} StepRow;
extern const StepRow compute_steps[], memory_steps[]; // each ends with a null row
Step step_arith;
bool step_elementwise(Machine *m, Op op); // false for any other op

void fail(Machine *m, Op op, const char *message);
Cell *cell(Machine *m, Value value);
static inline Array array_of(Machine *m, Op op, int i) { return cell(m, op_operand(op, i))->array; }
static inline int64_t index_of(Machine *m, Op op, int i) {
  return cell(m, op_operand(op, i))->integer;
}
double scalar_of(Machine *m, Op op, int i);
Shape bounds_of(Value value); // of a tile too

// Gives a value zeroed storage of the given sizes. It is empty if there is no memory.
Array make_array(Machine *m, Value value, int rank, const int64_t *size);
static inline Array make_result(Machine *m, Op op, Array like) {
  return make_array(m, op_result(op, 0), like.rank, like.size);
}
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

typedef double Binary(double x, double y);
Binary *binary_named(const char *name, Type elem); // NULL if there is none

#endif
