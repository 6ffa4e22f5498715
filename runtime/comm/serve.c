// A rank's side of the link: it keeps memory and programs, and runs what the host asks for.
#include "check/journal.h"
#include "comm/link.h"
#include "task/pool.h"
#include "task/scheduler.h"
#include "tile/fabric.h"
#include "tile/handlers.h"

#include <sched.h>
#include <sys/mman.h>

typedef struct {
  PtoProgram *program;
  PtoArgument *arguments;
  size_t count;
  ProfileOrder *profile; // may be NULL
} Launch;

typedef struct {
  const Link *host;
  VECTOR(PtoProgram *) programs;
  VECTOR(Range) allocations;
  VECTOR(Launch) launches; // of the next run

  // The request in hand, and its answer.
  Message request, answer;
  void *payload;
  const void *answer_payload;
  PtoError error;
  bool cancelled;
} Server;

// Memory

static bool owns(const Server *s, uint64_t address, uint64_t size) {
  const PtoCommContext *context = &pto_fabric.context;
  Range range = {address, address + size};
  uintptr_t window = context->windowsIn[context->rankId];
  bool found = range_holds((Range){window, window + context->winSize}, range) ||
               range_holds((Range){(uintptr_t)context, (uintptr_t)(context + 1)}, range);
  for (size_t i = 0; !found && i < s->allocations.count; i++)
    found = range_holds(s->allocations.items[i], range);
  return size == 0 || (found && range.begin < range.end);
}

static bool check_owned(Server *s, uint64_t address, uint64_t size) {
  return owns(s, address, size) ||
         pto_fail(&s->error, "%" PRIu64 " bytes at %#" PRIx64 " are not in memory that it has",
                  size, address);
}

static bool allocate(Server *s) {
  size_t size = s->request.words[0] ? s->request.words[0] : 1;
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uintptr_t address = s->answer.words[0] = (uintptr_t)data;
  if (data != MAP_FAILED && VECTOR_PUSH(&s->allocations, (Range){address, address + size}))
    return true;
  if (data != MAP_FAILED) munmap(data, size);
  return pto_fail(&s->error, "no memory for %zu bytes", size);
}

static bool release(Server *s) {
  for (Range *at = s->allocations.items; at < s->allocations.items + s->allocations.count; at++) {
    if (at->begin != s->request.words[0]) continue;
    munmap((void *)at->begin, at->end - at->begin);
    *at = s->allocations.items[--s->allocations.count];
    return true;
  }
  return pto_fail(&s->error, "nothing is allocated at %#" PRIx64, s->request.words[0]);
}

static bool write_memory(Server *s) { return check_owned(s, s->request.words[0], s->request.size); }

static bool read_memory(Server *s) {
  s->answer_payload = (void *)s->request.words[0];
  s->answer.size = s->request.words[1];
  return check_owned(s, s->request.words[0], s->request.words[1]);
}

static bool open_window(Server *s) {
  if (!fabric_open(s->request.words[0]))
    return pto_fail(&s->error, "no room in shared memory for windows of %" PRIu64 " bytes",
                    s->request.words[0]);
  s->answer.words[0] = (uintptr_t)pto_fabric.windows[pto_fabric.self.rank];
  s->answer.words[1] = (uintptr_t)&pto_fabric.context;
  return true;
}

// The host wakes all ranks from one CPU, where they would then take turns. So each moves to a CPU
// of its own, though it remains free to leave it.
static void spread_out(void) {
  cpu_set_t allowed, own;
  Membership self = pto_fabric.self;
  if (self.on_machine < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  int cpus = CPU_COUNT(&allowed), cpu = 0;
  int skipped = self.rank % self.on_machine * cpus / self.on_machine;
  while (!CPU_ISSET(cpu, &allowed) || skipped-- > 0) cpu++;
  if (cpu == sched_getcpu()) return;
  CPU_ZERO(&own);
  CPU_SET(cpu, &own);
  if (sched_setaffinity(0, sizeof own, &own) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

// Collectives

static struct {
  PtoCore *core;
  PtoElement element;
  PtoFunction function;
} reduction;

static void combine(void *total, const void *more, size_t count) {
  enum { CACHED_ELEMENTS = 4096 };
  PtoView a = pto_view_strided(total, reduction.element, 1, 0, 0, 1), b = a;
  b.data = (char *)more;
  for (; a.start < (int64_t)count; a.start = b.start += a.cols) {
    a.cols = b.cols = pto_min(CACHED_ELEMENTS, (int64_t)count - a.start);
    pto_map(reduction.core, reduction.function, &a, &a, &b);
  }
}

static bool prepare_reduction(Server *s, const PtoCollective *c) {
  const char *name = pto_dtype_name(c->dtype);
  reduction.element = c->dtype;
  if (c->dtype == PTO_BOOL || c->dtype == PTO_F64 || pto_bits(c->dtype) < 8)
    return pto_fail(&s->error, "%s elements cannot be reduced", name);
  reduction.function = pto_reduction_function(c->reduction);
  if (!reduction.core) reduction.core = pto_core_create((size_t[PTO_SPACE_COUNT]){0});
  return (reduction.core && reduction.core->kernels) ||
         pto_fail(&s->error, "no memory for a reduction, or PTO_KERNELS names no kernels");
}

// Where every window is mapped, each rank reduces its share for all, with no copy in between.
static void all_reduce_in_place(const PtoCollective *c, size_t size) {
  enum { CACHED_BYTES = 16 << 10 };
  Membership self = pto_fabric.self;
  size_t share = c->count / (size_t)self.count + 1, first = share * (size_t)self.rank;
  size_t end = c->to + (first + share < c->count ? first + share : c->count) * size;
  for (size_t at = c->to + first * size; at < end; at += CACHED_BYTES) {
    size_t bytes = end - at < CACHED_BYTES ? end - at : CACHED_BYTES;
    char *total = pto_fabric.windows[0] + at;
    for (int r = 1; r < self.count; r++) combine(total, pto_fabric.windows[r] + at, bytes / size);
    for (int r = 1; r < self.count; r++) memcpy(pto_fabric.windows[r] + at, total, bytes);
  }
}

// The host has checked its ranges.
static bool collect(Server *s) {
  const PtoCollective *c = s->payload;
  char *window = pto_fabric.windows[pto_fabric.self.rank];
  size_t size = pto_dtype_size(c->dtype);
  bool reduces = c->kind == PTO_ALL_REDUCE || c->kind == PTO_REDUCE_SCATTER;
  if (reduces && !prepare_reduction(s, c)) return false;
  const Transport *transport = pto_fabric.transport;
  spread_out();
  if (transport) transport->gather(&(char){0}, (char[PTO_MAX_RANKS]){0}, 1); // to start together
  int64_t start = clock_now();
  if (c->kind == PTO_ALL_REDUCE && !pto_fabric.self.networked) all_reduce_in_place(c, size);
  else if (transport) transport->collect(c, window, size, combine);
  else if (c->kind == PTO_ALL_GATHER || c->kind == PTO_ALL_TO_ALL)
    memcpy(window + c->to, window + c->from, c->count * size);
  s->answer.words[0] = (uint64_t)(clock_now() - start);
  return true;
}

// Programs

static bool load(Server *s) {
  PtoProgram *program = pto_program_open(s->payload, &s->error);
  s->answer.words[0] = s->programs.count;
  // A failure takes a number too, so that the ranks go on agreeing.
  return (VECTOR_PUSH(&s->programs, program) || pto_fail(&s->error, "no memory")) && program;
}

static bool queue_launch(Server *s) {
  uint64_t number = s->request.words[0];
  Launch launch = {number < s->programs.count ? s->programs.items[number] : NULL, s->payload,
                   s->request.size / sizeof(PtoArgument), NULL};
  if (!VECTOR_PUSH(&s->launches, launch)) return false;
  s->payload = NULL;
  return true;
}

static bool order_profile(Server *s) {
  ProfileOrder *order = s->launches.items[s->launches.count - 1].profile = s->payload;
  order->options.folder = order->folder;
  order->options.rank = pto_fabric.self.rank;
  s->payload = NULL;
  return true;
}

// Runs as PtoRunOptions.interrupted.
static bool answer_host(void *server) {
  Server *s = server;
  for (Message message; !s->cancelled && link_has_mail(s->host);) {
    if (!link_receive(s->host, &message, sizeof message) || message.kind == TELL_CANCEL) {
      scheduler_describe(&s->error);
      s->cancelled = true;
      break;
    }
    unsigned beats;
    bool stalled = scheduler_is_stalled(&beats);
    bool has_worked = atomic_exchange(&pto_fabric.has_worked, false);
    link_send(s->host, (Message){SAY_STATUS, {s->answer.words[0], stalled, beats, has_worked}, 0},
              NULL);
  }
  return s->cancelled;
}

static bool run_launch(Server *s, const Launch *launch, PtoRunOptions options) {
  if (!launch->program) return pto_fail(&s->error, "no program has that number");
  for (const PtoArgument *a = launch->arguments; a < launch->arguments + launch->count; a++) {
    size_t size;
    if (a->rank >= 1 && a->rank <= PTO_MAX_RANK &&
        shape_bytes(a->shape, a->rank, pto_dtype_size(a->dtype), &size) &&
        !check_owned(s, (uintptr_t)a->data, size))
      return false;
  }
  PtoError error;
  pto_fabric.has_worked = true;
  PtoProfile profile;
  bool ok =
      launch->profile
          ? pto_program_profile(launch->program, launch->arguments, launch->count, options,
                                launch->profile->options, &profile, &error)
          : pto_program_run(launch->program, launch->arguments, launch->count, options, &error);
  return ok || (!s->cancelled && pto_fail(&s->error, "%s", error.message));
}

static int default_threads(void) {
  const char *setting = getenv("PTO_NUM_THREADS");
  if (setting && *setting) return 0;
  return (int)pto_max(pool_cpu_count() / pto_fabric.self.on_machine, 1);
}

static bool run(Server *s) {
  PtoRunOptions options = *(PtoRunOptions *)s->payload;
  options.interrupted = answer_host;
  options.context = s;
  if (!options.threads) options.threads = default_threads();
  journal_clear();
  spread_out();
  int64_t start = clock_now();
  bool ok = true;
  for (size_t i = 0; i < s->launches.count; i++) {
    if (ok) s->answer.words[0] = i;
    ok = ok && run_launch(s, &s->launches.items[i], options);
    free(s->launches.items[i].arguments);
    free(s->launches.items[i].profile);
  }
  s->launches.count = 0;
  fabric_flush();
  if (!ok) return false;
  s->answer.words[0] = (uint64_t)(clock_now() - start);
  s->answer_payload = journal_contents(&s->answer.size);
  return true;
}

// The loop

static bool receive_request(Server *s) {
  if (!link_receive(s->host, &s->request, sizeof s->request)) return false;
  uint64_t address = s->request.words[0], size = s->request.size;
  if (s->request.kind == ASK_WRITE && owns(s, address, size))
    return link_receive(s->host, (void *)address, size);
  s->payload = calloc(size + 1, 1);
  return s->payload && link_receive(s->host, s->payload, size);
}

static bool answer_request(Server *s) {
  static bool (*const handlers[])(Server *s) = {
      [ASK_LOAD] = load,        [ASK_ALLOCATE] = allocate,
      [ASK_FREE] = release,     [ASK_WRITE] = write_memory,
      [ASK_READ] = read_memory, [ASK_WINDOW] = open_window,
      [ASK_COLLECT] = collect,  [ASK_RUN] = run};
  if (s->request.kind == TELL_LAUNCH) return queue_launch(s);
  if (s->request.kind == TELL_PROFILE) return order_profile(s);
  if (s->request.kind >= COUNT_OF(handlers)) return true; // meant for a run that has ended
  s->answer = (Message){.kind = SAY_DONE};
  s->error.message[0] = '\0';
  s->cancelled = false;
  if (handlers[s->request.kind](s)) return link_send(s->host, s->answer, s->answer_payload);
  Message failure = {SAY_FAILED, {s->answer.words[0], s->cancelled}, strlen(s->error.message)};
  return link_send(s->host, failure, s->error.message);
}

bool serve(const Link *host) {
  static Server server; // a process is one rank, for as long as it lives
  server.host = host;
  for (bool ok = true; ok;) {
    ok = receive_request(&server) && answer_request(&server);
    free(server.payload);
    server.payload = NULL;
    if (ok && server.request.kind == TELL_QUIT) {
      fabric_close();
      return true;
    }
  }
  return false;
}
