// What the checker knows of communication: signals that may overtake their data, copies that are
// still under way, and what goes into the rank's journal.
#include "check/checker.h"
#include "check/journal.h"
#include "tile/fabric.h"

// A kernel may make signals of plain stores, and watch them with scalar loads.
enum { LONGEST_SIGNAL = 64 };

static void note_deed(Checker *checker, EntryKind kind, const Deed *deed) {
  if (!journal_add(kind, deed->name, deed->site, &deed->view))
    report(checker, deed->name, deed->site, "no memory for the checker");
}

// Only by the core's next step is it certain what a look at a signal has seen.
static void settle_watch(Checker *checker) {
  if (checker->comm.watch.name) note_deed(checker, ENTRY_WATCH, &checker->comm.watch);
  checker->comm.watch.name = NULL;
}

static EntryKind kind_of(int role) {
  return (role & PTO_UPDATE) == PTO_UPDATE ? ENTRY_ADD
         : role & PTO_WRITE                ? ENTRY_WRITE
                                           : ENTRY_READ;
}

static void check_notify(Checker *checker, const PtoStep *step) {
  const Clock *finished = &checker->known[PTO_PIPE_S];
  for (int pipe = 0; pipe < PTO_PIPE_COUNT && !checker->sequential; pipe++) {
    const Deed *last = &checker->comm.latest[pipe];
    if (pipe != PTO_PIPE_S && last->tick > finished->done[checker->number][pipe])
      return REPORT(checker, step,
                    "may overtake %s (%s:%d, %s), which uses a window. Put pipe_barrier(PIPE_ALL) "
                    "before it",
                    last->name, last->site.file, last->site.line, pipe_name(pipe));
  }
}

typedef struct {
  Range range;
  bool found;
} Meeting;

static void look_at_run(void *context, Range run) {
  Meeting *meeting = context;
  meeting->found |= range_meets(run, meeting->range);
}

static void check_against_copies(Checker *checker, const PtoStep *step, const PtoAccess *access,
                                 Range range) {
  for (int i = 0; i < checker->comm.copy_count && !(access->role & PTO_SOME); i++) {
    const Deed *copy = &checker->comm.copies[i];
    Range other;
    if (!((access->role | copy->role) & PTO_WRITE) || !view_range(&copy->view, &other) ||
        !range_meets(range, other))
      continue;
    Meeting meeting = {other, false};
    view_runs(&access->view, look_at_run, &meeting);
    if (!meeting.found) continue;
    PtoError bytes = {""};
    bounds_describe(checker->core, other, &bytes);
    REPORT(checker, step, "touches %s, which %s (%s:%d) may still be %s. Wait for its event first",
           bytes.message, copy->name, copy->site.file, copy->site.line,
           copy->role & PTO_WRITE ? "writing" : "reading");
  }
}

// An asynchronous copy goes into the journal when it is over, after any signal that came too early.
static void finish_copies(Checker *checker) {
  for (int i = 0; i < checker->comm.copy_count; i++)
    note_deed(checker, kind_of(checker->comm.copies[i].role), &checker->comm.copies[i]);
  checker->comm.copy_count = 0;
}

static void see_access(Checker *checker, const PtoStep *step, const PtoAccess *access,
                       Range range) {
  CommChecker *comm = &checker->comm;
  PtoOpcode opcode = step->call->opcode;
  Deed deed = {step->name, step->call->site, checker->issued[step->pipe], access->role,
               access->view};
  if (opcode == PTO_OP_TPUT_ASYNC || opcode == PTO_OP_TGET_ASYNC) {
    if (comm->copy_count == MAX_COPIES) finish_copies(checker);
    comm->copies[comm->copy_count++] = deed;
    return;
  }
  if (fabric_locate(range.begin).rank < 0) return;
  comm->latest[step->pipe] = deed;
  if (opcode == PTO_OP_TWAIT || opcode == PTO_OP_TTEST || opcode == PTO_OP_load_scalar) {
    comm->watch = deed;
    return;
  }
  if (!(access->role & PTO_SOME)) note_deed(checker, kind_of(access->role), &deed);
  if (access->role & PTO_WRITE && range.end - range.begin <= LONGEST_SIGNAL)
    note_deed(checker, ENTRY_SIGNAL, &deed);
}

typedef void AccessVisitor(Checker *checker, const PtoStep *step, const PtoAccess *access,
                           Range range);

static void visit_globals(Checker *checker, const PtoStep *step, AccessVisitor *visit) {
  for (int i = 0; i < step->access_count; i++) {
    const PtoAccess *access = &step->accesses[i];
    Range range;
    if (!access->tile && !pto_view_empty(&access->view) && view_range(&access->view, &range))
      visit(checker, step, access, range);
  }
}

void comm_check(Checker *checker, const PtoStep *step) {
  settle_watch(checker);
  if (step->call->opcode == PTO_OP_TNOTIFY) check_notify(checker, step);
  else if (checker->comm.copy_count) visit_globals(checker, step, check_against_copies);
}

void comm_record(Checker *checker, const PtoStep *step) {
  if (step->call->opcode == PTO_OP_wait_copies) {
    Clock copied = pipes_signal(checker, PTO_PIPE_S);
    pipes_learn(checker, PTO_PIPE_S, &copied);
    finish_copies(checker);
  }
  if (pto_fabric.capacity || step->pipe == PTO_PIPE_S) visit_globals(checker, step, see_access);
}

// The device's TNOTIFY and TWAIT use pointers, as a C++ kernel may. They give an order like ours.
void comm_see_pointer(Checker *checker, const Stream *access) {
  Range range = access->range;
  size_t length = range.end - range.begin;
  if (!pto_fabric.capacity || length > LONGEST_SIGNAL || fabric_locate(range.begin).rank < 0)
    return;
  Deed deed = {access->name,
               {"", 0},
               .view = pto_view_strided(pointer_to(range.begin), PTO_U8, 1, (int64_t)length, 0, 1)};
  if (access->writes || checker->comm.watch.view.data != deed.view.data) settle_watch(checker);
  if (access->writes) note_deed(checker, ENTRY_SIGNAL, &deed);
  else checker->comm.watch = deed;
}

void comm_end(Checker *checker) {
  settle_watch(checker);
  const Deed *copy = checker->comm.copies;
  if (checker->comm.copy_count)
    report(checker, copy->name, copy->site, "the kernel ends without waiting for its event");
}

void comm_reset(Checker *checker) {
  checker->comm.copy_count = 0;
  checker->comm.watch.name = NULL;
  for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++) checker->comm.latest[pipe].tick = 0;
}
