// What orders the pipes of one core: flags, barriers and an a5's locks.
#include "check/checker.h"

const char *pipe_name(int pipe) {
  static const char *const names[] = {[PTO_PIPE_S] = "PIPE_S",       [PTO_PIPE_V] = "PIPE_V",
                                      [PTO_PIPE_M] = "PIPE_M",       [PTO_PIPE_MTE1] = "PIPE_MTE1",
                                      [PTO_PIPE_MTE2] = "PIPE_MTE2", [PTO_PIPE_MTE3] = "PIPE_MTE3",
                                      [PTO_PIPE_FIX] = "PIPE_FIX",   [PTO_PIPE_ALL] = "PIPE_ALL"};
  return names[pipe];
}

void pipes_reset(Checker *checker) {
  memset(checker->issued, 0, sizeof checker->issued);
  memset(checker->known, 0, sizeof checker->known);
  if (checker->flags_set) memset(checker->flags, 0, sizeof checker->flags);
  if (checker->uses_locks) memset(checker->locks, 0, sizeof checker->locks);
  checker->flags_set = 0;
  checker->pending[0] = checker->pending[1] = 0;
  checker->uses_locks = false;
}

static void join(const Checker *checker, Clock *clock, const Clock *other) {
  int first = checker->is_alone ? checker->number : 0,
      end = checker->is_alone ? first + 1 : PTO_CLUSTER_CORES;
  for (int core = first; core < end; core++)
    for (int pipe = 0; pipe < PTO_PIPE_COUNT; pipe++) {
      uint64_t a = clock->done[core][pipe], b = other->done[core][pipe];
      clock->done[core][pipe] = a > b ? a : b;
    }
  for (int kind = 0; kind < MEETINGS; kind++)
    if (other->meetings[kind] > clock->meetings[kind])
      clock->meetings[kind] = other->meetings[kind];
}

Clock pipes_signal(const Checker *checker, PtoPipe pipe) {
  Clock clock = checker->known[pipe];
  clock.done[checker->number][pipe] = checker->issued[pipe];
  if (pipe != PTO_PIPE_ALL && !checker->sequential) return clock;
  for (int other = 0; other < PTO_PIPE_COUNT; other++)
    join(checker, &clock, &checker->known[other]);
  memcpy(clock.done[checker->number], checker->issued, sizeof checker->issued);
  return clock;
}

// The scalar unit issues every instruction, so while it waits, all the pipes do.
void pipes_learn(Checker *checker, PtoPipe pipe, const Clock *clock) {
  if (pipe != PTO_PIPE_S && pipe != PTO_PIPE_ALL && !checker->sequential)
    join(checker, &checker->known[pipe], clock);
  else
    for (int each = 0; each < PTO_PIPE_COUNT; each++) join(checker, &checker->known[each], clock);
}

void pipes_barrier(Checker *checker, PtoPipe pipe) {
  checker->known[pipe].done[checker->number][pipe] = checker->issued[pipe];
  if (pipe != PTO_PIPE_ALL) return;
  Clock all = pipes_signal(checker, pipe);
  for (int each = 0; each < PTO_PIPE_COUNT; each++) checker->known[each] = all;
}

int pipes_free_event(const Checker *checker, PtoPipe from, PtoPipe to) {
  int event = 0;
  while (event < PTO_EVENT_IDS - 1 && checker->flags[from][to][event].is_set) event++;
  return event;
}

#define FLAG_FORMAT "(%s, %s, EVENT_ID%d)"
#define FLAG_VALUES(from, to, event) pipe_name(from), pipe_name(to), event

static void use_flag(Checker *checker, const PtoStep *step, bool sets) {
  const int64_t *options = step->call->options;
  PtoPipe from = (PtoPipe)options[0], to = (PtoPipe)options[1];
  int event = (int)options[2];
  Flag *flag = &checker->flags[from][to][event];
  if (sets && flag->is_set)
    REPORT(checker, step,
           FLAG_FORMAT " is set twice: no wait_flag has followed the set_flag at %s:%d",
           FLAG_VALUES(from, to, event), flag->site.file, flag->site.line);
  if (!sets && !flag->is_set)
    REPORT(checker, step, "waits for ever: nothing sets " FLAG_FORMAT " before it",
           FLAG_VALUES(from, to, event));
  // A missing set_flag is taken to be there, or all that it should order would be reported too.
  if (sets || !flag->is_set) flag->clock = pipes_signal(checker, from);
  if (!sets) pipes_learn(checker, to, &flag->clock);
  checker->flags_set += sets - flag->is_set;
  if (event < (int)COUNT_OF(checker->pending) && sets != flag->is_set)
    checker->pending[event] ^= PTO_EVENT(from, to);
  flag->is_set = sets;
  flag->site = step->call->site;
}

void pipes_check_events(const Checker *checker, const PtoStep *step) {
  PtoUsage use;
  if (checker->sequential || !step->operands[0] ||
      !pto_instruction(step->call->opcode)->rules[checker->chip - pto_chips].events)
    return;
  const PtoTileType *type = pto_step_use(step, &use);
  PtoEvents used = type && type->has_rules ? pto_use_events(&use) : 0;
  for (int event = 0; used && event <= !!(step->traits & PTO_TWO_EVENTS); event++) {
    if (!(used & checker->pending[event])) continue;
    int pair = __builtin_ctzll(used & checker->pending[event]);
    int from = pair / PTO_PIPE_COUNT, to = pair % PTO_PIPE_COUNT;
    PtoSite site = checker->flags[from][to][event].site;
    REPORT(checker, step,
           "uses " FLAG_FORMAT
           " itself, but the set_flag at %s:%d has set it. Give that flag another event",
           FLAG_VALUES(from, to, event), site.file, site.line);
  }
}

static void use_lock(Checker *checker, const PtoStep *step, bool takes) {
  int64_t id = step->call->options[1];
  if (id < 0 || id >= LOCKS)
    return REPORT(checker, step, "the id is %" PRId64 ", but must be 0 to %d", id, LOCKS - 1);
  Flag *lock = &checker->locks[id];
  if (takes && lock->is_set)
    REPORT(checker, step,
           "waits for ever: no rls_buf has followed the get_buf of id %" PRId64 " at %s:%d", id,
           lock->site.file, lock->site.line);
  if (!takes && !lock->is_set) REPORT(checker, step, "no get_buf has taken id %" PRId64, id);
  if (takes) pipes_learn(checker, step->pipe, &lock->clock);
  else lock->clock = pipes_signal(checker, step->pipe);
  lock->is_set = takes;
  lock->site = step->call->site;
  checker->uses_locks = true;
}

bool pipes_step(Checker *checker, const PtoStep *step) {
  PtoOpcode opcode = step->call->opcode;
  switch (opcode) {
  case PTO_OP_set_flag:
  case PTO_OP_wait_flag: use_flag(checker, step, opcode == PTO_OP_set_flag); return true;
  case PTO_OP_get_buf:
  case PTO_OP_rls_buf: use_lock(checker, step, opcode == PTO_OP_get_buf); return true;
  case PTO_OP_pipe_barrier:
  case PTO_OP_TSYNC: pipes_barrier(checker, step->pipe); return true;
  default: return false;
  }
}

// A flag outlives its kernel, and would let the core's next one run too early.
void pipes_end(Checker *checker) {
  for (int from = 0; checker->flags_set && from < PTO_PIPE_COUNT; from++)
    for (int to = 0; to < PTO_PIPE_COUNT; to++)
      for (int event = 0; event < PTO_EVENT_IDS; event++)
        if (checker->flags[from][to][event].is_set)
          report(checker, "set_flag", checker->flags[from][to][event].site,
                 FLAG_FORMAT " is left set: the kernel ends with no wait_flag for it",
                 FLAG_VALUES(from, to, event));
  for (int id = 0; checker->uses_locks && id < LOCKS; id++)
    if (checker->locks[id].is_set)
      report(checker, "get_buf", checker->locks[id].site,
             "the kernel ends with no rls_buf of id %d", id);
}
