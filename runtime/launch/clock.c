// The device's modelled time, and the profiles of launches.
#include "launch/launch.h"
#include "model/model.h"
#include "ptoc/profile.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A benchmark repeats a launch many times, and it is modelled once.
typedef struct {
  uint64_t digest;
  const PtoDeviceKernel *kernel;
  double time;
} Known;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int holders;
static _Atomic uintptr_t last_work; // the kernel that was launched last, or one of these
enum { OTHER_WORK, DRAINED };
static double now;
static VECTOR(Known) known;

void pto_clock_hold(void) {
  static atomic_flag has_said = ATOMIC_FLAG_INIT;
  const PtoSoc *part = pto_soc(PTO_CHIP_COUNT, NULL);
  holders++;
  if (part && !atomic_flag_test_and_set(&has_said))
    (void)fprintf(stderr,
                  "note: events give times modelled for an %s (PTO_PART), not measured. Work "
                  "other than PTO kernels counts only as the bytes that it moves\n",
                  part->name);
}

void pto_clock_release(void) { holders--; }

double pto_clock_read(void) {
  pthread_mutex_lock(&lock);
  double time = now;
  pthread_mutex_unlock(&lock);
  return time;
}

void pto_clock_drain(void) { last_work = DRAINED; }

void pto_clock_charge(size_t bytes) {
  last_work = OTHER_WORK;
  const PtoSoc *part = holders > 0 ? pto_soc(PTO_CHIP_COUNT, NULL) : NULL;
  PtoTiming timing;
  if (!part || !pto_timing_read(part->chip, &timing, NULL)) return;
  pthread_mutex_lock(&lock);
  now += timing.repeat_us + (double)bytes / (timing.hbm_rate * timing.clock_ghz * 1000);
  pthread_mutex_unlock(&lock);
}

// A tensor is in L2 if it fits there with all that has been used since. Gives a digest of all that
// decides the launch's time.
static uint64_t find_cached(Launch *launch, const PtoTiming *timing) {
  uint64_t words[sizeof *timing / sizeof(uint64_t)], digest = launch->digest;
  memcpy(words, timing, sizeof words);
  for (size_t i = 0; i < COUNT_OF(words); i++) digest = digest_add(digest, words[i]);
  for (size_t i = 0; i < launch->program.parameter_count; i++) {
    Placement *placement = &launch->placements[i];
    placement->is_cached = (double)launch->ages[i] <= timing->l2_mib * (1 << 20);
    placement->is_evicted = !placement->is_cached && launch->ages[i] != NEVER_USED;
    digest = digest_add(digest, placement->is_cached + 2 * placement->is_evicted);
  }
  return digest;
}

static bool profile(Launch *launch, const char *folder, double *out_time, PtoError *error) {
  PtoProfile result;
  bool succeeded = pto_program_profile(
      &launch->program, launch->arguments, launch->program.parameter_count, (PtoRunOptions){0},
      (PtoProfileOptions){.folder = folder, .model = true}, &result, error);
  *out_time = result.modelled.latency_us;
  return succeeded;
}

// The folder is also the program's directory, where the report looks for the kernel's source.
static bool save_profile(Launch *launch, const char *root, PtoError *error) {
  char folder[PATH_MAX], path[2 * PATH_MAX];
  const PtoDeviceKernel *kernel = launch->source;
  (void)snprintf(folder, sizeof folder, "%s/%s", root, kernel->name);
  mkdir(folder, 0777);
  (void)snprintf(path, sizeof path, "%s/kernels", folder);
  mkdir(path, 0777);
  (void)snprintf(path, sizeof path, "%s/kernels/%s.cpp", folder, kernel->name);
  if (access(kernel->file, R_OK) == 0) symlink(kernel->file, path);
  launch->program.directory = folder;
  bool succeeded = profile(launch, folder, &(double){0}, error);
  launch->program.directory = NULL;
  return succeeded;
}

// Needs the lock. Of each kernel, the profile of the longest launch is kept.
static bool find_time(Launch *launch, const PtoTiming *timing, const char *root, double *out_time,
                      PtoError *error) {
  Known added = {find_cached(launch, timing), launch->source, 0};
  double longest = 0;
  for (size_t i = 0; i < known.count; i++) {
    const Known *other = &known.items[i];
    if (other->digest == added.digest) return *out_time = other->time, true;
    if (other->kernel == added.kernel && other->time > longest) longest = other->time;
  }
  if (!profile(launch, NULL, &added.time, error)) return false;
  (void)VECTOR_PUSH(&known, added);
  *out_time = added.time;
  return !root || added.time <= longest || save_profile(launch, root, error);
}

bool clock_advance(Launch *launch, PtoError *error) {
  const char *root = getenv("PTO_LAUNCH_PROFILES");
  if (root && !*root) root = NULL;
  uintptr_t before = atomic_exchange(&last_work, (uintptr_t)launch->source);
  if (holders <= 0 && !root) return true;
  PtoTiming timing;
  if (!pto_timing_read(launch->program.chip, &timing, error)) return false;
  double time = 0;
  pthread_mutex_lock(&lock);
  bool succeeded = find_time(launch, &timing, root, &time, error);
  if (succeeded) now += time + (before == DRAINED ? timing.wake_us : 0);
  if (succeeded && before == (uintptr_t)launch->source) // queued behind itself, it starts sooner
    now -= fmax(timing.kernel_us + timing.block_start_us - timing.repeat_us, 0);
  pthread_mutex_unlock(&lock);
  return succeeded;
}
