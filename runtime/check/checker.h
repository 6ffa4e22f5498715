// What the files of the checker share. Instructions run one at a time, in program order; on a chip
// each pipe runs ahead by itself. So the checker keeps, for each pipe, a clock of all that is
// certain to be finished when its next instruction starts, and compares accesses by it.
#ifndef PTO_CHECK_CHECKER_H
#define PTO_CHECK_CHECKER_H

#include "check/findings.h"
#include "check/graph.h"
#include "check/shadow.h"
#include "task/scheduler.h"
#include "tile/step.h"
#include "vf/vf.h"

// Of a block's cores, 0 and 1 are its vector cores. The orchestration counts as one more, whose
// task is the next that it will submit.
enum { CUBE_CORE = 2, ORCHESTRATION };

typedef struct {
  uint64_t done[PTO_CLUSTER_CORES][PTO_PIPE_COUNT]; // instructions of this block
  uint32_t meetings[MEETINGS];
} Clock;

// A flag, or one of an a5's numbered locks.
typedef struct {
  bool is_set;
  PtoSite site;
  Clock clock;
} Flag;

enum { LOCKS = 32 };

// An access to global memory that the checker has to come back to.
typedef struct {
  const char *name;
  PtoSite site;
  uint64_t tick;
  int role;
  PtoView view;
} Deed;

enum { MAX_COPIES = 128 }; // ends of asynchronous copies; beyond them, earlier ones count as over

typedef struct {
  Deed latest[PTO_PIPE_COUNT]; // each pipe's last use of a window
  Deed watch;                  // a look at a signal; without a name once it is in the journal
  Deed copies[MAX_COPIES];
  int copy_count;
} CommChecker;

// A buffer of global memory that tasks may write.
typedef struct Area {
  Range range;
  struct PtoBuffer *buffer; // of a temporary, whose observation it is
  size_t place;             // among the unlisted areas, while it is one
  const char *name;         // of its parameter, or NULL
  PtoTaskId creator;        // of a temporary
  bool starts_undefined, is_result;
  Shadow bytes;
  Shadow lines; // which core has last written each cache line back
} Area;

// What all the tasks of a run share. Its lock is over everything but the findings.
typedef struct RunChecker {
  Observer observer;
  pthread_mutex_t lock;
  Scheduler *scheduler; // NULL for a thread of a host program, which is checked by itself
  Findings findings;
  Graph graph;
  VECTOR(struct Listing {
    uintptr_t end;
    Area *area;
  })
  areas; // in the order of their addresses
  Area elsewhere;
  // A task finds its temporaries through their buffers, so they are listed only once some search
  // has failed.
  VECTOR(Area *) unlisted;
  atomic_bool has_unlisted;
  Past past;               // of all of those
  bool has_undefined;      // some have been stored to a result
  bool poisons;            // new temporaries are filled with POISON, by which unseen writes show
  struct Checker *storing; // those with a store under way, the latest first
  struct Checker *orchestration;
  struct TaskChecker *tasks; // one for each slot of the scheduler's ring
  uintptr_t stack_top;       // of the orchestration
} RunChecker;

enum { POISON = 0xff }; // NaN, or -1

// What all the blocks of a task share.
typedef struct TaskChecker {
  RunChecker *run;
  pthread_mutex_t lock;
  atomic_bool polls;   // its cores wait in memory, for each other or for another task
  atomic_uint touched; // a bit for each tensor in whose buffer an access has been seen
} TaskChecker;

// Bytes that a step reads, and that hold no value.
typedef struct {
  Patch patch;
  uint8_t bits;
  int access;
  const Finding *origin;
} Stain;

// Bytes that a step stores to, as another core has done, with no order between the two.
typedef struct {
  Patch patch;
  Event event;
  const PtoTile *tile; // with the next, NULL for global memory
  struct Checker *receiver;
} Contest;

// Scalar accesses of one line of code to adjacent bytes, which are checked together.
typedef struct {
  const char *name;
  PtoSite site;
  bool writes, is_cached;
  bool is_copy; // what it reads is no value yet
  bool changes; // a store has changed the bytes
  int space;    // or GLOBAL
  Range range, limits;
  uint64_t digest;
} Stream;

enum { MAX_STREAMS = 8, GLOBAL = -1 };

typedef struct {
  Stream streams[MAX_STREAMS];
  int stream_count;
  Stream *storing; // has been told of the store to `target`, which held `before`
  Range target;
  uint64_t before;
  Range announced; // by load_scalar or store_scalar, and about to be reached through a pointer
  VECTOR(struct DirtyLine {
    Area *area;
    uintptr_t begin;
    Event event; // its digest has a bit for each byte that the core has written
  })
  dirty;
} ScalarChecker;

typedef struct {
  bool is_inside;                       // a vector function
  uint64_t before_loads, before_stores; // the last of the vector pipe's accesses that these follow
  struct LaneStain *stains[64];         // by their hash
  bool is_used;
  VfNotes registers; // the stain of each
} LaneChecker;

// One for each core, kept from block to block.
typedef struct Checker {
  PtoCore *tile_core; // NULL for the orchestration
  Core *core;         // NULL for that too, and in a host program
  RunChecker *run;
  TaskChecker *task;
  const PtoChipTraits *chip;
  Place place;
  int number;      // in its block
  bool sequential; // there are no pipes to order: the cpu target, or auto mode
  bool is_alone;   // in its block
  bool is_joined;  // other cores use `tiles` too, so it is under the task's lock
  bool is_unasked; // a host program is being checked by default, for as long as it is for a chip
  bool uses_fifos, uses_locks;
  bool has_flushed;     // its cache, as a kernel does before it looks for a signal in memory
  uint64_t heard_after; // one more than a cube's instructions when its vector cores last signalled
  uintptr_t stack_top;
  int flags_set;
  PtoEvents pending[2]; // which of the first events are set
  uint64_t issued[PTO_PIPE_COUNT];
  Clock known[PTO_PIPE_COUNT];
  Shadow tiles;
  Past past; // of those
  VECTOR(Stain) stains;
  const Finding *held; // the origin of an undefined value that GetValue has just taken,
  Event holder;        // and that access
  VECTOR(Contest) contests;
  char *contested_bytes; // what the contests' bytes held before the step
  bool is_storing;
  struct Checker *next_storing;
  ScalarChecker scalars;
  LaneChecker lanes;
  Flag locks[LOCKS], flags[PTO_PIPE_COUNT][PTO_PIPE_COUNT][PTO_EVENT_IDS];
  CommChecker comm;
} Checker;

typedef enum {
  UNORDERED,
  SHARES_LINE,
  FREED,
  ON_SCRATCH, // of the same instruction
  NO_BARRIER, // between two accesses of a vector function
  UNDEFINED,
  INVALID, // outside a tile's valid region
} Problem;

// A problem, the earlier access that has a part in it, and the span of the bytes that have it.
typedef struct {
  Problem problem;
  Event other;
  Range bytes;
} Trouble;

// What a store does to the bytes that another core has stored to.
typedef enum { CHANGES, KEEPS, NOT_YET_KNOWN } Outcome;

enum { MAX_TROUBLES = 4 };

// One access on its way through a shadow.
typedef struct {
  RunChecker *run;
  Checker *checker; // NULL for an access that a task has only declared
  Shadow *shadow;
  Event event;
  Area *area;          // or else
  const PtoTile *tile; // which is NULL too for a core's own workspace
  Checker *receiver;   // whose memory the tile is in, if not this core's
  int access;          // of its step
  bool in_own_order;   // it follows all earlier work of its own pipe
  bool in_any_order;   // what orders it lies with another core
  bool in_one_task;    // what orders tasks here lies with another rank
  bool needs_value;    // undefined bytes are a fault at once
  bool is_copy;        // they are nothing to note
  bool needs_barrier;  // after any store of its pipe that is later than `barrier`
  uint64_t barrier;
  Outcome outcome;

  History *written; // the history of all that it overwrites
  int trouble_count;
  Trouble troubles[MAX_TROUBLES];
  Trouble undefined; // with no bytes if it reads none for the first time
} Visit;

// visit.c: compares an access with what has happened to its bytes before, and records it.

void visit_init(Visit *visit, Checker *checker, const char *name, PtoSite site, PtoPipe pipe,
                Effect effect);
bool visit_follows(const Visit *visit, const Event *earlier);
bool visit_is_foreign(const Visit *visit, const Event *other); // of another core
void visit_padding(Visit *visit, const PtoView *view); // outside a valid region; before the next
void visit_view(Visit *visit, const PtoView *view);
void visit_patch(Visit *visit, Patch patch);

// report.c

// A fault after which the run can go on. It begins with the instruction and its line.
__attribute__((format(printf, 4, 5))) void report(const Checker *checker, const char *name,
                                                  PtoSite site, const char *format, ...);
#define REPORT(checker, step, ...) report(checker, (step)->name, (step)->call->site, __VA_ARGS__)
void report_trouble(const Visit *visit, const Trouble *given);
const Finding *report_origin(const Visit *visit); // of its undefined bytes; may be NULL
const Finding *report_register(Checker *checker, const char *name, PtoSite site); // unwritten
// An undefined value matters: it reaches `what`, by the event's instruction.
void report_undefined(RunChecker *run, const Finding *origin, const char *what, const Event *event);

// bounds.c

// Stops the block unless a global access lies in a buffer of the task's.
void bounds_keep(Core *core, PtoStep *step, const PtoAccess *access);

typedef enum {
  NOWHERE,
  CONSTANT, // no task may write it
  PRIVATE,  // in the core's own workspace
  SHARED,
} Reach;

// Where the bytes are, if the task may use them in this way, and how far it may go on from them.
Reach bounds_find(const Core *core, Range range, bool writes, Range *out_limits);
// The same, but stops the block if it may not.
Reach bounds_check(Core *core, PtoStep *step, const PtoAccess *access, Range *out_limits);
bool bounds_is_private(const PtoCore *core, Range range);
// Appends "bytes 0 to 64 of 'x'". `core` may be NULL.
void bounds_describe(const Core *core, Range range, PtoError *text);

// global.c. Areas need the run's lock, but the orchestration, which alone adds and removes them,
// may look one up without it while none is unlisted.

Area *global_area(RunChecker *run, uintptr_t address);
// For a tensor's whole buffer. `name` is a parameter's, or NULL. NULL if memory has run out.
Area *global_add_area(RunChecker *run, const PtoTensor *tensor, const char *name);
void global_remove_area(RunChecker *run, Area *area);
void global_destroy_areas(RunChecker *run);
void global_aim(Visit *visit, uintptr_t address); // at the area there
void global_describe(const Area *area, Range range, PtoError *text);
// Around the stores of one step, the first under the lock that has recorded them.
void global_begin_stores(Checker *checker);
void global_await_rivals(Checker *checker);
void global_end_stores(void *context); // the checker
void global_check_results(RunChecker *run);

// values.c: follows undefined values from the stains of a step to what it writes.

void values_follow(Checker *checker, const PtoStep *step);
// What a rehearsal puts in place of undefined bytes. It takes so many trials to use each kind.
enum { VALUES_TRIALS = 3 };
uint8_t values_junk(size_t trial);
// The kernel goes on to other work than a SetValue, so a scalar that it holds may have steered it.
void values_drop_scalar(Checker *checker);
// A byte for each element of a view that the step reads, with its undefined bits. Gives one of
// their origins, or NULL if there are none.
const Finding *values_of(Checker *checker, const PtoView *view, uint8_t *out_bits);
// Makes elements of a view that the step writes undefined. `bits` has rows of `stride` bytes.
void values_stain(Checker *checker, const PtoAccess *access, const PtoView *view,
                  const uint8_t *bits, int64_t stride, const Finding *origin);

// lanes.c: vector functions.

void lanes_reset(Checker *checker);
void lanes_step(Checker *checker, const VfStep *step);

// scalars.c: loads and stores by the scalar unit or the orchestration.

void scalars_reset(Checker *checker);
bool scalars_step(Checker *checker, PtoStep *step); // false unless it is one
void scalars_add(Checker *checker, const Stream *access);
Stream scalars_of_pointer(Range range, int how, const void *code);
void scalars_see(Checker *checker, Range range, int how, const void *code);
void scalars_settle(Checker *checker);     // before any other step
void scalars_write_back(Checker *checker); // before any that concerns other cores

// run.c

void run_init(RunChecker *run);                                        // which is zeroed
void run_see(RunChecker *run, Range range, int how, const void *code); // by the orchestration

// pipes.c

const char *pipe_name(int pipe); // "PIPE_V"
void pipes_reset(Checker *checker);
// What is finished once a pipe has run all that it has been given.
Clock pipes_signal(const Checker *checker, PtoPipe pipe);
void pipes_learn(Checker *checker, PtoPipe pipe, const Clock *clock);
void pipes_barrier(Checker *checker, PtoPipe pipe);
bool pipes_step(Checker *checker,
                const PtoStep *step); // false unless it is a flag, lock or barrier
void pipes_check_events(const Checker *checker, const PtoStep *step); // that it uses inside
void pipes_end(Checker *checker);
int pipes_free_event(const Checker *checker, PtoPipe from, PtoPipe to);

// access.c

void access_step(Checker *checker, PtoStep *step);
// The shadow of an access's bytes, which is locked until the second is called.
Shadow *access_lock(Checker *checker, const PtoAccess *access, Area **out_area);
void access_unlock(Checker *checker, const Area *area);
// A FIFO's slot in this core's memory is filled by another core, or given back to it.
void access_receive(Checker *checker, const PtoStep *step, const PtoTile *slot);
void access_give_back(Checker *checker, const PtoStep *step, PtoPipe pipe, const PtoTile *slot);

// comm.c

void comm_reset(Checker *checker);
void comm_check(Checker *checker, const PtoStep *step);  // before access_step
void comm_record(Checker *checker, const PtoStep *step); // after it
void comm_see_pointer(Checker *checker, const Stream *access);
void comm_end(Checker *checker);

// cores.c

bool cores_step(Checker *checker, PtoStep *step); // false unless it concerns other cores
void cores_end(Checker *checker);

#endif
