// Builds a block's list of actions, and keeps one of each list.
#include "model/recorder.h"

enum { MOST_ACTIONS = 1 << 25 }; // in a block, and in all that differ: under 2 GiB each

static uint32_t refuse(const Recorder *recorder) {
  pto_core_fault(recorder->core->tiles, "the program has too many instructions to model");
  return 0;
}

uint32_t recorder_add(Recorder *recorder, Action action) {
  struct RecorderState *state = &recorder->state;
  uint32_t position = (uint32_t)recorder->actions.count;
  action.opcode = (uint16_t)recorder->opcode;
  action.file = recorder->site.file;
  action.line = recorder->site.line;
  action.next = NO_ACTION;
  action.gate = state->last[PTO_PIPE_S];
  action.delay = state->delay;
  if (position == MOST_ACTIONS || !VECTOR_PUSH(&recorder->actions, action)) return refuse(recorder);
  if (state->first[action.pipe]) recorder->actions.items[state->last[action.pipe]].next = position;
  else state->first[action.pipe] = position;
  if (action.pipe == PTO_PIPE_S) state->delay = 0;
  return state->last[action.pipe] = position;
}

static uint64_t hash_of(const Action *actions, size_t count) {
  uint64_t hash = count;
  for (const Action *action = actions; action < actions + count; action++)
    hash = (hash ^ ((uint64_t)action->busy << 32 | action->next)) * UINT64_C(0x9e3779b97f4a7c15);
  return hash >> 16;
}

// Needs the lock.
static Stream *intern(Recording *recording, const Recorder *recorder, uint64_t hash) {
  size_t count = recorder->actions.count, size = count * sizeof(Action);
  Stream **bucket = &recording->streams[hash % STREAM_BUCKETS];
  for (Stream *known = *bucket; known; known = known->next)
    if (known->hash == hash && known->count == count &&
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are what is meant
        memcmp(known->actions, recorder->actions.items, size) == 0)
      return known;
  recording->action_count += count;
  Stream *stream = recording->action_count <= MOST_ACTIONS ? malloc(sizeof *stream + size) : NULL;
  if (!stream) return NULL;
  *stream = (Stream){.next = *bucket, .hash = hash, .count = (uint32_t)count};
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++)
    stream->first[pipe] = recorder->state.first[pipe] ? recorder->state.first[pipe] : NO_ACTION;
  memcpy(stream->actions, recorder->actions.items, size);
  return *bucket = stream;
}

void recorder_finish(Recorder *recorder) {
  Recording *recording = recorder->recording;
  const Core *core = recorder->core;
  size_t size = recorder->addresses.count * sizeof(uint64_t);
  Unit unit = {core->task->label.id, core->info.index, core->member, .addresses = malloc(size + 1)};
  if (unit.addresses && size) memcpy(unit.addresses, recorder->addresses.items, size);
  uint64_t hash = hash_of(recorder->actions.items, recorder->actions.count);

  pthread_mutex_lock(&recording->lock);
  unit.stream = intern(recording, recorder, hash);
  if (!unit.addresses || !unit.stream || !VECTOR_PUSH(&recording->units, unit)) {
    free(unit.addresses);
    refuse(recorder);
  }
  recorder->core = NULL;
  pthread_mutex_unlock(&recording->lock);
}

void recording_free(Recording *recording) {
  for (size_t i = 0; i < recording->units.count; i++) free(recording->units.items[i].addresses);
  for (Stream **bucket = recording->streams; bucket < recording->streams + STREAM_BUCKETS; bucket++)
    for (Stream *stream; (stream = *bucket); free(stream)) *bucket = stream->next;
  for (Recorder *recorder; (recorder = recording->recorders); free(recorder)) {
    recording->recorders = recorder->next;
    free(recorder->actions.items);
    free(recorder->addresses.items);
  }
  free(recording->units.items);
  free(recording->arguments.items);
  *recording = (Recording){0};
}
