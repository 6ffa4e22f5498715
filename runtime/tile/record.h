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
extern uint8_t record_mode;

// It is followed by the file's name, the label, and the elements in row-major order.
typedef struct {
  int64_t line, file_length, label_length, data_length;
  int64_t task, block, core; // -1 outside a task; the core counts the task's kernels
  int64_t dtype, rank, shape[PTO_MAX_RANK];
  int64_t address, row_bytes; // of a value in global memory; otherwise 0
} RecordHeader;

// Fills in the lengths of the texts.
void record_send(RecordHeader header, const char *file, const char *label, const void *data);

// Sends what an instruction has written.
void record_step(const PtoStep *step);

#endif
