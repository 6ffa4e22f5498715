// A temporary folder that goes away however its process ends.
#ifndef PTO_TOOLS_SCRATCH_H
#define PTO_TOOLS_SCRATCH_H

#include "ptoc/runtime.h"
#include <limits.h>
#include <sys/types.h>

typedef struct {
  char path[PATH_MAX];
  pid_t sweeper; // a process that removes the folder once `leash` is closed; or -1
  int leash;
} Scratch;

// Makes it in TMPDIR.
bool scratch_make(Scratch *scratch, PtoError *error);
// Makes it inside a directory, which is made if it is missing, and then goes too if it stays empty.
bool scratch_make_for(Scratch *scratch, const char *directory, PtoError *error);
// Moves a program's files from there to that directory.
bool scratch_install(const Scratch *scratch, const char *directory, PtoError *error);
void scratch_remove(Scratch *scratch); // empties the path; does nothing if it is empty

#endif
