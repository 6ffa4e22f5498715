// Models a program, runs it, and fills a folder with what was seen.
#include "check/watch.h"
#include "profile/files.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define MODEL_FOLDER "CostModelSimulationOutput"

// Also makes its parents. If one of those fails, so does the last.
static bool make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0777);
  }
  return mkdir(path, 0777) == 0;
}

bool pto_profile_new_folder(char *out_path, size_t size, PtoError *error) {
  const char *root = getenv("TILE_FWK_OUTPUT_DIR");
  if (!root || !*root) root = "output";
  struct utsname host = {0};
  uname(&host);
  do {
    struct timespec now;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(stamp, sizeof stamp, "%Y%m%d_%H%M%S", localtime_r(&now.tv_sec, &(struct tm){0}));
    errno = ENAMETOOLONG;
    if (snprintf(out_path, size, "%s/output_%s_%06ld_%d_%s", root, stamp, now.tv_nsec / 1000,
                 getpid(), host.nodename) < (int)size &&
        make_folders(out_path))
      return true;
  } while (errno == EEXIST); // another thread was as quick
  return pto_fail(error, "cannot write in %.1000s: %s; set TILE_FWK_OUTPUT_DIR", root,
                  strerror(errno));
}

bool pto_profile_read_environment(PtoProfileOptions *options, PtoError *error) {
  const char *lanes = getenv("DUMP_DEVICE_PERF"), *group = getenv("PYPTO_PROF_PMU_EVENT_TYPE");
  if (lanes && *lanes && strcasecmp(lanes, "true") != 0 && strcasecmp(lanes, "false") != 0)
    return pto_fail(error, "DUMP_DEVICE_PERF must be true or false, but is '%s'", lanes);
  if (group && *group && (group[1] || !strchr("1245678", *group)))
    return pto_fail(error, "PYPTO_PROF_PMU_EVENT_TYPE must be 1, 2 or 4 to 8, but is '%s'", group);
  options->scheduler_lanes |= lanes && strcasecmp(lanes, "true") == 0;
  options->counters |= group && *group;
  if (options->scheduler_lanes || options->counters) options->measure = options->model = true;
  return true;
}

bool pto_program_has_model(const PtoProgram *program) { return pto_timing(program->chip); }

static bool save(const char *folder, const char *name, FileWriter *write, const void *context,
                 PtoError *error) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
    return pto_fail(error, "%.200s: the path is too long", folder);
  if (write) return file_replace(path, write, context, error);
  return mkdir(path, 0777) == 0 || errno == EEXIST ||
         pto_fail(error, "cannot make %s: %s", path, strerror(errno));
}

static bool is_whole(const PtoProgram *program, const Trace *trace, PtoError *error) {
  return !trace->exhausted || pto_fail(error, "%s: no memory for the trace", program->name);
}

static bool trace_save(const Trace *trace, const PtoProgram *program, const char *path,
                       PtoError *error) {
  return is_whole(program, trace, error) &&
         file_replace(path, write_swimlane, &(Subject){.program = program, .trace = trace}, error);
}

// The program on as much of its chip as the options allow: itself, or a copy in `part` that owns
// nothing. A launch is more than its PtoProgram, and has its own count of clusters.
static PtoProgram *limited(PtoProgram *program, const PtoRunOptions *options, PtoProgram *part) {
  if (program->is_launch || options->clusters < 1 || options->clusters >= program->clusters)
    return program;
  *part = *program;
  part->clusters = options->clusters;
  return part;
}

bool pto_program_run(PtoProgram *program, const PtoArgument *arguments, size_t count,
                     PtoRunOptions options, PtoError *error) {
  PtoProgram part;
  program = limited(program, &options, &part);
  if (!options.trace) return run_watched(program, arguments, count, options, NULL, error);
  Trace trace = {0};
  bool succeeded = run_watched(program, arguments, count, options, &trace, error);
  if (trace.origin)
    succeeded &= trace_save(&trace, program, options.trace, succeeded ? error : NULL);
  trace_free(&trace);
  return succeeded;
}

static bool save_measured(const PtoProfileOptions *options, Subject subject, PtoError *error) {
  const char *folder = options->folder;
  if (!save(folder, "merged_swimlane.json", write_swimlane, &subject, error)) return false;
  subject.shows_lanes = true;
  return (!options->scheduler_lanes ||
          save(folder, "machine_trace_perf_data_0.json", write_swimlane, &subject, error)) &&
         (!options->counters ||
          save(folder, "tilefwk_prof_pmu.csv", write_counter_table, &subject, error));
}

static bool save_modelled(const char *folder, Subject subject, PtoError *error) {
  subject.trace = &subject.model->trace;
  subject.shows_lanes = true;
  return save(folder, MODEL_FOLDER, NULL, NULL, error) &&
         save(folder, MODEL_FOLDER "/merged_swimlane.json", write_swimlane, &subject, error) &&
         save(folder, MODEL_FOLDER "/pipe_trace.json", write_pipe_trace, &subject, error);
}

typedef struct {
  const Subject *subject;
  const PtoProfile *profile;
} Contents;

static bool write_index(FILE *file, const void *context) {
  const Contents *index = context;
  const PtoProgram *program = index->subject->program;
  const Model *model = index->subject->model;
  put(file, "{\"format\":%d,\"model_computed_values\":%s", PTO_PROFILE_FORMAT,
      model && model->recording.computes ? "true" : "false");
  put_string(file, ",\n\"name\":", program->name);
  put_string(file, ",\n\"target\":", program->target);
  put_string(file, ",\n\"program\":", program->directory);
  put_summary(file, ",\n\"measured\":", &index->profile->measured);
  put_summary(file, ",\n\"modelled\":", &index->profile->modelled);
  put(file, "}\n");
  return !ferror(file);
}

static bool save_all(const PtoProfileOptions *options, Subject subject, const PtoProfile *profile,
                     PtoError *error) {
  return (!subject.trace || save_measured(options, subject, error)) &&
         (!subject.model || save_modelled(options->folder, subject, error)) &&
         save(options->folder, "profile.json", write_index, &(Contents){&subject, profile}, error);
}

bool pto_program_profile(PtoProgram *program, const PtoArgument *arguments, size_t count,
                         PtoRunOptions run, PtoProfileOptions options, PtoProfile *out_profile,
                         PtoError *error) {
  PtoProgram part;
  program = limited(program, &run, &part);
  *out_profile = (PtoProfile){0};
  Model model = {.pipes.is_whole = options.whole_pipe_traces};
  Trace trace = {.has_lanes = options.scheduler_lanes, .has_counters = options.counters};
  Subject subject = {.program = program, .rank = options.rank};
  bool succeeded = true;

  // The model goes first, while the arguments are as they were given.
  if (options.model && pto_program_has_model(program)) {
    if (model_run(&model, program, arguments, count, run, &out_profile->unmodelled)) {
      subject.model = &model;
      out_profile->modelled = summarise(program, &model.trace);
      out_profile->unmodelled.message[0] = '\0';
    } else if (!options.measure) {
      succeeded = pto_fail(error, "%s", out_profile->unmodelled.message);
    }
  }
  if (options.measure) {
    succeeded = run_watched(program, arguments, count, run, &trace, error) &&
                is_whole(program, &trace, error);
    if (trace.origin && !trace.exhausted) {
      subject.trace = &trace;
      out_profile->measured = summarise(program, &trace);
    }
  }
  if (options.folder && (subject.trace || subject.model))
    succeeded &= save_all(&options, subject, out_profile, succeeded ? error : NULL);
  model_free(&model);
  trace_free(&trace);
  return succeeded;
}

static void describe(const char *title, const PtoSummary *summary, PtoError *text) {
  if (!summary->present) return;
  error_append(text, "%s: latency %.1f us, %zu task%s; utilisation", title, summary->latency_us,
               summary->tasks, summary->tasks == 1 ? "" : "s");
  for (size_t i = 0; i < COUNT_OF(summary->cores) && summary->cores[i].name; i++)
    error_append(text, "%s %.0f%% of %d %s%s", i ? "," : "", 100 * summary->cores[i].utilisation,
                 summary->cores[i].count, summary->cores[i].name,
                 summary->cores[1].name ? " cores" : "");
  error_append(text, "\n");
}

void pto_profile_describe(const PtoProfile *profile, PtoError *out_text) {
  out_text->message[0] = '\0';
  describe("measured on the host", &profile->measured, out_text);
  describe("modelled on the chip", &profile->modelled, out_text);
  if (*profile->unmodelled.message)
    error_append(out_text, "not modelled: %s\n", profile->unmodelled.message);
}
