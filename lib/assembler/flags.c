// pto-as's flags, spelled as LLVM's tools take them: one dash or two, and `=value` or ` value`.
#include "ptoc/assembler.h"
#include "support/text.h"
#include "target/target.h"
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  enum { SWITCH, PATH, ARCH, LEVEL, DEBUG } kind;
  size_t field; // of a switch or a path
  const char *values, *help;
} Flag;

#define FIELD(name) offsetof(PtoAsOptions, name)
// clang-format off
static const Flag flags[] = {
    {"pto-arch", ARCH, 0, "a3|a5|cpu", "the target; by default the module's own, or else a3"},
    {"pto-level", LEVEL, 0, "level1|level2|level3", "level3: addresses are given, not planned"},
    {"enable-insert-sync", SWITCH, FIELD(insert_sync), NULL, "schedule, and add flags and barriers"},
    {"disable-schedule", SWITCH, FIELD(keep_order), NULL, "keep instructions in their order"},
    {"disable-infer-layout", SWITCH, FIELD(keep_layouts), NULL, "take a view without a layout as nd"},
    {"emit-addptr-trace", SWITCH, FIELD(trace_addptr), NULL, "comment on pointer arithmetic"},
    {"pto-insert-sync-debug", DEBUG, 0, "0|1|2|3", "above 0: print the hazards"},
    {"mlir-print-ir-before-all", SWITCH, FIELD(print_before_all), NULL, "print the IR before each pass"},
    {"mlir-print-ir-after-all", SWITCH, FIELD(print_after_all), NULL, "print the IR after each pass"},
    {"mlir-print-ir-module-scope", SWITCH, FIELD(print_module_scope), NULL, "print the whole module"},
    {"mlir-print-ir-tree-dir", PATH, FIELD(print_directory), "DIRECTORY", "print to files there"},
};
// clang-format on

// The position of `value` among words between bars, or -1.
static int choice(const char *choices, const char *value) {
  for (int i = 0; *choices; i++) {
    size_t length = strcspn(choices, "|");
    if (length == strlen(value) && strncmp(choices, value, length) == 0) return i;
    choices += length + (choices[length] == '|');
  }
  return -1;
}

static bool set_flag(PtoAsOptions *options, const Flag *flag, const char *value) {
  void *field = (char *)options + flag->field;
  int index = choice(flag->values ? flag->values : "false|true|0|1", value);
  switch (flag->kind) {
  case SWITCH: *(bool *)field = index % 2; break;
  case LEVEL: options->given_addresses = index == 2; break;
  case DEBUG: options->sync_debug = index; break;
  case PATH: *(const char **)field = value; return *value;
  case ARCH: options->target = value; return target_named(value);
  }
  return index >= 0;
}

int pto_as_read_flag(PtoAsOptions *options, char *const *words, PtoError *error) {
  if (words[0][0] != '-') return 0;
  const char *name = words[0] + 1 + (words[0][1] == '-');
  size_t length = strcspn(name, "=");
  for (const Flag *flag = flags; flag < flags + COUNT(flags); flag++) {
    if (strncmp(flag->name, name, length) != 0 || flag->name[length]) continue;
    bool takes_next = !name[length] && flag->kind != SWITCH;
    const char *value = name[length] ? name + length + 1 : takes_next ? words[1] : "true";
    if (value && set_flag(options, flag, value)) return 1 + takes_next;
    snprintf(error->message, sizeof error->message, "--%s takes %s, not '%s'", flag->name,
             flag->values ? flag->values : "true|false", value ? value : "");
    return -1;
  }
  return 0;
}

void pto_as_describe_flags(MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  for (const Flag *flag = flags; flag < flags + COUNT(flags); flag++) {
    const char *usage =
        flag->values ? arena_printf(&arena, "%s=%s", flag->name, flag->values) : flag->name;
    text_line(&text, "  --%-33s %s", usage, flag->help);
  }
  write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
}
