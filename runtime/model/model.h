// The cost model. It runs a program with its instructions recorded instead of executed, and then
// replays them on a chip's pipes, cores and memory. docs/internals/cost-model.md describes it.
#ifndef PTO_MODEL_MODEL_H
#define PTO_MODEL_MODEL_H

#include "model/recording.h"
#include "task/trace.h"

// One instruction of a traced block, in nanoseconds from the block's start.
typedef struct {
  uint32_t block; // in PipeTrace.blocks
  const Action *action;
  int64_t start, end;
} PipeEvent;

typedef struct {
  size_t event;         // in the modelled trace
  uint32_t last_action; // that is traced
  bool is_cut;
} PipeBlock;

typedef struct {
  bool is_whole;
  VECTOR(PipeBlock) blocks;
  VECTOR(PipeEvent) events;
} PipeTrace;

// All zeros, but for `pipes.is_whole`, before model_run.
typedef struct {
  Recording recording;
  Trace trace;
  PipeTrace pipes;
} Model;

// Changes no argument.
bool model_run(Model *model, PtoProgram *program, const PtoArgument *arguments, size_t count,
               PtoRunOptions options, PtoError *error);
void model_free(Model *model);

// timing.c: a kernel that the host launches itself passes the control CPUs by.
void timing_of_launch(PtoTiming *timing);

// chip.c: gives the trace, which has its tasks, their events and the orchestrator's lane.
bool chip_replay(Model *model, const PtoProgram *program, const PtoRunOptions *options,
                 PtoError *error);

#endif
