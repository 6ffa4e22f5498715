#include "stacked.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW_ALIGNMENT = 512 };

Placement read_placement(const char **word) {
  static const char prefix[] = "window:";
  Placement placement = strcmp(*word, "context") == 0                 ? THE_CONTEXT
                        : strcmp(*word, "rank") == 0                  ? THE_RANK
                        : strncmp(*word, prefix, strlen(prefix)) == 0 ? IN_WINDOW
                                                                      : ON_RANK;
  if (placement != ON_RANK) *word = placement == IN_WINDOW ? *word + strlen(prefix) : "0";
  return placement;
}

bool first_slice(const PtoArray *array, const PtoParameter *parameter, int ranks,
                 PtoArray *out_slice, PtoError *error) {
  *out_slice = *array;
  if (parameter->rank == PTO_SCALAR_RANK) return true;
  if (array->rank == 0 || array->shape[0] != ranks)
    return pto_fail(error, "'%s' needs a first axis of %d, a slice for each rank, but has %lld",
                    parameter->name, ranks, array->rank ? (long long)array->shape[0] : 0);
  memcpy(out_slice->shape, array->shape + 1, (size_t)--out_slice->rank * sizeof *array->shape);
  out_slice->size /= (size_t)ranks;
  return true;
}

static size_t slice_size(const Stacked *run, size_t i) {
  return run->arguments[i].rank == PTO_SCALAR_RANK || run->placements[i] == THE_CONTEXT
             ? 0
             : run->arrays[i].size / (size_t)run->ranks;
}

// Where argument `index` starts in the window, if it is there.
static size_t window_offset(const Stacked *run, size_t index) {
  size_t offset = 0;
  for (size_t i = 0; i < index; i++)
    if (run->placements[i] == IN_WINDOW)
      offset += (slice_size(run, i) + WINDOW_ALIGNMENT - 1) / WINDOW_ALIGNMENT * WINDOW_ALIGNMENT;
  return offset;
}

static char *slice_data(const Stacked *run, size_t i, int rank) {
  return (char *)run->arrays[i].data + (size_t)rank * slice_size(run, i);
}

static bool place(const Stacked *run, PtoRanks *ranks, int rank, PtoWindowPlace window, size_t i,
                  PtoArgument *out, PtoError *error) {
  *out = run->arguments[i];
  if (run->placements[i] == THE_RANK && pto_dtype_kind(out->dtype) == PTO_DTYPE_REAL)
    out->real = rank;
  else if (run->placements[i] == THE_RANK) out->integer = rank;
  if (run->placements[i] == THE_CONTEXT) out->integer = (int64_t)window.context;
  if (out->rank == PTO_SCALAR_RANK || run->placements[i] == THE_CONTEXT) return true;
  uint64_t address = window.window + window_offset(run, i);
  if (run->placements[i] == ON_RANK &&
      !pto_ranks_allocate(ranks, rank, slice_size(run, i), &address, error))
    return false;
  out->data = (void *)address;
  return pto_ranks_write(ranks, rank, address, slice_data(run, i, rank), slice_size(run, i), error);
}

static bool drive(const Stacked *run, PtoRanks *ranks, PtoArgument *arguments, PtoError *error) {
  PtoWindowPlace windows[PTO_MAX_RANKS];
  PtoRankLaunch launches[PTO_MAX_RANKS];
  PtoProfileOptions profiles[PTO_MAX_RANKS];
  static char folders[PTO_MAX_RANKS][PATH_MAX];
  int program;
  if (!pto_ranks_load(ranks, run->directory, &program, error) ||
      !pto_ranks_open_window(ranks, window_offset(run, run->count), windows, error))
    return false;
  for (int r = 0; r < run->ranks; r++) {
    PtoArgument *own = arguments + (size_t)r * run->count;
    launches[r] = (PtoRankLaunch){r, program, own, run->count, NULL, NULL};
    if (run->profile.folder) {
      (void)snprintf(folders[r], PATH_MAX, "%s/rank%d", run->profile.folder, r);
      profiles[r] = run->profile;
      profiles[r].folder = folders[r];
      launches[r].profile = &profiles[r];
    }
    for (size_t i = 0; i < run->count; i++)
      if (!place(run, ranks, r, windows[r], i, &own[i], error)) return false;
  }
  if (!pto_ranks_run(ranks, launches, (size_t)run->ranks, run->options, NULL, error)) return false;
  for (int r = 0; run->profile.folder && r < run->ranks; r++) printf("profile: %s\n", folders[r]);
  for (int r = 0; r < run->ranks; r++)
    for (size_t i = 0; i < run->count; i++)
      if (!pto_ranks_read(ranks, r, (uintptr_t)launches[r].arguments[i].data, slice_data(run, i, r),
                          slice_size(run, i), error))
        return false;
  return true;
}

bool run_stacked(Stacked *run, PtoError *error) {
  char windows[1024] = "";
  for (size_t i = 0, used = 0; i < run->count; i++, used = strlen(windows))
    if (run->placements[i] == IN_WINDOW)
      (void)snprintf(windows + used, sizeof windows - used, "%s'%s' of %zu bytes", used ? ", " : "",
                     run->parameters[i].name, slice_size(run, i));
  PtoRanks *ranks = pto_ranks_start(run->ranks, windows, &run->served, error);
  if (!ranks) return run->served;
  PtoArgument *arguments = calloc((size_t)run->ranks * run->count + 1, sizeof *arguments);
  bool ok = arguments ? drive(run, ranks, arguments, error) : pto_fail(error, "no memory");
  free(arguments);
  pto_ranks_stop(ranks);
  return ok;
}
