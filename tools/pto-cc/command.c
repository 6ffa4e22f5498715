#include "command.h"
#include "support/system.h"
#include <stdlib.h>
#include <string.h>

static const Architecture architectures[] = {
    {PTO_CHIP_A2A3, "C220", "PTO_NPU_ARCH_A2A3", 2201, 220, "Ascend910"},
    {PTO_CHIP_A5, "C310", "PTO_NPU_ARCH_A5", 3510, 310, "Ascend950"},
    {PTO_CHIP_A5, "C310", "PTO_NPU_ARCH_A5", 3101, 310, "Ascend950"},
};

bool complain(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)fputs("pto-cc: error: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
  va_end(arguments);
  return false;
}

void add_word(Arena *arena, Words *words, const char *word) { VEC_PUSH(arena, words, word); }

void add_split(Arena *arena, Words *words, const char *text) {
  char *rest = arena_printf(arena, "%s", text);
  for (char *word; (word = strsep(&rest, " \t"));)
    if (*word) add_word(arena, words, word);
}

void add_all(Arena *arena, Words *words, Words more) {
  FOR_EACH(word, more) add_word(arena, words, *word);
}

// What follows the prefix, or NULL.
static const char *after(const char *word, const char *prefix) {
  return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

// The list is of words between spaces.
static bool is_among(const char *word, const char *list) {
  size_t length = strlen(word);
  for (const char *at = list; length && (at = strstr(at, word)); at++)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  return false;
}

// "dav-2201", "dav-c220", "dav-c220-vec", or a part's name.
static bool read_architecture(Command *command, const char *name) {
  for (const Architecture *known = architectures; known < architectures + COUNT(architectures);
       known++) {
    const char *cores = after(name, arena_printf(command->arena, "dav-c%d", known->version));
    if (!cores) cores = after(name, arena_printf(command->arena, "dav-%d", known->number));
    if (strncasecmp(name, known->socs, strlen(known->socs)) == 0) cores = "";
    if (!cores || (*cores && !is_among(cores, "-cube -vec"))) continue;
    command->architecture = known;
    if (*cores) command->has_side[strcmp(cores, "-vec") == 0 ? CUBE : VECTOR] = false;
    return true;
  }
  return complain("the architecture '%s' is not supported; use dav-2201 or dav-c220 for a2a3, and "
                  "dav-3510 or dav-c310 for a5",
                  name);
}

// The rest of the vendor's own flags steer its code generator, and mean nothing here.
static bool read_vendor_flag(Command *command, const char *word) {
  const char *value;
  if ((value = after(word, "--npu-arch=")) || (value = after(word, "--cce-aicore-arch=")) ||
      (value = after(word, "--npu-soc=")) || (value = after(word, "--cce-soc-version=")))
    return read_architecture(command, value);
  if ((value = after(word, "--cce-soc-core-type=")) && is_among(value, "CubeCore VecCore"))
    command->has_side[*value == 'C' ? VECTOR : CUBE] = false;
  if (strcmp(word, "--cce-pto-auto-enable") == 0)
    add_word(command->arena, &command->common, "-D__PTO_AUTO__");
  return strcmp(word, "--cce-aicore-only") != 0 ||
         complain("--cce-aicore-only is not supported: no device binary is made. For a kernel of "
                  "simpler's, use pto-run");
}

// Reads one word or two, and gives how many; or 0.
static int read_word(Command *command, char **words, const char **language, Words **destination) {
  Arena *arena = command->arena;
  const char *word = *words, *value;
  bool is_pair =
      is_among(word, "-o -x -I -D -U -L -l -isystem -iquote -idirafter -include -MF -MT "
                     "-MQ -mllvm -Xclang -Xlinker -z -u -target -include-pch -imacros -isysroot "
                     "--sysroot --param -Xpreprocessor -Xassembler -MJ -T -e");
  if (is_pair && !words[1]) return complain("%s needs a value", word);
  Words *list = NULL;
  if ((value = after(word, "-o"))) command->output = is_pair ? words[1] : value;
  else if ((value = after(word, "-x"))) *language = is_pair ? words[1] : value;
  else if ((value = after(word, "--launch-headers="))) command->headers = value;
  else if (after(word, "--cce-") || after(word, "--npu-") || after(word, "--asc-"))
    return read_vendor_flag(command, word);
  else if (is_among(word, "-Xhost-start")) *destination = &command->host;
  else if (is_among(word, "-Xhost-end")) *destination = &command->common;
  else if (is_among(word, "-c -S -E -fsyntax-only")) command->stop = word;
  else if (after(word, "-O")) command->optimisation = word;
  else if (after(word, "-M")) list = &command->dependencies;
  else if (*word != '-' || !word[1] || after(word, "-l") || after(word, "-L") ||
           after(word, "-Wl,") || is_among(word, "-shared -s -rdynamic -pie -Xlinker -z -u"))
    for (int i = 0; i <= is_pair; i++)
      VEC_PUSH(arena, &command->operands, (Operand){words[i], *language, *word != '-' || !word[1]});
  else if (after(word, "-fstack-protector") || after(word, "-fsanitize")) list = &command->host;
  else if (!is_among(word, "-mllvm -Xaicore-start -Xaicore-end") && !after(word, "-cce-"))
    list = *destination;
  for (int i = 0; list && i <= is_pair; i++) add_word(arena, list, words[i]);
  return 1 + is_pair;
}

bool command_read(Command *command, char **arguments) {
  const char *language = NULL;
  Words *destination = &command->common;
  command->has_side[CUBE] = command->has_side[VECTOR] = true;
  for (int taken; *arguments; arguments += taken)
    if (!(taken = read_word(command, arguments, &language, &destination))) return false;
  return command->has_side[CUBE] || command->has_side[VECTOR] ||
         complain("the flags ask for the cube core alone, and for the vector cores alone");
}

bool is_kernel_source(const Command *command, const Operand *operand) {
  const char *suffix = strrchr(operand->word, '.');
  if (!operand->is_input || (suffix && is_among(suffix, ".o .a .so"))) return false;
  if (operand->language && strcmp(operand->language, "none") != 0)
    return is_among(operand->language, "cce asc");
  return suffix && (is_among(suffix, ".cce .asc") ||
                    (command->architecture && is_among(suffix, ".cpp .cc .cxx")));
}
