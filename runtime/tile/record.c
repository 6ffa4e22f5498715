#include "tile/record.h"
#include "ptoc/record.h"
#include "ptoc/runtime.h"
#include "tile/compute.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

uint8_t record_mode;
static int connection = -1;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

bool pto_record_to(const char *path, PtoError *error) {
  if (connection >= 0) (void)close(connection);
  connection = -1, record_mode = 0;
  if (!path) return true;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
      recv(connection, &record_mode, 1, 0) == 1)
    return true;
  return pto_fail(error, "cannot reach the debugger at %s: %s", path, strerror(errno));
}

__attribute__((constructor)) static void connect_if_asked(void) {
  const char *path = getenv("PTO_RECORD");
  PtoError error;
  if (path && *path && !pto_record_to(path, &error)) (void)fprintf(stderr, "%s\n", error.message);
}

// The program runs on if the debugger has left.
static bool send_all(const void *data, int64_t length) {
  for (int64_t done = 0, sent; done < length; done += pto_max(sent, 0)) {
    sent = send(connection, (const char *)data + done, (size_t)(length - done), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
  }
  return true;
}

void record_send(RecordHeader header, const char *file, const char *label, const void *data) {
  header.file_length = file ? (int64_t)strlen(file) : 0;
  header.label_length = (int64_t)strlen(label);
  pthread_mutex_lock(&sending);
  bool waits = send_all(&header, sizeof header) && send_all(file, header.file_length) &&
               send_all(label, header.label_length) && send_all(data, header.data_length) &&
               record_mode & RECORD_IN_STEP;
  for (char answer; waits;) waits = recv(connection, &answer, 1, 0) < 0 && errno == EINTR;
  pthread_mutex_unlock(&sending);
}

static void record_access(const PtoStep *step, const PtoAccess *access) {
  PtoCore *core = step->core;
  const PtoView *view = &access->view;
  PtoElement element = pto_bits(view->element) < 8 ? PTO_F32 : view->element;
  PtoView dense = pto_temporary_copy(core, element, view);
  if (pto_core_failed(core)) return;
  RecordHeader header = {.line = step->call->site.line,
                         .data_length = view->rows * view->cols * pto_bits(element) / 8,
                         .task = core->hosted ? -1 : core->task,
                         .block = core->block_index,
                         .core = core->member,
                         .dtype = element,
                         .rank = 2,
                         .shape = {view->rows, view->cols}};
  if (!access->tile) {
    header.address = (intptr_t)pto_view_address(view, pto_view_offset(view, 0, 0));
    header.row_bytes =
        (intptr_t)pto_view_address(view, pto_view_offset(view, 1, 0)) - header.address;
  }
  char label[64];
  (void)snprintf(label, sizeof label, "instruction %s", step->name);
  record_send(header, step->call->site.file, label, dense.data);
}

void record_step(const PtoStep *step) {
  for (const PtoAccess *at = step->accesses; at < step->accesses + step->access_count; at++) {
    step->core->scratch_used = 0;
    if ((at->role & (PTO_WRITE | PTO_SCRATCH | PTO_SOME)) == PTO_WRITE &&
        !pto_view_empty(&at->view))
      record_access(step, at);
  }
}
