// The connection to a debugger, and what tile instructions send on it.
#ifndef PTO_TILE_RECORD_H
#define PTO_TILE_RECORD_H

#include "tile/step.h"

// What the debugger asks for, in the first byte that it sends.
enum {
  RECORD_CONNECTED = 1,
  RECORD_TILES = 2,
  RECORD_IN_STEP = 4, // it answers each value with a byte, and the program waits for that
};
// The answer that asks for the core's memory spaces and flags. They are sent as values, up to one
// labelled "end", and the program then waits again.
enum { RECORD_INSPECT = 'i' };
extern uint8_t record_mode;

// It is followed by the file's name, the label, and the elements in row-major order.
typedef struct {
  int64_t line, file_length, label_length, data_length;
  int64_t task, block, core; // -1 outside a task; the core counts the task's kernels
  int64_t dtype, rank, shape[PTO_MAX_RANK];
  int64_t address, row_bytes; // of a value in global memory; otherwise 0
} RecordHeader;

// Fills in the lengths of the texts. `core` is NULL for the orchestration.
void record_send(const PtoCore *core, RecordHeader header, const char *file, const char *label,
                 const void *data);

// Tells a debugger that is in step of a fault, so that it may stop there.
void record_fault(const PtoCore *core, PtoSite site, const char *text);

// Sends what an instruction has written.
void record_step(const PtoStep *step);

#endif
