#include "task/workspace.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 1024, HUGE_PAGE = 2 << 20 };

// Idle memory is kept, between runs too, because fresh pages cost more than most kernels.
static const size_t IDLE_LIMIT = (size_t)1 << 30;

// Four sizes to each doubling, from 1 KiB, so at most a fifth of a buffer is wasted.
static size_t class_bytes(int size_class) {
  return (size_t)(4 + size_class % 4) << (8 + size_class / 4);
}

static int class_of(size_t size) {
  if (size <= class_bytes(0)) return 0;
  int size_class = 4 * (63 - __builtin_clzll(size) - 10);
  while (class_bytes(size_class) < size) size_class++;
  return size_class;
}

static void push(PtoBuffer **list, PtoBuffer *buffer) {
  buffer->next = *list;
  *list = buffer;
}

static PtoBuffer *pop(PtoBuffer **list) {
  PtoBuffer *buffer = *list;
  if (buffer) *list = buffer->next;
  return buffer;
}

static void trim(Workspace *workspace, size_t limit) {
  for (int size_class = WORKSPACE_SIZE_CLASSES - 1; workspace->idle_bytes > limit;) {
    PtoBuffer *buffer = pop(&workspace->idle[size_class]);
    if (!buffer) {
      size_class--;
      continue;
    }
    workspace->idle_bytes -= class_bytes(size_class);
    workspace->held_bytes -= class_bytes(size_class);
    free(buffer->data);
    buffer->data = NULL;
    push(&workspace->husks, buffer);
  }
}

// The system would promise more than it has, and kill the process once that was touched.
static void *allocate(Workspace *workspace, size_t size) {
  size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  if (workspace->held_bytes + size > limit) return NULL;
  void *data;
  bool huge = size >= 2 * (size_t)HUGE_PAGE;
  if (posix_memalign(&data, huge ? HUGE_PAGE : ALIGNMENT, size) != 0) return NULL;
  if (huge) madvise(data, size, MADV_HUGEPAGE);
  workspace->held_bytes += size;
  return data;
}

static PtoBuffer *create(Workspace *workspace, int size_class) {
  PtoBuffer *buffer = pop(&workspace->husks);
  if (!buffer) buffer = aligned_alloc(_Alignof(PtoBuffer), sizeof *buffer);
  if (!buffer) return NULL;
  *buffer =
      (PtoBuffer){.data = allocate(workspace, class_bytes(size_class)), .size_class = size_class};
  if (!buffer->data) {
    trim(workspace, 0);
    buffer->data = allocate(workspace, class_bytes(size_class));
  }
  if (buffer->data) return buffer;
  push(&workspace->husks, buffer);
  return NULL;
}

bool workspace_has_idle(const Workspace *workspace, size_t size) {
  return workspace->idle[class_of(size)] != NULL;
}

PtoBuffer *workspace_open(Workspace *workspace, size_t size) {
  int size_class = class_of(size);
  PtoBuffer *buffer = pop(&workspace->idle[size_class]);
  if (buffer) workspace->idle_bytes -= class_bytes(size_class);
  else buffer = create(workspace, size_class);
  if (!buffer) return NULL;
  buffer->open = true;
  push(&workspace->open, buffer);
  return buffer;
}

void workspace_close(Workspace *workspace, const PtoBuffer *mark, PtoTaskId users_end) {
  while (workspace->open != mark) {
    PtoBuffer *buffer = pop(&workspace->open);
    buffer->open = false;
    buffer->users_end = users_end;
    buffer->next = NULL;
    *(workspace->closed ? &workspace->closed_last->next : &workspace->closed) = buffer;
    workspace->closed_last = buffer;
    workspace->closed_bytes += class_bytes(buffer->size_class);
  }
}

bool workspace_reopen(Workspace *workspace, PtoBuffer *buffer) {
  PtoBuffer *before = NULL, **link = &workspace->closed;
  while (*link && *link != buffer) before = *link, link = &before->next;
  if (!*link || buffer->users_end != workspace->closed_last->users_end) return false;
  pop(link);
  if (workspace->closed_last == buffer) workspace->closed_last = before;
  workspace->closed_bytes -= class_bytes(buffer->size_class);
  buffer->open = true;
  push(&workspace->open, buffer);
  return true;
}

void workspace_recycle(Workspace *workspace) {
  PtoBuffer *buffer = pop(&workspace->closed);
  size_t size = class_bytes(buffer->size_class);
  workspace->closed_bytes -= size;
  workspace->idle_bytes += size;
  push(&workspace->idle[buffer->size_class], buffer);
  trim(workspace, IDLE_LIMIT);
}
