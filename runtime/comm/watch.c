// The host waits for its ranks, and decides when waiting is of no more use.
#include "comm/host.h"
#include "tile/nap.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

// Time is counted in ticks that the host has seen, so a job that is suspended does not expire.
enum { TICK_MS = 100, TICKS_A_SECOND = 1000 / TICK_MS, TICKS_TO_CANCEL = 2 * TICKS_A_SECOND };

typedef struct {
  PtoRanks *ranks;
  Errand errand;
  PtoError verdict; // why the run ends; empty while all is well
  bool lists_waits; // the verdict goes on with what each rank was waiting for
  bool has_lost;    // a rank is gone, or deaf
  int idle_ticks, ticks_since_cancel;
} Watch;

void ranks_ask(PtoRanks *ranks, int rank, Message request, const void *payload) {
  Peer *peer = &ranks->peers[rank];
  if (ranks->broken) return;
  // Whatever went wrong, the wait for the answer then finds the link closed.
  if (!link_send(&peer->link, request, payload)) shutdown(peer->link.peer, SHUT_RD);
  peer->busy |= request.kind <= ASK_RUN;
  if (request.kind <= ASK_RUN) peer->status = peer->earlier = (Status){0};
  peer->asked = request.kind == TELL_REPORT;
}

// Appends "rank 1 (model.py:12)".
static void append_rank(const Watch *w, int rank, PtoError *text) {
  const Peer *peer = &w->ranks->peers[rank];
  error_append(text, "rank %d", rank);
  uint64_t skipped = 0;
  for (size_t i = 0; i < w->errand.launch_count; i++) {
    const PtoRankLaunch *launch = &w->errand.launches[i];
    if (launch->rank == rank && skipped++ == peer->status.launch && launch->site)
      error_append(text, " (%s)", launch->site);
  }
}

static void cancel(Watch *w) {
  for (int r = 0; r < w->ranks->count; r++)
    if (w->ranks->peers[r].busy) ranks_ask(w->ranks, r, (Message){.kind = TELL_CANCEL}, NULL);
}

static void lose(Watch *w, int rank, const char *how) {
  if (*w->verdict.message) error_append(&w->verdict, "\n");
  append_rank(w, rank, &w->verdict);
  error_append(&w->verdict, " %s", how);
  w->has_lost = true;
}

static void note_failure(Watch *w, int rank) {
  Peer *peer = &w->ranks->peers[rank];
  peer->status.launch = peer->answer.words[0];
  if (*w->verdict.message) return;
  append_rank(w, rank, &w->verdict);
  error_append(&w->verdict, ": %s", peer->payload);
  cancel(w);
}

static bool receive(Peer *peer, Message *message) {
  if (!link_receive(&peer->link, message, sizeof *message)) return false;
  if (message->kind == SAY_DONE && peer->sink)
    return link_receive(&peer->link, peer->sink, message->size);
  free(peer->payload);
  peer->payload = calloc(message->size + 1, 1);
  return peer->payload && link_receive(&peer->link, peer->payload, message->size);
}

// False if the rank will say nothing more.
static bool read_mail(Watch *w, int rank) {
  Peer *peer = &w->ranks->peers[rank];
  Message message;
  if (!receive(peer, &message)) return lose(w, rank, "was killed"), false;
  if (message.kind == SAY_DYING) {
    if (!message.words[0]) lose(w, rank, peer->payload);
    w->has_lost = true;
    return false;
  }
  peer->asked = false;
  if (message.kind == SAY_STATUS) {
    peer->status = (Status){message.words[0], message.words[2], message.words[1]};
    if (message.words[3]) w->idle_ticks = 0;
    return true;
  }
  peer->busy = false;
  peer->answer = message;
  w->idle_ticks = 0;
  for (int r = 0; r < w->ranks->count; r++) // their reports may be older than its last signal
    w->ranks->peers[r].earlier.stalled = false;
  if (message.kind == SAY_FAILED) note_failure(w, rank);
  return true;
}

// True if, in two whole rounds of reports, every rank that has not ended had only blocks that wait,
// and none ran in between. A signal is delivered before its sender can stall, so none is under way.
static bool is_deadlocked(PtoRanks *ranks) {
  bool still = true;
  for (Peer *peer = ranks->peers; peer < ranks->peers + ranks->count; peer++) {
    Status now = peer->status, then = peer->earlier;
    still &= !peer->busy ||
             (now.stalled && then.stalled && now.launch == then.launch && now.beats == then.beats);
    peer->earlier = now;
  }
  return still;
}

static void give_up(Watch *w) {
  for (int r = 0; r < w->ranks->count; r++)
    if (w->ranks->peers[r].busy) lose(w, r, "does not answer, and has been ended");
}

static void tick(Watch *w) {
  PtoRanks *ranks = w->ranks;
  const PtoRunOptions *options = &w->errand.options;
  if (*w->verdict.message) {
    if (++w->ticks_since_cancel == TICKS_TO_CANCEL) give_up(w);
    return;
  }
  bool all_reported = w->errand.launches;
  for (int r = 0; r < ranks->count; r++) all_reported &= !ranks->peers[r].asked;
  if (options->interrupted && options->interrupted(options->context)) {
    pto_fail(&w->verdict, "interrupted");
  } else if (all_reported && is_deadlocked(ranks)) {
    w->lists_waits = !pto_fail(&w->verdict, "deadlock: every rank waits or has ended");
  } else if (++w->idle_ticks > ranks->patience * TICKS_A_SECOND) {
    w->lists_waits = !pto_fail(&w->verdict, "no rank has done anything for %d s (PTO_WAIT_TIMEOUT)",
                               ranks->patience);
  }
  if (*w->verdict.message) return cancel(w);
  for (int r = 0; w->errand.launches && r < ranks->count; r++) {
    const Peer *peer = &ranks->peers[r];
    if (peer->busy && !peer->asked) ranks_ask(ranks, r, (Message){.kind = TELL_REPORT}, NULL);
  }
}

static void list_waits(Watch *w) {
  for (int r = 0; w->errand.launches && r < w->ranks->count; r++) {
    const Peer *peer = &w->ranks->peers[r];
    if (peer->busy) continue;
    if (peer->answer.kind == SAY_DONE) {
      error_append(&w->verdict, "\nrank %d has ended", r);
    } else {
      error_append(&w->verdict, "\n");
      append_rank(w, r, &w->verdict);
      error_append(&w->verdict, ":%s%s", peer->answer.words[1] ? "" : " ", peer->payload);
    }
  }
}

static void wait_for_mail(const PtoRanks *ranks, int *naps) {
  if (ranks->borrowed) return nap(naps);
  struct pollfd sockets[PTO_MAX_RANKS];
  for (int r = 0; r < ranks->count; r++)
    sockets[r] = (struct pollfd){ranks->peers[r].link.peer, POLLIN, 0};
  poll(sockets, (nfds_t)ranks->count, TICK_MS);
}

bool ranks_await(PtoRanks *ranks, Errand errand, PtoError *error) {
  if (ranks->broken) return pto_fail(error, "the ranks have been ended, after an earlier failure");
  Watch w = {ranks, errand, .verdict = {""}};
  int naps = 0;
  for (int64_t last_tick = clock_now();; wait_for_mail(ranks, &naps)) {
    bool busy = false;
    for (int r = 0; r < ranks->count; r++) {
      while (link_has_mail(&ranks->peers[r].link) && read_mail(&w, r)) continue;
      busy |= ranks->peers[r].busy;
    }
    if (busy && !w.has_lost && clock_now() - last_tick >= TICK_MS * INT64_C(1000000)) {
      last_tick = clock_now();
      tick(&w);
    }
    if (!busy || w.has_lost) break;
  }
  if (w.lists_waits) list_waits(&w);
  if (w.has_lost) ranks_break(ranks);
  if (w.has_lost && !*w.verdict.message) return pto_fail(error, "mpirun has ended the ranks");
  return !*w.verdict.message || pto_fail(error, "%s", w.verdict.message);
}
