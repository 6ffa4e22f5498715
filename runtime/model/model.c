// Records a run on copies of its arguments, and replays it.
#include "model/model.h"
#include "task/run.h"
#include "tile/fabric.h"

#include <string.h>

enum { ALIGNMENT = 1024 };

// A window stays where it is, since other ranks' are found from there. No write to it is made.
static bool is_private(const PtoProgram *program, size_t index, const PtoArgument *argument) {
  const PtoParameter *parameter = &program->parameters[index];
  return !program->is_dry && parameter->rank != PTO_SCALAR_RANK &&
         (parameter->written || parameter->returned) &&
         fabric_locate((uintptr_t)argument->data).rank < 0;
}

// Lays the tensors out one after another, and copies those that the program may write.
static bool place_arguments(Recording *recording, const PtoProgram *program,
                            const BoundArguments *bound, PtoArgument *copies) {
  const PtoTensor *tensor = bound->tensors;
  for (size_t i = 0; i < program->parameter_count; i++) {
    if (program->parameters[i].rank == PTO_SCALAR_RANK) continue;
    if (is_private(program, i, &copies[i])) {
      if (!(copies[i].data = malloc(tensor->size + 1))) return false;
      if (tensor->size) memcpy(copies[i].data, (void *)(uintptr_t)tensor->address, tensor->size);
    }
    PlacedArgument placed = {program->is_launch ? tensor->address : (uintptr_t)copies[i].data,
                             recording->workspace, tensor->size, &program->placements[i]};
    if (!VECTOR_PUSH(&recording->arguments, placed)) return false;
    recording->workspace += (tensor++->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  }
  return true;
}

static bool record(Model *model, PtoProgram *program, const PtoArgument *arguments, size_t count,
                   PtoRunOptions options, PtoError *error) {
  Recording *recording = &model->recording;
  recording->observer = recording_observer;
  options.check = false, options.no_check = true;
  pthread_mutex_init(&recording->lock, NULL);
  BoundArguments bound;
  if (!pto_timing_read(program->chip, &recording->timing, error) ||
      !arguments_bind(program, arguments, count, &bound, error))
    return false;
  if (program->is_launch) timing_of_launch(&recording->timing);
  PtoArgument *copies = calloc(count + 1, sizeof *copies);
  for (size_t i = 0; copies && i < count; i++) {
    copies[i] = arguments[i];
    if (is_private(program, i, &arguments[i])) copies[i].data = NULL;
  }
  model->trace = (Trace){.modelled = true};
  bool is_placed = copies && place_arguments(recording, program, &bound, copies);
  bool succeeded = is_placed ? run_observed(program, program->is_launch ? arguments : copies, count,
                                            options, &model->trace, &recording->observer, error)
                             : pto_fail(error, "%s: no memory for the cost model", program->name);
  // A launch's pointers cannot be moved, so it has run in place, and the copies undo that.
  for (size_t i = 0; is_placed && program->is_launch && i < count; i++)
    if (is_private(program, i, &arguments[i]))
      memcpy(arguments[i].data, copies[i].data, bound.tensors[i].size);
  for (size_t i = 0; copies && i < count; i++)
    if (is_private(program, i, &arguments[i])) free(copies[i].data);
  free(copies);
  return succeeded;
}

bool model_run(Model *model, PtoProgram *program, const PtoArgument *arguments, size_t count,
               PtoRunOptions options, PtoError *error) {
  if (!record(model, program, arguments, count, options, error)) {
    if (!model->recording.needs_values) return false;
    model_free(model);
    model->recording.computes = true;
    if (!record(model, program, arguments, count, options, error)) return false;
  }
  model->trace.origin = 0;
  model->trace.events.count = 0; // they were the host's
  model->trace.has_lanes = true;
  return chip_replay(model, program, &options, error);
}

void model_free(Model *model) {
  recording_free(&model->recording);
  trace_free(&model->trace);
  free(model->pipes.blocks.items);
  free(model->pipes.events.items);
  model->pipes = (PipeTrace){.is_whole = model->pipes.is_whole};
}
