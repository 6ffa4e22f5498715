// The buffers that the runtime allocates. Only the orchestrating thread uses a workspace.
#ifndef PTO_TASK_WORKSPACE_H
#define PTO_TASK_WORKSPACE_H

#include "ptoc/task.h"

// A buffer is open while its scope is, then closed until its users have ended, then idle.
typedef struct PtoBuffer {
  PtoTensor tensor;
  void *data; // NULL once given back to the system
  int size_class;
  bool open;
  uint64_t position;   // among all the bytes that its run has allocated
  PtoTaskId users_end; // when closed: only tasks before this one can use it
  void *observation;   // the observer's, which must leave it NULL when its run ends
  struct PtoBuffer *next;
} PtoBuffer;

enum { WORKSPACE_SIZE_CLASSES = 4 * 48 }; // beyond the largest tensor

// All zeros is an empty workspace.
typedef struct {
  PtoBuffer *open;                 // the newest first
  PtoBuffer *closed, *closed_last; // the oldest first
  PtoBuffer *idle[WORKSPACE_SIZE_CLASSES];
  PtoBuffer *husks; // without memory; never freed, since a stale tensor may point at one
  size_t closed_bytes, idle_bytes, held_bytes;
} Workspace;

bool workspace_has_idle(const Workspace *workspace, size_t size);

// NULL when memory runs out, or the workspace would exceed the host's.
PtoBuffer *workspace_open(Workspace *workspace, size_t size);

// Closes the buffers opened since `workspace->open` was `mark`.
void workspace_close(Workspace *workspace, const PtoBuffer *mark, PtoTaskId users_end);

// Opens a closed buffer again, with its contents. False unless it is among the last to have closed.
bool workspace_reopen(Workspace *workspace, PtoBuffer *buffer);

// Makes `workspace->closed`, the oldest closed buffer, idle.
void workspace_recycle(Workspace *workspace);

#endif
