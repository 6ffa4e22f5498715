// pto-run --ranks: every rank runs the program, on its own slice of each array's first axis.
#ifndef PTO_TOOLS_STACKED_H
#define PTO_TOOLS_STACKED_H

#include "ptoc/npy.h"
#include "ptoc/ranks.h"

typedef enum { ON_RANK, IN_WINDOW, THE_CONTEXT, THE_RANK } Placement;

// Takes a prefix such as "window:" off the word. `context` and `rank` leave "0".
Placement read_placement(const char **word);

// What rank 0 gets of an array.
bool first_slice(const PtoArray *array, const PtoParameter *parameter, int ranks,
                 PtoArray *out_slice, PtoError *error);

typedef struct {
  int ranks;
  const char *directory;
  size_t count;
  const PtoParameter *parameters;
  const Placement *placements;
  const PtoArray *arrays;       // whole; the results come back to them
  const PtoArgument *arguments; // rank 0's
  PtoRunOptions options;
  PtoProfileOptions profile; // if it has a folder, each rank gets one inside it
  bool served;               // this process is not mpirun's first, and has no results
} Stacked;

bool run_stacked(Stacked *run, PtoError *error);

#endif
