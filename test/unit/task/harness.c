#include "harness.h"
#include "ptoc/profile.h"

#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

Grid grid;
PtoError failure;

static char directory[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_directory(void) { nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *scratch_path(const char *name) {
  static char path[2 * PATH_MAX];
  if (!directory[0]) {
    const char *parent = getenv("TMPDIR");
    (void)snprintf(directory, sizeof directory, "%s/pto-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(directory));
    assert_int_equal(atexit(remove_directory), 0);
  }
  (void)snprintf(path, sizeof path, "%s/%s", directory, name);
  return path;
}

void write_file(const char *path, const void *data, size_t size) {
  unlink(path);
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(data, 1, size, file), size);
  assert_int_equal(fclose(file), 0);
}

char *read_file(const char *path, size_t *out_size) {
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  *out_size = (size_t)status.st_size;
  char *data = calloc(*out_size + 1, 1);
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  assert_int_equal(fread(data, 1, *out_size, file), *out_size);
  assert_int_equal(fclose(file), 0);
  return data;
}

PtoProgram *open_manifest(const char *library, const char *manifest, PtoError *error) {
  char *json = strdup(manifest);
  for (char *quote = json; (quote = strchr(quote, '\''));) *quote = '"';
  write_file(scratch_path("manifest.json"), json, strlen(json));
  free(json);
  if (library) {
    unlink(scratch_path("program.so"));
    assert_int_equal(symlink(library, scratch_path("program.so")), 0);
  }
  return pto_program_open(scratch_path(""), error);
}

static PtoProgram *open_relay_for(const char *target, const char *parameters) {
  char manifest[2048];
  (void)snprintf(
      manifest, sizeof manifest,
      "{'format':1,'name':'relay','target':'%s','library':'program.so',"
      "'memory':{'vec':4096,'mat':4096,'acc':4096,'scaling':4096},'parameters':[%s],'kernels':["
      "{'name':'first','core':'vector','symbol':'kernel_0'},"
      "{'name':'second','core':'vector','symbol':'kernel_1'},"
      "{'name':'th\\'ird','core':'vector','symbol':'kernel_2','location':'model.py:7'},"
      "{'name':'cube','core':'cube','symbol':'kernel_3'}]}",
      target, parameters);
  PtoProgram *program = open_manifest(RELAY, manifest, &failure);
  if (!program) fail_msg("%s", failure.message);
  return program;
}

PtoProgram *open_relay(const char *parameters) { return open_relay_for("a2a3", parameters); }

static PtoProgram *chip_relay, *host_relay;

static void open_usual_relay(void) {
  const char *parameters = "{'name':'grid','dtype':'i32','shape':[-1,-1],'written':true},"
                           "{'name':'table','dtype':'i32','shape':[4]}";
  chip_relay = open_relay(parameters);
  host_relay = open_relay_for("cpu", parameters);
}

// With `out_profile`, it only models.
static bool call(Grid *cells, PtoRunOptions options, PtoProfile *out_profile, PtoError *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static const int32_t table[TABLE] = {-2, 0, 3, 7};
  pthread_once(&once, open_usual_relay);
  // A chip's checked run always has simpler's order, so the fuller one is checked on the host.
  PtoProgram *relay = options.check && !options.strict ? host_relay : chip_relay;
  options.no_check = !options.check;
  PtoArgument arguments[] = {{PTO_I32, 2, {ROWS, COLUMNS}, {cells}},
                             {PTO_I32, 1, {TABLE}, {(void *)table}}};
  return out_profile ? pto_program_profile(relay, arguments, COUNT_OF(arguments), options,
                                           (PtoProfileOptions){.model = true}, out_profile, error)
                     : pto_program_run(relay, arguments, COUNT_OF(arguments), options, error);
}

bool run_on(Grid *cells, PtoRunOptions options, PtoError *error) {
  return call(cells, options, NULL, error);
}

double modelled_us(Entry *entry) {
  PtoProfile profile;
  relay_entry = entry;
  if (!call(&grid, THREADS(2), &profile, &failure)) fail_msg("%s", failure.message);
  return profile.modelled.kernel_us;
}

static bool run_afresh(Entry *entry, PtoRunOptions options) {
  relay_entry = entry;
  memset(&grid, 0, sizeof grid);
  return run_on(&grid, options, &failure);
}

void expect_success(Entry *entry, PtoRunOptions options) {
  if (!run_afresh(entry, options)) fail_msg("%s", failure.message);
}

void expect_failure(Entry *entry, PtoRunOptions options, const char *message_part) {
  if (run_afresh(entry, options)) fail_msg("the run did not fail with \"%s\"", message_part);
  assert_contains(failure.message, message_part);
}

PtoTaskId submit(const Submission *submission, PtoTaskSite site) {
  PtoLaunch launch = {{submission->cube - 1, submission->vector - 1, submission->second_vector - 1},
                      submission->blocks ? submission->blocks : 1,
                      submission->sync_start,
                      site};
  PtoTaskArguments arguments = {.scalar_count = COUNT_OF(submission->scalars),
                                .dependencies = submission->after,
                                .dependency_count = submission->after_count,
                                .predicate = submission->predicate};
  for (size_t i = 0; i < COUNT_OF(submission->uses) && submission->uses[i].tensor; i++) {
    arguments.uses[i] = (uint8_t)submission->uses[i].use;
    arguments.tensors[arguments.tensor_count++] = submission->uses[i].tensor;
  }
  memcpy(arguments.scalars, submission->scalars, sizeof submission->scalars);
  const PtoTensor *unused[PTO_MAX_TASK_TENSORS];
  uint32_t count;
  return pto_task_submit(&launch, &arguments, submission->created ? submission->created : unused,
                         &count);
}

PtoTensor window(const PtoTensor *tensor, uint32_t row, uint32_t column, uint32_t rows,
                 uint32_t columns) {
  PtoTensor view = *tensor;
  pto_tensor_view(&view, (uint32_t[]){rows, columns}, (uint32_t[]){row, column});
  return view;
}

const PtoTensor *allocate(uint32_t rows, uint32_t columns) {
  const PtoTensor *created = NULL;
  PtoNewTensor request = {.rank = 2, .shape = {rows, columns}, .dtype = PTO_I32};
  SUBMIT(.uses = {{PTO_USE_CREATE, &request}}, .created = &created);
  return created;
}

uint32_t *first_element(const int64_t *args, int slot) {
  const PtoTensor *tensor = (const PtoTensor *)args[slot];
  return (uint32_t *)tensor->address + tensor->offset;
}

bool meet(atomic_int *arrived, int count) {
  ++*arrived;
  for (time_t end = time(NULL) + 20; *arrived < count; sched_yield()) {
    if (time(NULL) > end) return false;
    pto_block_poll(); // or the runtime would take this for a stall, and add threads
  }
  return true;
}
