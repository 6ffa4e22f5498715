// Runs a program, given as IR or as a program directory, on .npy files and numbers.
#include "ptoc/compiler.h"
#include "ptoc/npy.h"
#include "ptoc/profile.h"
#include "ptoc/report.h"
#include "ptoc/results.h"
#include "ptoc/tile.h"
#include "scratch.h"
#include "stacked.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "usage: pto-run PROGRAM ARG... [OPTION...]\n"
    "  PROGRAM               a .pto kernel, IR of any level, or a program directory\n"
    "  ARG                   a .npy file, which is never changed, or a number\n"
    "  --out INDEX=FILE.npy  save an argument afterwards; returned tensors follow the arguments\n"
    "  --target NAME         a2a3 (the default), a5 or cpu\n"
    "  --entry NAME          the function to run, if there are several\n"
    "  --save DIRECTORY      keep the compiled program there\n"
    "  --isa-root DIRECTORY  compile against the device headers of that copy of pto-isa\n"
    "  --disable PASS,...    leave out passes that are not essential\n"
    "  --verify TOLERANCE    name the first pass that changes the values by more than that\n"
    "  --check, --no-check   whether to look for faults of synchronisation and memory. By\n"
    "                        default, yes for a chip unless the compiler has placed all the order\n"
    "  --debug               run under pdb, which stops at the first value and at each fault\n"
    "  --profile             write swimlanes and an HTML report to a new folder in output/\n"
    "  --model               only the modelled ones; the program does not run\n"
    "  --pipe-trace          as --profile, with the whole pipe trace of every block that differs\n"
    "  --ranks N             run on N chips. An array's first axis is the rank, and an ARG may\n"
    "                        also be window:FILE.npy, which the others reach, context or rank\n"
    "For a bare kernel of the ISA:\n"
    "  --blocks N            how many blocks run it\n";

typedef struct {
  long index;
  const char *path;
} Output;

typedef struct {
  const char **words; // PROGRAM, then each ARG
  Output *outputs;
  size_t word_count, output_count;
  const char *save, *tolerance;
  PtoCompileOptions compile;
  PtoAsOptions assembler;
  PtoRunOptions run;
  PtoProfileOptions profile;
  char folder[PATH_MAX], kept[PATH_MAX + sizeof "/program"]; // the profile's, and the program in it
  bool compiles;   // an option was given that only compiling can honour
  int ranks;       // 0 without --ranks
  Scratch scratch; // holds the compiled program, unless its path is empty
  PtoError error;
} Command;

static bool parse_integer(const char *text, char end, long *out) {
  char *rest;
  errno = 0;
  *out = strtol(text, &rest, 10);
  return !errno && rest != text && *rest == end;
}

static bool set_option(Command *c, const char *name, const char *value) {
  long number;
  if (strcmp(name, "--out") == 0) {
    if (!parse_integer(value, '=', &number))
      return pto_fail(&c->error, "--out expects INDEX=FILE.npy, not '%s'", value);
    c->outputs[c->output_count++] = (Output){number, strchr(value, '=') + 1};
    return true;
  }
  if (strcmp(name, "--ranks") == 0) {
    if (!parse_integer(value, 0, &number) || number < 1 || number > PTO_MAX_RANKS)
      return pto_fail(&c->error, "--ranks expects 1 to %d, not '%s'", PTO_MAX_RANKS, value);
    c->ranks = (int)number;
    return true;
  }
  c->compiles |= strcmp(name, "--save") != 0 && strcmp(name, "--isa-root") != 0;
  if (strcmp(name, "--target") == 0) c->compile.target = value;
  else if (strcmp(name, "--entry") == 0) c->compile.entry = value;
  else if (strcmp(name, "--save") == 0) c->save = value;
  else if (strcmp(name, "--isa-root") == 0) c->compile.isa_root = value;
  else if (strcmp(name, "--disable") == 0) c->compile.disabled = value;
  else if (strcmp(name, "--verify") == 0) c->tolerance = value;
  else if (strcmp(name, "--blocks") != 0) return pto_fail(&c->error, "unknown option %s", name);
  else if (!parse_integer(value, 0, &number) || number < 1 || number > INT_MAX)
    return pto_fail(&c->error, "--blocks expects a positive number, not '%s'", value);
  else c->compile.blocks = (int)number;
  return true;
}

// Gives the number of words taken, as pto_as_read_flag does.
static int read_assembler_flag(Command *c, char *const *words) {
  int taken = pto_as_read_flag(&c->assembler, words, &c->error);
  if (taken <= 0) return taken;
  c->compiles = true;
  if (c->assembler.target) c->compile.target = c->assembler.target;
  else c->compile.assembler = &c->assembler;
  c->assembler.target = NULL;
  return taken;
}

static bool read_profile_flag(PtoProfileOptions *profile, const char *word) {
  if (strcmp(word, "--profile") == 0) profile->measure = true;
  else if (strcmp(word, "--pipe-trace") == 0) profile->whole_pipe_traces = true;
  else if (strcmp(word, "--model") == 0) profile->model = true;
  else return false;
  return true;
}

static bool is_folder(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

// For pto-isa's headers, a program directory is built again, elsewhere.
static bool is_ready(const Command *c) {
  const char *root = c->compile.isa_root ? c->compile.isa_root : getenv("PTO_ISA_ROOT");
  return !(root && *root) && is_folder(c->words[0]) && pto_is_built(c->words[0]);
}

// A profile's folder also keeps the program, unless that has a place already.
static bool prepare_profile(Command *c) {
  PtoProfileOptions *profile = &c->profile;
  if (!profile->model && !pto_profile_read_environment(profile, &c->error)) return false;
  profile->measure |= profile->whole_pipe_traces && !profile->model;
  profile->model |= profile->measure;
  if (!profile->model) return true;
  if (!profile->measure && (c->output_count || c->run.check))
    return pto_fail(&c->error, "--model does not run the program; use --profile with %s",
                    c->run.check ? "--check" : "--out");
  if (!pto_profile_new_folder(c->folder, sizeof c->folder, &c->error)) return false;
  profile->folder = c->folder;
  c->compile.dump_passes = true; // for the report
  (void)snprintf(c->kept, sizeof c->kept, "%s/program", c->folder);
  if (!c->save && !is_ready(c)) c->save = c->kept;
  return true;
}

static bool parse_command(Command *c, int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    char *word = argv[i], *value = strchr(word, '=');
    int taken = read_assembler_flag(c, argv + i);
    if (taken < 0) return false;
    if (taken) {
      i += taken - 1;
    } else if (strncmp(word, "--", 2) != 0) {
      c->words[c->word_count++] = word;
    } else if (strcmp(word, "--check") == 0 || strcmp(word, "--no-check") == 0) {
      c->run.check = strcmp(word, "--check") == 0;
      c->run.no_check = !c->run.check;
    } else if (!read_profile_flag(&c->profile, word)) {
      if (value) *value++ = 0;
      else if (++i < argc) value = argv[i];
      else return pto_fail(&c->error, "%s is unknown, or expects a value", word);
      if (!set_option(c, word, value)) return false;
    }
  }
  if (c->ranks && c->tolerance) return pto_fail(&c->error, "--verify cannot run several ranks");
  return c->word_count || pto_fail(&c->error, "no program was given\n%s", usage);
}

static bool compile_file(Command *c, MlirContext context, const char *directory) {
  MlirModule module =
      pto_module_read(context, c->words[0], c->compile.target, getenv("PTO_TARGET"));
  bool ok = module.ptr && pto_compile(module, directory, c->compile);
  if (module.ptr) mlirModuleDestroy(module);
  return ok;
}

// Into the scratch folder, where the C++ compiler keeps its own temporary files too.
// Errors of the compiler's have been printed, and leave the message empty.
static bool compile(Command *c, bool is_directory) {
  char *usual = getenv("TMPDIR") ? strdup(getenv("TMPDIR")) : NULL;
  setenv("TMPDIR", c->scratch.path, true);
  MlirContext context = pto_context_create();
  pto_print_diagnostics(context);
  bool ok = is_directory ? pto_build_with(context, c->words[0], c->scratch.path, c->compile)
                         : compile_file(c, context, c->scratch.path);
  mlirContextDestroy(context);
  if (usual) setenv("TMPDIR", usual, true);
  else unsetenv("TMPDIR");
  free(usual);
  return ok;
}

static PtoProgram *open_program(Command *c) {
  bool is_directory = is_folder(c->words[0]);
  if (is_directory && c->compiles) {
    pto_fail(&c->error, "%s is already compiled, so the options of compiling do not apply",
             c->words[0]);
    return NULL;
  }
  if (!c->save && is_ready(c)) return pto_program_open(c->words[0], &c->error);
  if (!(c->save ? scratch_make_for(&c->scratch, c->save, &c->error)
                : scratch_make(&c->scratch, &c->error)))
    return NULL;
  bool ok =
      compile(c, is_directory) && (!c->save || scratch_install(&c->scratch, c->save, &c->error));
  PtoProgram *program =
      ok ? pto_program_open(c->save ? c->save : c->scratch.path, &c->error) : NULL;
  if (c->save || !program)
    scratch_remove(&c->scratch); // or else ranks, or the checker, may read it later
  return program;
}

// A scalar is kept as an array of rank 0, so that --out can save it too.
static bool store_number(const char *word, const PtoParameter *parameter, PtoArray *array,
                         PtoError *error) {
  PtoDType dtype = parameter->dtype;
  if (parameter->rank != PTO_SCALAR_RANK)
    return pto_fail(error, "'%s' is a tensor: give a .npy file, not %s", parameter->name, word);
  *array = (PtoArray){.dtype = PTO_F64};
  if (pto_dtype_kind(dtype) != PTO_DTYPE_REAL) array->dtype = dtype == PTO_U64 ? PTO_U64 : PTO_I64;
  if (!pto_array_allocate(array, error)) return false;
  char *rest;
  errno = 0;
  if (array->dtype == PTO_F64) *(double *)array->data = strtod(word, NULL);
  if (array->dtype == PTO_F64) return true;
  if (array->dtype == PTO_U64) *(uint64_t *)array->data = strtoull(word, &rest, 10);
  else *(int64_t *)array->data = strtoll(word, &rest, 10);
  return (!errno && !*rest && !(array->dtype == PTO_U64 && strchr(word, '-'))) ||
         pto_fail(error, "'%s' expects an integer that fits in %s, not %s", parameter->name,
                  pto_dtype_name(dtype), word);
}

static bool read_word(const char *word, const PtoParameter *parameter, PtoArray *array,
                      PtoError *error) {
  if (parameter->dtype == PTO_BOOL && strcmp(word, "true") == 0) word = "1";
  if (parameter->dtype == PTO_BOOL && strcmp(word, "false") == 0) word = "0";
  char *rest;
  (void)strtod(word, &rest);
  if (rest == word || *rest) return pto_npy_read(word, array, error);
  return store_number(word, parameter, array, error);
}

static bool make_result(const PtoArgument *shaped, int ranks, PtoArray *array, PtoError *error) {
  *array = (PtoArray){shaped->dtype, shaped->rank + (ranks > 0), {ranks}, NULL, 0};
  memcpy(array->shape + (ranks > 0), shaped->shape, sizeof shaped->shape);
  return pto_array_allocate(array, error);
}

// A pointer's integers have no sign, and NumPy holds the floats that it lacks as bits.
static bool has_bits_of(PtoDType given, PtoDType wanted) {
  if (pto_dtype_size(given) != pto_dtype_size(wanted)) return false;
  bool is_integer = pto_dtype_kind(given) != PTO_DTYPE_REAL;
  if (pto_dtype_kind(wanted) != PTO_DTYPE_REAL) return is_integer && wanted != PTO_BOOL;
  return pto_dtype_size(wanted) == 1 ? is_integer || given == PTO_F8E4M3
                                     : is_integer && wanted == PTO_BF16;
}

// An array of rank 0 serves for a scalar of any type of its kind.
static bool read_element(const PtoArray *array, const PtoParameter *parameter, PtoArgument *out,
                         PtoError *error) {
  PtoDTypeKind kind = pto_dtype_kind(array->dtype);
  uint64_t bits = 0, sign = (uint64_t)(kind == PTO_DTYPE_SIGNED) << (8 * array->size - 1);
  memcpy(&bits, array->data, array->size);
  if ((kind == PTO_DTYPE_REAL) == (pto_dtype_kind(parameter->dtype) == PTO_DTYPE_REAL))
    out->dtype = parameter->dtype;
  out->integer = (int64_t)((bits ^ sign) - sign); // which are also the bits of an f64
  if (array->dtype == PTO_F32) out->real = pto_element_decode(PTO_F32, bits);
  if (array->dtype == PTO_F16) out->real = pto_element_decode(PTO_F16, bits);
  if (array->dtype == PTO_BF16) out->real = pto_element_decode(PTO_BF16, bits);
  return kind != PTO_DTYPE_REAL || array->size > 1 ||
         pto_fail(error, "'%s' cannot be given as a float of one byte", parameter->name);
}

static bool as_argument(const PtoArray *array, const PtoParameter *parameter, PtoArgument *out,
                        PtoError *error) {
  *out = (PtoArgument){.dtype = array->dtype, .rank = array->rank, .data = array->data};
  memcpy(out->shape, array->shape, sizeof out->shape);
  if (parameter->rank == PTO_ANY_RANK) {
    if (has_bits_of(array->dtype, parameter->dtype)) out->dtype = parameter->dtype;
    if (array->rank >= 1 && array->rank <= PTO_MAX_RANK) return true;
    out->rank = 1;
    out->shape[0] = (int64_t)(array->size / pto_dtype_size(array->dtype));
  } else if (array->rank == 0 && parameter->rank == 1) { // as an imported tensor of rank 0 is
    out->rank = 1, out->shape[0] = 1;
  } else if (array->rank == 0) {
    return read_element(array, parameter, out, error);
  }
  return out->rank <= PTO_MAX_RANK || pto_fail(error, "'%s' must have rank %d, but has rank %d",
                                               parameter->name, parameter->rank, array->rank);
}

// Compiles once more, now that the first time has shown how to read the arguments.
static bool verify(Command *c, const PtoArgument *arguments, size_t count) {
  char *rest;
  double tolerance = strtod(c->tolerance, &rest);
  if (rest == c->tolerance || *rest || !(tolerance >= 0))
    return pto_fail(&c->error, "--verify expects a tolerance such as 1e-3, not '%s'", c->tolerance);
  c->compile.verify = (PtoVerification){arguments, count, tolerance, tolerance};
  c->save = NULL;
  PtoProgram *again = open_program(c);
  if (again) pto_program_close(again);
  return again;
}

static bool run_profiled(Command *c, PtoProgram *program, const PtoArgument *arguments,
                         size_t count) {
  if (!c->profile.measure && !pto_program_has_model(program))
    return pto_fail(&c->error, "--model expects a program for a2a3 or a5");
  PtoProfile profile;
  PtoError text;
  if (!pto_program_profile(program, arguments, count, c->run, c->profile, &profile, &c->error))
    return false;
  pto_profile_describe(&profile, &text);
  printf("%sprofile: %s\n", text.message, c->folder);
  char report[PATH_MAX + sizeof "/report.html"];
  (void)snprintf(report, sizeof report, "%s/report.html", c->folder);
  return pto_write_report((const char *[]){c->folder}, 1, report, &c->error);
}

static bool read_argument(Command *c, const PtoParameter *parameter, size_t index,
                          Placement *out_placement, PtoArray *array, PtoArgument *out) {
  const char *word = parameter->returned ? NULL : c->words[index + 1];
  *out_placement = word && c->ranks ? read_placement(&word) : ON_RANK;
  if (*out_placement == THE_CONTEXT && parameter->rank != PTO_SCALAR_RANK) {
    *out = (PtoArgument){parameter->dtype, 1, {sizeof(PtoCommContext)}, {NULL}};
    out->shape[0] /= (int64_t)pto_dtype_size(parameter->dtype);
    *array = (PtoArray){.dtype = PTO_I64};
    return pto_array_allocate(array, &c->error);
  }
  if (!(word ? read_word(word, parameter, array, &c->error)
             : make_result(out, c->ranks, array, &c->error)))
    return false;
  PtoArray slice = *array;
  return (!c->ranks || first_slice(array, parameter, c->ranks, &slice, &c->error)) &&
         as_argument(&slice, parameter, out, &c->error);
}

static bool run(Command *c, PtoProgram *program, PtoArray *arrays, PtoArgument *arguments) {
  size_t count, given = 0;
  const PtoParameter *parameters = pto_program_parameters(program, &count);
  while (given < count && !parameters[given].returned) given++;
  if (c->word_count - 1 != given)
    return pto_fail(&c->error, "the program takes %zu arguments, not %zu", given,
                    c->word_count - 1);
  for (const Output *out = c->outputs; out < c->outputs + c->output_count; out++)
    if (out->index < 0 || (size_t)out->index >= count)
      return pto_fail(&c->error, "--out %ld: the program has %zu arguments and results", out->index,
                      count);
  Placement placements[count + 1];
  for (size_t i = 0; i < count; i++)
    if ((i == given && !pto_program_shape_results(program, arguments, &c->error)) ||
        !read_argument(c, &parameters[i], i, &placements[i], &arrays[i], &arguments[i]))
      return false;
  if (c->tolerance && !verify(c, arguments, count)) return false;
  if (c->ranks) {
    const char *directory = c->save ? c->save : *c->scratch.path ? c->scratch.path : c->words[0];
    Stacked stacked = {c->ranks, directory, count,  parameters, placements,
                       arrays,   arguments, c->run, c->profile, false};
    if (!run_stacked(&stacked, &c->error) || stacked.served) return stacked.served;
  } else if (c->profile.folder ? !run_profiled(c, program, arguments, count)
                               : !pto_program_run(program, arguments, count, c->run, &c->error)) {
    return false;
  }
  for (const Output *out = c->outputs; out < c->outputs + c->output_count; out++)
    if (!pto_npy_write(out->path, &arrays[out->index], &c->error)) return false;
  return true;
}

static bool open_and_run(Command *c) {
  PtoProgram *program = open_program(c);
  if (!program) return false;
  size_t count;
  pto_program_parameters(program, &count);
  PtoArgument *arguments = calloc(count + 1, sizeof *arguments);
  PtoArray *arrays = calloc(count + 1, sizeof *arrays);
  bool ok =
      arguments && arrays ? run(c, program, arrays, arguments) : pto_fail(&c->error, "no memory");
  for (size_t i = 0; arrays && i < count; i++) pto_array_free(&arrays[i]);
  free(arrays);
  free(arguments);
  pto_program_close(program);
  scratch_remove(&c->scratch);
  return ok;
}

// Becomes Python's debugger, which runs this command without its argument number `flag`.
static int debug(int argc, char **argv, int flag) {
  char self[PATH_MAX] = "";
  char *python = getenv("PTO_PYTHON")            ? getenv("PTO_PYTHON")
                 : access(PTO_PYTHON, X_OK) == 0 ? PTO_PYTHON
                                                 : "python3";
  char *words[argc + 3], **end = words;
  *end++ = python, *end++ = "-m", *end++ = "pypto.debug";
  *end++ = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? self : argv[0];
  for (int i = 1; i <= argc; i++)
    if (i != flag) *end++ = argv[i];
  execvp(python, words);
  (void)fprintf(stderr,
                "pto-run: error: --debug cannot start %s: %s. Set PTO_PYTHON to a Python that has "
                "ptoc installed\n",
                python, strerror(errno));
  return 1;
}

int main(int argc, char **argv) {
  if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
    return fputs(usage, stdout) < 0;
  if (argc == 2 && strcmp(argv[1], "--version") == 0) return puts("ptoc " PTO_VERSION) < 0;
  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], "--debug") == 0) return debug(argc, argv, i);
  const char *words[argc];
  Output outputs[argc];
  Command command = {words, outputs, .error = {""}};
  if (parse_command(&command, argc, argv) && prepare_profile(&command) && open_and_run(&command))
    return 0;
  if (*command.error.message) (void)fprintf(stderr, "pto-run: error: %s\n", command.error.message);
  return 1;
}
