// pto-as's flags, spelled as LLVM's tools take them: one dash or two, and `=value` or ` value`.
#include "ptoc/assembler.h"
#include "support/text.h"
#include "target/target.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  // MOOT chooses among algorithms of PTOAS where there is only one here, or is for VPTO alone.
  enum { SWITCH, TEXT, ARCH, LEVEL, DEBUG, SYNC, EVENTS, BACKEND, MOOT, VPTO } kind;
  size_t field;       // of a switch or a text; or else the PtoAsSync
  const char *values; // words between bars, or a name in capitals for any; NULL for a switch
  const char *help;   // NULL: not listed
} Flag;

#define FIELD(name) offsetof(PtoAsOptions, name)
// clang-format off
static const Flag flags[] = {
    {"pto-arch", ARCH, 0, "a2|a3|a5|cpu", "the target; by default the module's own, or else a3"},
    {"pto-level", LEVEL, 0, "level1|level2|level3", "level3: addresses are given, not planned"},
    {"pto-backend", BACKEND, 0, "emitc|vpto", "either gives C++"},
    {"enable-insert-sync", SYNC, PTO_AS_FLAGS, NULL, "schedule, and add flags and barriers"},
    {"enable-graph-sync-solver", SYNC, PTO_AS_FLAGS, NULL, "the same"},
    {"enable-inject-barrier-all-sync", SYNC, PTO_AS_BARRIERS, NULL, "put a barrier before each instruction"},
    {"enable-bufid_sync", SYNC, PTO_AS_TOKENS, NULL, "on a5, order the pipes with get_buf and rls_buf"},
    {"graph-sync-solver-event-id-max", EVENTS, 0, "COUNT", "use at most so many events between two pipes"},
    {"enable-op-fusion", SWITCH, FIELD(may_fuse), NULL, "on a5, group vector instructions and mark last uses"},
    {"disable-schedule", SWITCH, FIELD(keep_order), NULL, "keep instructions in their order"},
    {"disable-infer-layout", SWITCH, FIELD(keep_layouts), NULL, "take a view without a layout as nd"},
    {"emit-addptr-trace", SWITCH, FIELD(trace_addptr), NULL, "comment on pointer arithmetic"},
    {"pto-insert-sync-debug", DEBUG, 0, "0|1|2|3", "above 0: print the hazards"},
    {"enable-bufid-sync-debug", DEBUG, 0, NULL, "likewise"},
    {"mlir-print-ir-before", TEXT, FIELD(print_before), "PASSES", "print the IR before these passes"},
    {"mlir-print-ir-after", TEXT, FIELD(print_after), "PASSES", "print the IR after them"},
    {"mlir-print-ir-before-all", SWITCH, FIELD(print_before_all), NULL, "print the IR before each pass"},
    {"mlir-print-ir-after-all", SWITCH, FIELD(print_after_all), NULL, "print the IR after each pass"},
    {"mlir-print-ir-module-scope", SWITCH, FIELD(print_module_scope), NULL, "print the whole module"},
    {"mlir-print-ir-tree-dir", TEXT, FIELD(print_directory), "DIRECTORY", "print to files there"},
    {"plan-memory-impl", MOOT, 0, "legacy|modern", "either means the one planner"},
    {"plan-memory-order-by-size", MOOT, 0, NULL, NULL},
    {"enable-shape-inference", MOOT, 0, NULL, NULL},
    {"enable-vfsim-costmodel-optimization", MOOT, 0, NULL, NULL},
    {"enable-tile-op-expand", MOOT, 0, NULL, NULL},
    {"enable-vexpdif-fusion", MOOT, 0, NULL, NULL},
    {"enable-unroll-after-loop-fusion", MOOT, 0, NULL, NULL},
    {"enable-vpto-soft-postupdate", MOOT, 0, NULL, NULL},
    {"enable-bisheng-vec-misched", MOOT, 0, NULL, NULL},
    {"simt-fastmath", MOOT, 0, NULL, NULL},
    {"bisheng-vf-auto-sync", MOOT, 0, "MODE", NULL},
    {"vpto-scheduler", MOOT, 0, "MODE", NULL},
    {"vpto-lowering-strategy", MOOT, 0, "post-update|no-post-update", NULL},
    {"vpto-fix-vfsimt-size", MOOT, 0, "auto|off|verify", NULL},
    {"cann-output-version", MOOT, 0, "VERSION", NULL},
    {"emit-vpto", VPTO, 0, NULL, NULL},
    {"emit-vpto-llvm-ir", VPTO, 0, NULL, NULL},
    {"vpto-print-ir", VPTO, 0, NULL, NULL},
    {"dump-vpto-ir", VPTO, 0, NULL, NULL},
    {"dump-vfsim-unroll-test", VPTO, 0, NULL, NULL},
    {"pto-print-seam-ir", VPTO, 0, NULL, NULL},
    {"pto-seam-ir-file", VPTO, 0, "FILE", NULL},
};
// clang-format on

// The position of `value` among words between bars, or -1.
static int choice(const char *choices, const char *value) {
  if (*choices >= 'A' && *choices <= 'Z') return *value ? 0 : -1;
  for (int i = 0; *choices; i++) {
    size_t length = strcspn(choices, "|");
    if (length == strlen(value) && strncmp(choices, value, length) == 0) return i;
    choices += length + (choices[length] == '|');
  }
  return -1;
}

static bool refuse(PtoError *error, const Flag *flag, const char *reason) {
  snprintf(error->message, sizeof error->message, "--%s %s", flag->name, reason);
  return false;
}

static bool set_flag(PtoAsOptions *options, const Flag *flag, const char *value, PtoError *error) {
  void *field = (char *)options + flag->field;
  int index = choice(flag->values ? flag->values : "false|true|0|1", value);
  char *end = NULL;
  if (flag->kind == VPTO)
    return refuse(error, flag,
                  "asks for the output of PTOAS's VPTO back end; here every op becomes C++");
  switch (flag->kind) {
  case SWITCH: *(bool *)field = index % 2; break;
  case LEVEL: options->given_addresses = index == 2; break;
  case DEBUG: options->sync_debug = flag->values ? index : index % 2; break;
  case TEXT: *(const char **)field = value; break;
  case ARCH:
    options->target = index == 0 ? "a3" : value;
    index = target_named(options->target) ? 0 : -1;
    break;
  case EVENTS:
    options->most_events = (int)MIN(MAX(strtol(value, &end, 10), 0), INT16_MAX);
    index = *end || !options->most_events ? -1 : 0;
    break;
  case SYNC:
    if (index % 2 == 1 && options->insert_sync && options->sync != flag->field)
      return refuse(error, flag, "excludes the other ways to add synchronisation");
    if (index % 2 == 1) options->sync = flag->field;
    if (options->sync == flag->field) options->insert_sync = index % 2;
    break;
  default: break;
  }
  if (index < 0)
    snprintf(error->message, sizeof error->message, "--%s takes %s, not '%s'", flag->name,
             flag->values ? flag->values : "true|false", value);
  return index >= 0;
}

int pto_as_read_flag(PtoAsOptions *options, char *const *words, PtoError *error) {
  if (words[0][0] != '-') return 0;
  const char *name = words[0] + 1 + (words[0][1] == '-');
  size_t length = strcspn(name, "=");
  for (const Flag *flag = flags; flag < flags + COUNT(flags); flag++) {
    if (strncmp(flag->name, name, length) != 0 || flag->name[length]) continue;
    bool takes_next = !name[length] && flag->values;
    const char *value = name[length] ? name + length + 1 : takes_next ? words[1] : "true";
    return set_flag(options, flag, value ? value : "", error) ? 1 + takes_next : -1;
  }
  return 0;
}

void pto_as_describe_flags(MlirStringCallback write, void *data) {
  Arena arena = {0};
  Text text = {.arena = &arena};
  for (const Flag *flag = flags; flag < flags + COUNT(flags); flag++) {
    const char *usage =
        flag->values ? arena_printf(&arena, "%s=%s", flag->name, flag->values) : flag->name;
    if (flag->help) text_line(&text, "  --%-36s %s", usage, flag->help);
  }
  write(mlirStringRefCreate(text.at, text.len), data);
  arena_free(&arena);
}
