// pto-cc: the vendor's kernel compiler, for the host. Clang parses a source once for each kind of
// core and once for the host, in its HIP mode, which knows __global__ and <<<>>>. The cores' code
// becomes shared objects inside the host's object. Everything else goes to clang as it is.
#include "glue.h"
#include "ptoc/files.h"
#include "scratch.h"
#include "support/system.h"
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: pto-cc -xcce --npu-arch=ARCH [FLAG...] FILE... -o OUTPUT\n\n"
    "Compiles kernels for ptoc's runtime. It takes the command line of bisheng and ccec.\n\n"
    "  --npu-arch=dav-2201|dav-3510                   a2a3 or a5\n"
    "  --cce-aicore-arch=dav-c220|dav-c310[-cube|-vec]  the same, or one kind of core\n"
    "  --launch-headers=FOLDER                        writes aclrtlaunch_NAME.h there\n\n"
    "Other flags are clang's. PTO_CLANG names the clang, and PTO_ISA_ROOT a copy of pto-isa.\n";

// With --hipstdpar a kernel may call any function, so AICORE need not mark them.
#define AS_HIP                                                                                     \
  "-x hip --offload-host-only -nogpuinc -nogpulib -fno-hip-new-launch-api -Xclang --hipstdpar "    \
  "-Xclang -fcuda-include-gpubinary -Xclang /dev/null -fPIC -include cce/prelude.hpp"
#define TO_IR "-S -emit-llvm -Xclang -disable-llvm-passes"

// The work is in the runtime, so a core's code is not optimised. Its pointers are shown to
// the checker and the cost model.
#define ON_CORE                                                                                    \
  "-O0 -fPIC -gline-tables-only -gdwarf-4 -fsanitize=kernel-address "                              \
  "-mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-stack=0 -mllvm "                \
  "-asan-globals=0 "                                                                               \
  "-mllvm -asan-opt-same-temp=0"

typedef struct {
  Command command;
  const char *clang, *toolkit;
  const char *isa_root; // NULL for our own headers
  Scratch scratch;
  int file_count;
} Driver;

// One run of clang, which may go on beside others.
typedef struct {
  Words words;
  Arena arena;
  Text output;
  bool succeeded;
} Job;

static void *run_job(void *argument) {
  Job *job = argument;
  job->output = (Text){.arena = &job->arena};
  Words words = {0};
  add_all(&job->arena, &words, job->words);
  add_word(&job->arena, &words, NULL);
  int status = 0, error = run_command((char *const *)words.at, &status, &job->output);
  if (error)
    text_printf(&job->output, "pto-cc: error: cannot run '%s': %s; set PTO_CLANG\n", *words.at,
                strerror(error));
  job->succeeded = !error && status == 0;
  return NULL;
}

// Those without words are left out.
static void run_jobs(Job jobs[SIDES]) {
  pthread_t threads[SIDES];
  bool is_apart[SIDES] = {0};
  for (int i = 0; i < SIDES; i++) {
    jobs[i].succeeded = true;
    if (!jobs[i].words.len) continue;
    if (!(is_apart[i] = pthread_create(&threads[i], NULL, run_job, &jobs[i]) == 0))
      run_job(&jobs[i]);
  }
  for (int i = 0; i < SIDES; i++)
    if (is_apart[i]) pthread_join(threads[i], NULL);
}

// The sides would mostly say the same, so only one is heard: the first that failed, if any did.
static bool conclude(Job jobs[SIDES]) {
  const Job *heard = NULL;
  for (int i = SIDES; i-- > 0;)
    if (jobs[i].words.len && (!heard || heard->succeeded || !jobs[i].succeeded)) heard = &jobs[i];
  bool succeeded = !heard || heard->succeeded;
  if (heard) (void)fputs(text_string(&heard->output), stderr);
  for (int i = 0; i < SIDES; i++) arena_free(&jobs[i].arena);
  return succeeded;
}

static bool run(Words words) {
  Job jobs[SIDES] = {{.words = words}};
  run_job(jobs);
  return conclude(jobs);
}

// Clang keeps our streams, since it may read the one and print its result on the other.
static bool hand_over(Words words) {
  pid_t child;
  int status = 0, error = posix_spawnp(&child, *words.at, NULL, NULL, (char **)words.at, environ);
  if (error) return complain("cannot run '%s': %s; set PTO_CLANG", *words.at, strerror(error));
  return waitpid(child, &status, 0) == child && status == 0;
}

static const char *temporary(Driver *driver, const char *suffix) {
  return arena_printf(driver->command.arena, "%s/%d%s", driver->scratch.path, driver->file_count++,
                      suffix);
}

static bool save(const char *path, const Text *text) {
  PtoError error;
  return pto_write_file(path, text->at, text->len, &error) || complain("%s", error.message);
}

static bool load(const char *path, Text *text) {
  int error = read_file(path, text);
  return !error || complain("cannot read %s: %s", path, strerror(error));
}

// Our headers come before those that the project names, which may be a copy of pto-isa.
static Words clang(const Driver *driver, bool on_device_headers) {
  Arena *arena = driver->command.arena;
  Words words = {0};
  add_split(arena, &words, driver->clang);
  add_word(arena, &words, "-Qunused-arguments");
  if (on_device_headers) {
    add_word(arena, &words, arena_printf(arena, "-I%s/include", driver->isa_root));
    add_word(arena, &words, arena_printf(arena, "-I%s/pkg_inc", driver->isa_root));
    add_word(arena, &words, "-DPTO_DEVICE_HEADERS");
  }
  add_word(arena, &words, arena_printf(arena, "-I%s/include", driver->toolkit));
  add_word(arena, &words, arena_printf(arena, "-I%s/include/cce", driver->toolkit));
  add_word(arena, &words, arena_printf(arena, "-idirafter%s/include/runtime", driver->toolkit));
  return words;
}

// `guise` is the side whose macros the source sees.
static Words parser(const Driver *driver, Side side, Side guise, bool on_device_headers) {
  const Command *command = &driver->command;
  const Architecture *architecture = command->architecture;
  Arena *arena = command->arena;
  Words words = clang(driver, on_device_headers);
  add_split(arena, &words, "-Wno-ignored-attributes -Wno-compound-token-split " AS_HIP);
  if (!on_device_headers)
    add_word(arena, &words, arena_printf(arena, "-D%s=", architecture->macro));
  if (guise != HOST) {
    const char *core = guise == CUBE ? "CUBE" : "VEC";
    add_split(arena, &words,
              arena_printf(arena,
                           "-D__CCE_AICORE__=%d -D__NPU_ARCH__=%d -D__DAV_%s__ -D__DAV_%s_%s__= "
                           "-D__DAV_%s__",
                           architecture->version, architecture->number, core, architecture->core,
                           core, architecture->core));
  }
  add_all(arena, &words, command->common);
  if (side != HOST) {
    add_split(arena, &words, "-Xclang -fcuda-is-device -fwrapv -DPTO_WATCH_POINTERS " ON_CORE);
    if (on_device_headers) add_word(arena, &words, "-fgpu-allow-device-init"); // see its prelude
    return words;
  }
  add_word(arena, &words, "-DPTO_TYPES_VERIFIED"); // by the other sides
  add_all(arena, &words, command->host);
  if (command->optimisation) add_word(arena, &words, command->optimisation);
  return words;
}

static Words with_files(Arena *arena, Words words, const char *flags, const char *input,
                        const char *output) {
  add_split(arena, &words, flags);
  add_word(arena, &words, input);
  if (output) add_word(arena, &words, "-o"), add_word(arena, &words, output);
  return words;
}

static Words host_parser(const Driver *driver, Side guise, bool on_device_headers,
                         const char *object) {
  const Command *command = &driver->command;
  Words words = parser(driver, HOST, guise, on_device_headers);
  bool has_target = false, has_file = false;
  FOR_EACH(word, command->dependencies) {
    has_target |= strncmp(*word, "-MT", 3) == 0 || strncmp(*word, "-MQ", 3) == 0;
    has_file |= strncmp(*word, "-MF", 3) == 0;
  }
  add_all(command->arena, &words, command->dependencies);
  const char *dot = strrchr(object, '.');
  if (command->dependencies.len && !has_target)
    add_word(command->arena, &words, arena_printf(command->arena, "-MQ%s", object));
  if (command->dependencies.len && !has_file && dot)
    add_word(command->arena, &words,
             arena_printf(command->arena, "-MF%.*s.d", (int)(dot - object), object));
  return words;
}

// The runtime has a5's intrinsics only by name, so there the device headers just check the source.
static bool parse(Driver *driver, const char *input, const char *object, Source *source) {
  const Command *command = &driver->command;
  Arena *arena = command->arena;
  bool on_device_headers = driver->isa_root && command->architecture->chip == PTO_CHIP_A2A3;
  Job checks[SIDES] = {0}, jobs[SIDES] = {0};
  const char *paths[SIDES] = {0};
  for (Side side = CUBE; side < SIDES; side++) {
    if (side != HOST && !command->has_side[side]) continue;
    Words words = side == HOST ? host_parser(driver, HOST, false, object)
                               : parser(driver, side, side, on_device_headers);
    jobs[side].words =
        with_files(arena, words, TO_IR, input, paths[side] = temporary(driver, ".ll"));
    if (side != HOST && driver->isa_root && !on_device_headers)
      checks[side].words =
          with_files(arena, parser(driver, side, side, true), "-fsyntax-only", input, NULL);
  }
  run_jobs(checks);
  if (!conclude(checks)) return false;
  run_jobs(jobs);

  // For the host, the vendor's compiler skips the bodies of a core's functions, so they may use
  // what only a core's macros declare. Clang reads them, and then needs those macros too.
  if (jobs[CUBE].succeeded && jobs[VECTOR].succeeded && !jobs[HOST].succeeded) {
    Side guise = command->has_side[VECTOR] ? VECTOR : CUBE;
    Job again = {.words = with_files(arena, host_parser(driver, guise, on_device_headers, object),
                                     TO_IR, input, paths[HOST])};
    run_job(&again);
    jobs[HOST].succeeded = again.succeeded;
    arena_free(&again.arena);
  }
  if (!conclude(jobs)) return false;
  for (Side side = CUBE; side < SIDES; side++) {
    Text text = {.arena = arena};
    if (paths[side] && !load(paths[side], &text)) return false;
    if (paths[side]) module_read(&source->modules[side], arena, text_string(&text));
  }
  return true;
}

// An image keeps only what its entries reach, which leaves the source's host code out.
static bool link_images(Driver *driver, Source *source) {
  Arena *arena = driver->command.arena;
  Job jobs[SIDES] = {0};
  const char *images[DEVICE_SIDES] = {0};
  for (Side side = CUBE; side < HOST; side++) {
    if (!has_kernels_for(source, side)) continue;
    Text text = {.arena = arena};
    const char *path = temporary(driver, ".ll");
    write_device_module(source, side, &text);
    if (!save(path, &text)) return false;
    Words words = with_files(arena, clang(driver, false),
                             ON_CORE " -ffunction-sections -fdata-sections -shared -nostartfiles",
                             path, images[side] = temporary(driver, ".so"));
    add_split(arena, &words,
              "-Wl,--gc-sections,-z,defs,--wrap=memcpy,--wrap=memmove,--wrap=memset -lpto_runtime "
              "-lm");
    add_word(arena, &words, arena_printf(arena, "-L%s/..", driver->toolkit));
    add_word(arena, &words,
             arena_printf(arena, "-Wl,--version-script=%s/lib64/image.map", driver->toolkit));
    jobs[side].words = words;
  }
  run_jobs(jobs);
  bool succeeded = conclude(jobs);
  for (Side side = CUBE; side < HOST; side++) {
    source->images[side].arena = arena;
    succeeded = succeeded && (!images[side] || load(images[side], &source->images[side]));
  }
  return succeeded;
}

static bool save_launch_headers(const Command *command, const Source *source) {
  mkdir(command->headers, 0777);
  FOR_EACH(kernel, source->kernels) {
    Text text = {.arena = command->arena};
    const char *path =
        arena_printf(command->arena, "%s/aclrtlaunch_%s.h", command->headers, kernel->name);
    if (write_launch_header(source, kernel, &text) && !save(path, &text)) return false;
  }
  return true;
}

static bool compile(Driver *driver, const char *input, const char *object) {
  const Command *command = &driver->command;
  Arena *arena = command->arena;
  Source source = {0};
  if (!parse(driver, input, object, &source) || !find_kernels(&source) ||
      !link_images(driver, &source) || (command->headers && !save_launch_headers(command, &source)))
    return false;
  Text text = {.arena = arena};
  const char *path = temporary(driver, ".ll");
  write_host_module(&source, command->architecture->chip, &text);
  Words words = clang(driver, false);
  add_all(arena, &words, command->host);
  if (command->optimisation) add_word(arena, &words, command->optimisation);
  return save(path, &text) && run(with_files(arena, words, "-c -fPIC", path, object));
}

// Gives each side's text in turn.
static bool preprocess(Driver *driver, const char *input) {
  const Command *command = &driver->command;
  Text text = {.arena = command->arena};
  for (Side side = CUBE; side < SIDES; side++) {
    if (side != HOST && !command->has_side[side]) continue;
    const char *path = temporary(driver, ".i");
    if (!run(with_files(command->arena, parser(driver, side, side, false), "-E", input, path)) ||
        !load(path, &text))
      return false;
  }
  return command->output ? save(command->output, &text) : fputs(text_string(&text), stdout) >= 0;
}

static const char *object_for(Driver *driver, const char *input) {
  const Command *command = &driver->command;
  if (!command->stop || strcmp(command->stop, "-c") != 0) return temporary(driver, ".o");
  const char *name = basename(input), *dot = strrchr(name, '.');
  return command->output ? command->output
                         : arena_printf(command->arena, "%.*s.o",
                                        (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

// Two sources may each define a core's function of one name, which the vendor's host code lacks.
static void add_libraries(const Driver *driver, Words *words) {
  Arena *arena = driver->command.arena;
  for (const char *const *folder = (const char *[]){"lib64", "..", NULL}; *folder; folder++) {
    add_word(arena, words, arena_printf(arena, "-L%s/%s", driver->toolkit, *folder));
    add_word(arena, words, arena_printf(arena, "-Wl,-rpath,%s/%s", driver->toolkit, *folder));
  }
  add_split(arena, words,
            "-Wl,--allow-multiple-definition,--as-needed -lascendcl -lpto_runtime -lstdc++ -lm");
}

// Gives clang the rest of the work, with each kernel source already an object.
static bool drive(Driver *driver) {
  const Command *command = &driver->command;
  Arena *arena = command->arena;
  Words words = clang(driver, false);
  bool has_inputs = false, has_others = false;
  FOR_EACH(operand, command->operands) {
    const char *word = operand->word, *language = operand->language;
    has_inputs |= operand->is_input;
    if (is_kernel_source(command, operand)) {
      if (!command->architecture)
        return complain("%s: name the chip, with --npu-arch or --cce-aicore-arch", word);
      if (command->stop && strcmp(command->stop, "-E") == 0) return preprocess(driver, word);
      if (command->stop && strcmp(command->stop, "-S") == 0)
        return complain("%s: -S is not supported for a kernel", word);
      if (!compile(driver, operand->word, word = object_for(driver, word))) return false;
      if (command->stop) continue;
    }
    has_others |= operand->is_input;
    if (language && (strcmp(language, "cce") == 0 || strcmp(language, "asc") == 0)) language = NULL;
    if (operand->is_input)
      add_word(arena, &words, arena_printf(arena, "-x%s", language ? language : "none"));
    add_word(arena, &words, word);
  }
  if (has_inputs && !has_others) return true;
  add_all(arena, &words, command->common);
  add_all(arena, &words, command->host);
  add_all(arena, &words, command->dependencies);
  if (command->optimisation) add_word(arena, &words, command->optimisation);
  if (command->output) add_word(arena, &words, "-o"), add_word(arena, &words, command->output);
  if (command->stop) add_word(arena, &words, command->stop);
  else if (has_inputs) add_libraries(driver, &words);
  add_word(arena, &words, NULL);
  return hand_over(words);
}

static const char *find_clang(Arena *arena) {
  const char *chosen = getenv("PTO_CLANG"), *path = getenv("PATH");
  if (chosen && chosen[strspn(chosen, " \t")]) return chosen;
  char *rest = arena_printf(arena, "%s", path ? path : "");
  for (char *folder; (folder = strsep(&rest, ":"));)
    if (access(arena_printf(arena, "%s/clang-22", folder), X_OK) == 0) return "clang-22";
  return "clang";
}

static bool find_surroundings(Driver *driver) {
  Arena *arena = driver->command.arena;
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self)) return complain("cannot find itself: %s", strerror(errno));
  for (int i = 0; i < 2; i++) *strrchr(self, '/') = '\0';
  driver->toolkit = arena_printf(arena, "%s/lib/cann", self);
  driver->clang = find_clang(arena);
  const char *root = getenv("PTO_ISA_ROOT");
  driver->isa_root = root && *root ? root : NULL;
  if (driver->isa_root && access(arena_printf(arena, "%s/include/pto/npu/a2a3", root), R_OK) != 0)
    return complain("PTO_ISA_ROOT is '%s', which is no copy of pto-isa: it has no "
                    "include/pto/npu/a2a3",
                    root);
  PtoError error;
  return scratch_make(&driver->scratch, &error) || complain("%s", error.message);
}

int main(int argc, char **argv) {
  if (argc < 2 || strcmp(argv[1], "--help") == 0) {
    (void)fputs(USAGE, argc < 2 ? stderr : stdout);
    return argc < 2;
  }
  if (strcmp(argv[1], "--version") == 0) (void)puts("pto-cc " PTO_VERSION), (void)fflush(stdout);
  Arena arena = {0};
  Driver driver = {.command = {.arena = &arena}};
  bool succeeded =
      command_read(&driver.command, argv + 1) && find_surroundings(&driver) && drive(&driver);
  scratch_remove(&driver.scratch);
  arena_free(&arena);
  return !succeeded;
}
