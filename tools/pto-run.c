// Runs a program, given as IR or as a program directory, on .npy files and numbers.
#include "ptoc/compiler.h"
#include "ptoc/npy.h"
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char usage[] =
    "usage: pto-run PROGRAM ARG... [OPTION...]\n"
    "  PROGRAM               IR of any level, or a program directory\n"
    "  ARG                   a .npy file, which is never changed, or a number\n"
    "  --out INDEX=FILE.npy  save an argument afterwards; returned tensors follow the arguments\n"
    "  --target NAME         a2a3 (the default), a5 or cpu\n"
    "  --entry NAME          the function to run, if there are several\n"
    "  --blocks N            how many blocks run a bare kernel\n"
    "  --save DIRECTORY      keep the compiled program there\n"
    "  --disable PASS,...    leave out passes that are not essential\n"
    "  --verify TOLERANCE    name the first pass that changes the values by more than that\n"
    "  --check               look for faults of synchronisation while running\n";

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
  PtoRunOptions run;
  bool compiles; // an option was given that only compiling can honour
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
      return pto_fail(&c->error, "--out wants INDEX=FILE.npy, not '%s'", value);
    c->outputs[c->output_count++] = (Output){number, strchr(value, '=') + 1};
    return true;
  }
  c->compiles = true;
  if (strcmp(name, "--target") == 0) c->compile.target = value;
  else if (strcmp(name, "--entry") == 0) c->compile.entry = value;
  else if (strcmp(name, "--save") == 0) c->save = value;
  else if (strcmp(name, "--disable") == 0) c->compile.disabled = value;
  else if (strcmp(name, "--verify") == 0) c->tolerance = value;
  else if (strcmp(name, "--blocks") != 0) return pto_fail(&c->error, "unknown option %s", name);
  else if (!parse_integer(value, 0, &number) || number < 1 || number > INT_MAX)
    return pto_fail(&c->error, "--blocks wants a positive number, not '%s'", value);
  else c->compile.blocks = (int)number;
  return true;
}

static bool parse_command(Command *c, int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    char *word = argv[i], *value = strchr(word, '=');
    if (strncmp(word, "--", 2) != 0) {
      c->words[c->word_count++] = word;
    } else if (strcmp(word, "--check") == 0) {
      c->run.check = true;
    } else {
      if (value) *value++ = 0;
      else if (++i < argc) value = argv[i];
      else return pto_fail(&c->error, "%s is unknown, or wants a value", word);
      if (!set_option(c, word, value)) return false;
    }
  }
  return c->word_count || pto_fail(&c->error, "no program was given\n%s", usage);
}

// Errors of the compiler's have been printed, and leave the message empty.
static PtoProgram *compile_into(Command *c, const char *directory) {
  MlirContext context = pto_context_create();
  pto_print_diagnostics(context);
  MlirModule module = pto_module_read(context, c->words[0], c->compile.target);
  bool ok = module.ptr && pto_compile(module, directory, c->compile);
  if (module.ptr) mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return ok ? pto_program_open(directory, &c->error) : NULL;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

static PtoProgram *open_program(Command *c) {
  struct stat info;
  if (stat(c->words[0], &info) == 0 && S_ISDIR(info.st_mode)) {
    if (!c->compiles) return pto_program_open(c->words[0], &c->error);
    pto_fail(&c->error, "%s is already compiled, so the options of compiling do not apply",
             c->words[0]);
    return NULL;
  }
  char temporary[PATH_MAX];
  const char *parent = getenv("TMPDIR"), *directory = c->save ? c->save : temporary;
  (void)snprintf(temporary, sizeof temporary, "%s/pto-run.XXXXXX", parent ? parent : "/tmp");
  if (c->save ? mkdir(c->save, 0777) && errno != EEXIST : !mkdtemp(temporary)) {
    pto_fail(&c->error, "cannot make %s: %s", directory, strerror(errno));
    return NULL;
  }
  PtoProgram *program = compile_into(c, directory);
  if (!c->save) nftw(temporary, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return program;
}

static bool read_argument(const char *word, const PtoParameter *parameter, PtoArgument *out,
                          PtoError *error) {
  char *rest;
  double real = strtod(word, &rest);
  if (rest == word || *rest) return pto_npy_read(word, out, error);
  if (parameter->rank != PTO_SCALAR_RANK)
    return pto_fail(error, "'%s' is a tensor: give a .npy file, not %s", parameter->name, word);
  *out = (PtoArgument){.dtype = parameter->dtype, .real = real};
  long integer;
  if (parameter->dtype == PTO_F32) return true;
  if (!parse_integer(word, 0, &integer))
    return pto_fail(error, "'%s' wants an integer of 64 bits at most, not %s", parameter->name,
                    word);
  out->integer = integer;
  return true;
}

static bool make_result(const PtoParameter *parameter, PtoArgument *out, PtoError *error) {
  *out = (PtoArgument){.dtype = parameter->dtype, .rank = parameter->rank};
  size_t count = 1;
  for (int d = 0; d < parameter->rank; d++) count *= (size_t)(out->shape[d] = parameter->shape[d]);
  out->data = calloc(count ? count : 1, pto_dtype_size(parameter->dtype));
  return out->data || pto_fail(error, "no memory for a result of %zu elements", count);
}

// Compiles once more, now that the first time has shown how to read the arguments.
static bool verify(Command *c, const PtoArgument *arguments, size_t count) {
  char *rest;
  double tolerance = strtod(c->tolerance, &rest);
  if (rest == c->tolerance || *rest || !(tolerance >= 0))
    return pto_fail(&c->error, "--verify wants a tolerance such as 1e-3, not '%s'", c->tolerance);
  c->compile.verify = (PtoVerification){arguments, count, tolerance, tolerance};
  c->save = NULL;
  PtoProgram *again = open_program(c);
  if (again) pto_program_close(again);
  return again;
}

static bool run(Command *c, PtoProgram *program, PtoArgument *arguments) {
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
  for (size_t i = 0; i < count; i++)
    if (i < given ? !read_argument(c->words[i + 1], &parameters[i], &arguments[i], &c->error)
                  : !make_result(&parameters[i], &arguments[i], &c->error))
      return false;
  if (c->tolerance && !verify(c, arguments, count)) return false;
  if (!pto_program_run(program, arguments, count, c->run, &c->error)) return false;
  for (const Output *out = c->outputs; out < c->outputs + c->output_count; out++)
    if (!pto_npy_write(out->path, &arguments[out->index], &c->error)) return false;
  return true;
}

static bool open_and_run(Command *c) {
  PtoProgram *program = open_program(c);
  if (!program) return false;
  size_t count;
  pto_program_parameters(program, &count);
  PtoArgument *arguments = calloc(count + 1, sizeof *arguments);
  bool ok = arguments ? run(c, program, arguments) : pto_fail(&c->error, "no memory");
  for (size_t i = 0; arguments && i < count; i++)
    if (arguments[i].rank != PTO_SCALAR_RANK) free(arguments[i].data);
  free(arguments);
  pto_program_close(program);
  return ok;
}

int main(int argc, char **argv) {
  if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
    return fputs(usage, stdout) < 0;
  const char *words[argc];
  Output outputs[argc];
  Command command = {words, outputs, .error = {""}};
  if (parse_command(&command, argc, argv) && open_and_run(&command)) return 0;
  if (*command.error.message) (void)fprintf(stderr, "pto-run: error: %s\n", command.error.message);
  return 1;
}
