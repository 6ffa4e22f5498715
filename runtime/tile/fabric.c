#include "tile/fabric.h"
#include "tile/nap.h"

#include <sys/mman.h>

// The page before each window.
typedef struct {
  int32_t lock; // held for an atomic update of many elements
  int32_t tickets;
} Header;

enum { HEADER_BYTES = 4096, ABSENT_SHIFT = 48 };
static const uintptr_t absent_windows = (uintptr_t)1 << 62; // no process has such addresses

Fabric pto_fabric;
bool pto_is_rank;

static Header *header_of(int rank) { return (Header *)(pto_fabric.windows[rank] - HEADER_BYTES); }

static char *map_private(size_t size, int flags) {
  void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return data == MAP_FAILED ? NULL : data;
}

static bool allocate(size_t capacity) {
  Fabric *f = &pto_fabric;
  char *starts[PTO_MAX_RANKS] = {NULL};
  size_t size = HEADER_BYTES + capacity;
  if (f->transport && !f->transport->open(size, starts)) return false;
  for (int r = 0; r < f->self.count; r++) {
    f->distant[r] = f->transport && !starts[r];
    if (!starts[r]) starts[r] = map_private(size, f->distant[r] ? MAP_NORESERVE : 0);
    if (!starts[r] && f->transport) f->transport->abort(); // the others have gone ahead
    if (!starts[r]) return false;
    f->windows[r] = starts[r] + HEADER_BYTES;
  }
  f->capacity = capacity;
  return true;
}

void fabric_close(void) {
  Fabric *f = &pto_fabric;
  if (!f->capacity) return;
  for (int r = 0; r < f->self.count; r++)
    if (f->distant[r] || !f->transport) munmap(header_of(r), HEADER_BYTES + f->capacity);
  if (f->transport) f->transport->close();
  f->capacity = 0;
  f->context = (PtoCommContext){0};
}

bool fabric_open(size_t size) {
  Fabric *f = &pto_fabric;
  if (size > (size_t)1 << (ABSENT_SHIFT - 2)) return false;
  if (size >= f->capacity) {
    fabric_close();
    if (!allocate((size_t)pto_round_up((int64_t)size + 1, HEADER_BYTES))) return false;
  }
  memset(header_of(f->self.rank), 0, HEADER_BYTES + size);
  f->context = (PtoCommContext){
      .rankId = (uint32_t)f->self.rank, .rankNum = (uint32_t)f->self.count, .winSize = size};
  for (int r = 0; r < PTO_MAX_RANKS; r++)
    f->context.windowsIn[r] = f->context.windowsOut[r] =
        r < f->self.count ? (uintptr_t)f->windows[r]
                          : absent_windows + ((uintptr_t)r << ABSENT_SHIFT);
  return true;
}

Spot fabric_locate(uintptr_t address) {
  const Fabric *f = &pto_fabric;
  for (int r = 0; f->capacity && r < f->self.count; r++)
    if (address - (uintptr_t)f->windows[r] < f->capacity)
      return (Spot){r, address - (uintptr_t)f->windows[r]};
  uintptr_t absent = (address - absent_windows) >> ABSENT_SHIFT;
  bool is_absent = f->capacity && absent >= (uintptr_t)f->self.count && absent < PTO_MAX_RANKS;
  return (Spot){is_absent ? (int)absent : -1, 0};
}

void fabric_flush(void) {
  if (pto_fabric.self.networked && pto_fabric.capacity) pto_fabric.transport->flush();
}

// MPI's updates are not atomic with the processor's, so a networked world uses only those.
static int32_t update_at(int rank, int32_t *word, PtoNotification how, int32_t value) {
  atomic_thread_fence(memory_order_seq_cst);
  if (rank >= 0 && pto_fabric.self.networked)
    return pto_fabric.transport->update(rank, (size_t)((char *)word - (char *)header_of(rank)), how,
                                        value);
  return how == PTO_NOTIFY_ADD ? __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST)
                               : __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);
}

int32_t fabric_update(int32_t *word, PtoNotification how, int32_t value) {
  fabric_flush();
  return update_at(fabric_locate((uintptr_t)word).rank, word, how, value);
}

int32_t fabric_tickets(int rank, int32_t more) {
  return update_at(rank, &header_of(rank)->tickets, PTO_NOTIFY_ADD, more);
}

// The gate

static bool set_lock(int rank, bool held) {
  return update_at(rank, &header_of(rank)->lock, PTO_NOTIFY_SET, held) != held;
}

static void fetch_run(void *unused, Range run) {
  (void)unused;
  Spot spot = fabric_locate(run.begin);
  pto_fabric.transport->get((void *)run.begin, spot.rank, HEADER_BYTES + spot.offset,
                            run.end - run.begin);
}

static void send_run(void *unused, Range run) {
  (void)unused;
  Spot spot = fabric_locate(run.begin);
  pto_fabric.transport->put((void *)run.begin, spot.rank, HEADER_BYTES + spot.offset,
                            run.end - run.begin);
}

void fabric_start_copy(void *to, const void *from, size_t size) {
  Spot dst = fabric_locate((uintptr_t)to), src = fabric_locate((uintptr_t)from);
  if (fabric_is_distant(dst))
    pto_fabric.transport->put(from, dst.rank, HEADER_BYTES + dst.offset, size);
  else pto_fabric.transport->get(to, src.rank, HEADER_BYTES + src.offset, size);
}

// Where an access lies. One that is partly in a window, or in no rank's, is a fault.
static Spot place_of(PtoStep *step, const PtoAccess *access) {
  const Spot nowhere = {-1, 0};
  Range range;
  if (access->tile || pto_view_empty(&access->view) || !view_range(&access->view, &range))
    return nowhere;
  Spot spot = fabric_locate(range.begin);
  if (spot.rank >= pto_fabric.self.count)
    pto_step_fault(step, "reaches for rank %d, but the ranks are 0 to %d", spot.rank,
                   pto_fabric.self.count - 1);
  else if (spot.rank >= 0 && spot.offset + (range.end - range.begin) > pto_fabric.context.winSize)
    pto_step_fault(step, "needs bytes %zu to %zu of rank %d's window, which has %zu", spot.offset,
                   spot.offset + (range.end - range.begin), spot.rank,
                   (size_t)pto_fabric.context.winSize);
  return pto_core_failed(step->core) ? nowhere : spot;
}

// A kernel may read single elements in a loop, to wait.
static bool may_be_waiting(const PtoStep *step) {
  PtoOpcode opcode = step->call->opcode;
  return opcode == PTO_OP_TTEST || opcode == PTO_OP_TWAIT || opcode == PTO_OP_load_scalar;
}

static void admit(PtoStep *step, const PtoAccess *access) {
  if (!access->tile && !pto_fabric.has_worked && !may_be_waiting(step))
    pto_fabric.has_worked = true;
  Spot spot = place_of(step, access);
  if (spot.rank < 0 || step->travels_itself) return;
  bool distant = fabric_is_distant(spot), writes = access->role & PTO_WRITE;
  if (distant && writes && (access->role & PTO_SOME || step->call->opcode == PTO_OP_store_scalar)) {
    pto_step_fault(step, "cannot write to rank %d, which shares no memory with this one; use TPUT",
                   spot.rank);
    return;
  }
  if (writes && access->role & PTO_READ && step->locked_rank < 0) {
    for (int naps = 0; !set_lock(spot.rank, true);) nap(&naps);
    step->locked_rank = spot.rank;
  }
  if (distant && access->role & PTO_READ) {
    view_runs(&access->view, fetch_run, NULL);
    fabric_flush();
  }
  if (distant && writes) step->to_send = access;
}

void pto_fabric_enter(PtoStep *step) {
  for (int i = 0; i < step->access_count && !step->is_part; i++) admit(step, &step->accesses[i]);
}

void pto_fabric_leave(PtoStep *step) {
  if (step->to_send && !pto_core_failed(step->core)) {
    view_runs(&step->to_send->view, send_run, NULL);
    fabric_flush();
  }
  if (step->locked_rank >= 0) set_lock(step->locked_rank, false);
  step->to_send = NULL;
  step->locked_rank = -1;
}
