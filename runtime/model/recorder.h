// What the files that record a block share.
#ifndef PTO_MODEL_RECORDER_H
#define PTO_MODEL_RECORDER_H

#include "model/recording.h"
#include "tile/step.h"
#include "vf/vf.h"

enum { LOCKS = 32, FIFOS = 32 };

// Asynchronous copies take the place of a pipe that vector cores lack.
#define COPY_ENGINE PTO_PIPE_MTE1

// The ports of the vector unit, and the clocks of the vector function in hand, from its start.
enum { VF_MEMORY, VF_STORES, VF_MASKS, VF_ARITHMETIC, VF_PORTS };
typedef struct {
  bool is_open, is_scoped; // without a scope, it lasts until the core does something else
  PtoSite site;
  float delay; // the recorder's, at its start
  uint32_t free[VF_PORTS], last_start, memory_end, end;
} VfClock;

// Kept from block to block, for its memory.
typedef struct Recorder {
  struct Recorder *next;
  Recording *recording;
  Core *core; // NULL when idle
  VECTOR(Action) actions;
  IdList addresses;
  PtoObserver *inner; // the observer that it stands in front of
  PtoVfObserver *inner_vf;
  void *inner_context;
  PtoOpcode opcode; // of the instruction in hand
  PtoSite site;
  VfNotes ready; // from when each register can be used

  // All zeros at a block's start. Action 0 stands for "nothing yet".
  struct RecorderState {
    uint32_t first[PTO_PIPE_COUNT], last[PTO_PIPE_COUNT];
    float delay; // the cycles of issue since the scalar pipe's last action
    uint32_t flags[PTO_PIPE_COUNT][PTO_PIPE_COUNT][PTO_EVENT_IDS], locks[LOCKS];
    uint32_t meetings[MEETING_KINDS];
    int64_t allocated[FIFOS];
    VfClock vf;
  } state;
} Recorder;

// streams.c. On failure these give the core a fault.

// Fills in the action's links and site, and gives its position.
uint32_t recorder_add(Recorder *recorder, Action action);
// Adds the block to the recording.
void recorder_finish(Recorder *recorder);

// work.c
void record_work(Recorder *recorder, const PtoStep *step, PtoCost cost);
// Whether it writes global memory other than the run's own workspace and copies of arguments.
bool writes_elsewhere(const Recorder *recorder, const PtoStep *step);
const PtoTensor *tensor_holding(const Task *task, uintptr_t address); // or NULL

// vf.c
void record_vf(Recorder *recorder, const VfStep *step);
void record_vf_end(Recorder *recorder); // if one is in hand

// signals.c. False unless the instruction concerns order.
bool record_order(Recorder *recorder, const PtoStep *step, PtoCost cost);

#endif
