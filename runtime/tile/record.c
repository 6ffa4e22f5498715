#include "tile/record.h"
#include "ptoc/record.h"
#include "ptoc/runtime.h"
#include "tile/compute.h"
#include "tile/handlers.h"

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
  int room = 4 << 20; // or as much as the system allows: the program then seldom waits
  (void)setsockopt(connection, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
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
static bool send_value(RecordHeader header, const char *file, const char *label, const void *data) {
  header.file_length = file ? (int64_t)strlen(file) : 0;
  header.label_length = (int64_t)strlen(label);
  struct iovec parts[] = {{&header, sizeof header},
                          {(void *)file, (size_t)header.file_length},
                          {(void *)label, (size_t)header.label_length},
                          {(void *)data, (size_t)header.data_length}};
  for (struct msghdr rest = {.msg_iov = parts, .msg_iovlen = sizeof parts / sizeof *parts};
       rest.msg_iovlen;) {
    ssize_t sent = sendmsg(connection, &rest, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    size_t done = (size_t)pto_max(sent, 0);
    for (; rest.msg_iovlen && done >= rest.msg_iov->iov_len; rest.msg_iovlen--)
      done -= rest.msg_iov++->iov_len;
    if (!rest.msg_iovlen) break;
    rest.msg_iov->iov_base = (char *)rest.msg_iov->iov_base + done;
    rest.msg_iov->iov_len -= done;
  }
  return true;
}

static bool send_bytes(const char *label, const void *data, size_t count) {
  RecordHeader header = {.data_length = (int64_t)count, .dtype = PTO_U8, .rank = 1};
  header.shape[0] = header.data_length;
  return send_value(header, NULL, label, data);
}

static bool send_state(const PtoCore *core) {
  for (int space = 0; core && space < PTO_SPACE_COUNT; space++) {
    char label[32];
    (void)snprintf(label, sizeof label, "space %s", pto_space_name(space));
    if (core->spaces[space].size)
      send_bytes(label, core->spaces[space].data, core->spaces[space].size);
  }
  if (core) send_bytes("flags", core->flags, sizeof core->flags);
  return send_bytes("end", NULL, 0);
}

void record_send(const PtoCore *core, RecordHeader header, const char *file, const char *label,
                 const void *data) {
  header.task = core && !core->hosted ? core->task : -1;
  header.block = core ? core->block_index : -1;
  header.core = core ? core->member : -1;
  pthread_mutex_lock(&sending);
  bool waits = send_value(header, file, label, data) && record_mode & RECORD_IN_STEP;
  for (char answer = 0; waits; answer = 0)
    waits = recv(connection, &answer, 1, 0) < 0 ? errno == EINTR
                                                : answer == RECORD_INSPECT && send_state(core);
  pthread_mutex_unlock(&sending);
}

void record_fault(const PtoCore *core, PtoSite site, const char *text) {
  if (!(record_mode & RECORD_IN_STEP)) return;
  char label[sizeof core->fault];
  (void)snprintf(label, sizeof label, "fault %s", text);
  record_send(core, (RecordHeader){site.line, .dtype = PTO_U8, .rank = 1}, site.file, label, NULL);
}

static void record_view(const PtoStep *step, const PtoView *view, bool is_global,
                        const char *label) {
  PtoCore *core = step->core;
  PtoElement element = pto_bits(view->element) < 8 ? PTO_F32 : view->element;
  PtoView dense = pto_temporary_copy(core, element, view);
  if (pto_core_failed(core)) return;
  RecordHeader header = {.line = step->call->site.line,
                         .data_length = view->rows * view->cols * pto_bits(element) / 8,
                         .dtype = element,
                         .rank = 2,
                         .shape = {view->rows, view->cols}};
  if (is_global) {
    header.address = (intptr_t)pto_view_address(view, pto_view_offset(view, 0, 0));
    header.row_bytes =
        (intptr_t)pto_view_address(view, pto_view_offset(view, 1, 0)) - header.address;
  }
  record_send(core, header, step->call->site.file, label, dense.data);
}

void record_step(const PtoStep *step) {
  const PtoCall *call = step->call;
  if (call->opcode == PTO_OP_set_flag || call->opcode == PTO_OP_wait_flag) {
    uint8_t *events = &step->core->flags[call->options[0]][call->options[1]];
    unsigned event = 1U << call->options[2];
    *events = (uint8_t)(call->opcode == PTO_OP_set_flag ? *events | event : *events & ~event);
  }
  for (const PtoAccess *at = step->accesses; at < step->accesses + step->access_count; at++) {
    step->core->scratch_used = 0;
    if ((at->role & (PTO_WRITE | PTO_SCRATCH | PTO_SOME)) != PTO_WRITE || pto_view_empty(&at->view))
      continue;
    char label[64];
    (void)snprintf(label, sizeof label, "instruction %s", step->name);
    record_view(step, &at->view, !at->tile, label);
  }
}

// It passes no observer: the host has run all that came before, so it needs no flags.
void pto_run_show(PtoStep *step) {
  const PtoCall *call = step->call;
  const char *label = call->operands[0];
  if (!record_mode || step->core->silent) return;
  if (call->operands[1] || call->operands[2]) {
    const PtoView *view = call->operands[1]
                              ? pto_step_valid(step, 1, PTO_READ)
                              : pto_step_global(step, 2, PTO_READ, INT64_MAX, INT64_MAX);
    if (!pto_core_failed(step->core)) record_view(step, view, false, label);
    return;
  }
  const PtoScalar *scalar = &call->scalar;
  RecordHeader header = {call->site.line, .dtype = scalar->is_real ? PTO_F64 : PTO_I64,
                         .data_length = call->options[0] ? sizeof(int64_t) : 0,
                         .rank = !call->options[0]};
  record_send(step->core, header, call->site.file, label,
              scalar->is_real ? (const void *)&scalar->real : &scalar->integer);
}
