// The transport, over MPI. One lock serialises all calls, which is as much as the one-sided
// operations of Open MPI 4 allow over TCP.
#include "tile/nap.h"
#include "tile/transport.h"

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/statvfs.h>

enum { PIECE = 1 << 30 }; // MPI counts in ints

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Membership self;
static MPI_Comm world, host; // `host` holds the ranks that share memory with this one
static MPI_Win shared, global;
static pthread_t helper;
static atomic_bool leaving;
static atomic_bool copying; // some copy has not been flushed
static Combiner *combiner;

#define LOCKED(...)                                                                                \
  do {                                                                                             \
    pthread_mutex_lock(&lock);                                                                     \
    __VA_ARGS__;                                                                                   \
    pthread_mutex_unlock(&lock);                                                                   \
  } while (0)

static int piece(size_t size, size_t done) {
  return size - done < PIECE ? (int)(size - done) : PIECE;
}

static bool has_mail(Way way, int rank) {
  int found = 0;
  if (pthread_mutex_trylock(&lock) != 0) return false;
  MPI_Iprobe(rank, way, world, &found, MPI_STATUS_IGNORE);
  pthread_mutex_unlock(&lock);
  return found;
}

// Over a network, a rank answers the others' copies only while it is inside MPI.
static void *make_progress(void *unused) {
  for (; !leaving; nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL)) has_mail(TO_RANK, 0);
  return unused;
}

static void start_helper(void) {
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  if (pthread_create(&helper, NULL, make_progress, NULL) != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static Membership join(int per_host) {
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", false);
  setenv("OMPI_MCA_osc", "^ucx", false); // Debian leaves out the one that works over TCP
  int level, place, sharers;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
  MPI_Comm_dup(MPI_COMM_WORLD, &world);
  MPI_Comm_rank(world, &self.rank);
  MPI_Comm_size(world, &self.count);

  MPI_Comm machine;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, self.rank, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &self.on_machine);
  MPI_Comm_rank(machine, &place);
  MPI_Comm_split(machine, place / per_host, place, &host);
  MPI_Comm_free(&machine);
  MPI_Comm_size(host, &sharers);
  self.networked = sharers < self.count;
  if (self.networked) start_helper();
  return self;
}

static void leave(void) {
  leaving = true;
  if (self.networked) pthread_join(helper, NULL);
  MPI_Finalize();
}

static void abort_all(void) { MPI_Abort(MPI_COMM_WORLD, 1); }

// Without the lock between its looks, for the sake of this process's other threads.
static void finish(MPI_Request *request) {
  for (int done, naps = 0;; nap(&naps)) {
    LOCKED(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    if (done) return;
  }
}

static void gather(const void *own, void *out_all, size_t size) {
  MPI_Request request;
  LOCKED(MPI_Iallgather(own, (int)size, MPI_BYTE, out_all, (int)size, MPI_BYTE, world, &request));
  finish(&request);
}

// Windows

static bool has_room(size_t size) {
  struct statvfs memory;
  return statvfs("/dev/shm", &memory) != 0 ||
         (double)size * self.on_machine < 0.95 * (double)memory.f_bavail * (double)memory.f_frsize;
}

static void map_sharers(size_t size, char *out_windows[]) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "alloc_shared_noncontig", "true"); // each starts a page
  MPI_Win_allocate_shared((MPI_Aint)size, 1, info, host, (void *)&out_windows[self.rank], &shared);
  MPI_Info_free(&info);
  int sharers, ranks[PTO_MAX_RANKS], unit;
  MPI_Comm_size(host, &sharers);
  MPI_Allgather(&self.rank, 1, MPI_INT, ranks, 1, MPI_INT, host);
  for (int i = 0; i < sharers; i++)
    MPI_Win_shared_query(shared, i, &(MPI_Aint){0}, &unit, (void *)&out_windows[ranks[i]]);
}

static bool open_windows(size_t size, char *out_windows[]) {
  int fits = has_room(size);
  pthread_mutex_lock(&lock);
  MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_LAND, world);
  if (fits) map_sharers(size, out_windows);
  if (fits && self.networked) {
    MPI_Win_create(out_windows[self.rank], (MPI_Aint)size, 1, MPI_INFO_NULL, world, &global);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, global);
  }
  pthread_mutex_unlock(&lock);
  return fits;
}

static void close_windows(void) {
  if (self.networked) LOCKED(MPI_Win_unlock_all(global), MPI_Win_free(&global));
  LOCKED(MPI_Win_free(&shared));
}

static void get(void *to, int rank, size_t offset, size_t size) {
  for (size_t done = 0; done < size; done += PIECE)
    LOCKED(MPI_Get((char *)to + done, piece(size, done), MPI_BYTE, rank, (MPI_Aint)(offset + done),
                   piece(size, done), MPI_BYTE, global),
           copying = true);
}

static void put(const void *from, int rank, size_t offset, size_t size) {
  for (size_t done = 0; done < size; done += PIECE)
    LOCKED(MPI_Put((const char *)from + done, piece(size, done), MPI_BYTE, rank,
                   (MPI_Aint)(offset + done), piece(size, done), MPI_BYTE, global),
           copying = true);
}

static void flush(void) {
  if (copying) LOCKED(MPI_Win_flush_all(global), copying = false);
}

static int32_t update(int rank, size_t offset, PtoNotification how, int32_t value) {
  int32_t old;
  LOCKED(MPI_Fetch_and_op(&value, &old, MPI_INT32_T, rank, (MPI_Aint)offset,
                          how == PTO_NOTIFY_ADD ? MPI_SUM : MPI_REPLACE, global),
         MPI_Win_flush(rank, global));
  return old;
}

// Collectives

// MPI has no 16-bit floats, and its maximum drops NaN.
static void combine_elements(void *more, void *total, int *count, MPI_Datatype *type) {
  (void)type;
  combiner(total, more, (size_t)*count);
}

static void run_collective(const PtoCollective *c, char *window, size_t element_size,
                           MPI_Datatype type, MPI_Op op) {
  char *from = window + c->from, *to = window + c->to;
  int count = (int)c->count;
  switch (c->kind) {
  case PTO_ALL_REDUCE: MPI_Allreduce(MPI_IN_PLACE, to, count, type, op, world); break;
  case PTO_BROADCAST: MPI_Bcast(to, count, type, c->root, world); break;
  case PTO_ALL_GATHER: MPI_Allgather(from, count, type, to, count, type, world); break;
  case PTO_ALL_TO_ALL: MPI_Alltoall(from, count, type, to, count, type, world); break;
  case PTO_REDUCE_SCATTER: // MPI's own would leave each result in the first part
    for (int r = 0; r < self.count; r++, to += c->count * element_size)
      MPI_Reduce(r == self.rank ? MPI_IN_PLACE : to, to, count, type, op, r, world);
  }
}

static void collect(const PtoCollective *c, char *window, size_t element_size, Combiner *combine) {
  MPI_Datatype type = element_size == 1   ? MPI_UINT8_T
                      : element_size == 2 ? MPI_UINT16_T
                      : element_size == 4 ? MPI_UINT32_T
                                          : MPI_UINT64_T;
  MPI_Op op;
  combiner = combine;
  LOCKED(MPI_Op_create(combine_elements, true, &op),
         run_collective(c, window, element_size, type, op), MPI_Op_free(&op));
}

// Messages

static void send_bytes(Way way, int rank, const void *data, size_t size) {
  for (size_t done = 0; done < size; done += PIECE) {
    MPI_Request request;
    LOCKED(MPI_Isend((const char *)data + done, piece(size, done), MPI_BYTE, rank, way, world,
                     &request));
    finish(&request);
  }
}

static void receive_bytes(Way way, int rank, void *data, size_t size) {
  for (size_t done = 0; done < size; done += PIECE) {
    MPI_Request request;
    LOCKED(MPI_Irecv((char *)data + done, piece(size, done), MPI_BYTE, rank, way, world, &request));
    finish(&request);
  }
}

PTO_API const Transport pto_transport = {
    .join = join,
    .leave = leave,
    .abort = abort_all,
    .gather = gather,
    .open = open_windows,
    .close = close_windows,
    .collect = collect,
    .get = get,
    .put = put,
    .flush = flush,
    .update = update,
    .send = send_bytes,
    .receive = receive_bytes,
    .has_mail = has_mail,
};
