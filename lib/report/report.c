// A report is the page's own code, followed by the files that it shows. Each is compressed and
// written in base64, so nothing that a user named can be taken for markup.
// ccache:disable, since it does not see what is embedded
#include "ptoc/report.h"
#include "ptoc/compiler.h"
#include "report/parts.h"
#include "support/system.h"
#include <dirent.h>
#include <errno.h>
#include <mlir-c/Diagnostics.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { PROFILE_FORMAT = 2, MOST_RUNS = 2 };

#pragma clang diagnostic ignored "-Wc23-extensions"
static const unsigned char markup[] = {
#embed "page/page.html"
};
static const unsigned char script[] = {
#embed "page/elements.js" suffix(, )
#embed "page/runs.js" suffix(, )
#embed "page/lanes.js" suffix(, )
#embed "page/bounds.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/kernels.js" suffix(, )
#embed "page/compiler.js" suffix(, )
#embed "page/values.js" suffix(, )
#embed "page/main.js"
};

typedef struct {
  Arena *arena;
  Text page;
  size_t run;
} Report;

static void append_base64(Text *text, const unsigned char *bytes, size_t count) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < count; at += 3) {
    uint32_t bits = 0;
    char group[4];
    for (size_t i = 0; i < 3; i++) bits = bits << 8 | (at + i < count ? bytes[at + i] : 0);
    for (size_t i = 0; i < 4; i++)
      group[i] = (char)(at + i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=');
    text_append(text, group, sizeof group);
  }
}

static void add_part(Report *report, const char *name, const char *contents) {
  uLongf size = compressBound(strlen(contents));
  unsigned char *packed = arena_alloc(report->arena, size);
  compress2(packed, &size, (const Bytef *)contents, strlen(contents), Z_BEST_SPEED);
  text_printf(&report->page, "<script type=\"text/plain\" data-run=\"%zu\" data-name=\"",
              report->run);
  append_base64(&report->page, (const unsigned char *)name, strlen(name));
  text_printf(&report->page, "\">");
  append_base64(&report->page, packed, size);
  text_printf(&report->page, "</script>\n");
}

// Takes the JSON.
static void add_json(Report *report, const char *name, cJSON *json) {
  char *text = cJSON_PrintUnformatted(json);
  if (text) add_part(report, name, text);
  cJSON_free(text);
  cJSON_Delete(json);
}

// Gives the file's text, or NULL with errno set.
static const char *add_file(Report *report, const char *folder, const char *name) {
  Text text = {.arena = report->arena};
  errno = read_file(arena_printf(report->arena, "%s/%s", folder, name), &text);
  if (errno) return NULL;
  add_part(report, name, text_string(&text));
  return text_string(&text);
}

// Each .pto file also gets a map of its memory.
static void add_folder(Report *report, const char *program, const char *folder, Context context) {
  struct dirent **entries;
  int count =
      scandir(arena_printf(report->arena, "%s/%s", program, folder), &entries, NULL, alphasort);
  for (int i = 0; i < count; i++) {
    const char *name = arena_printf(report->arena, "%s/%s", folder, entries[i]->d_name);
    const char *suffix = strrchr(name, '.');
    free(entries[i]);
    if (!add_file(report, program, name) || !suffix || strcmp(suffix, ".pto") != 0) continue;
    const char *path = arena_printf(report->arena, "%s/%s", program, name);
    add_json(report, arena_printf(report->arena, "%s.memory", name),
             describe_memory(report->arena, context, path));
  }
  if (count >= 0) free((void *)entries);
}

// The text at "model.py:12", or NULL. Only such lines of the user's files enter a report.
static const char *source_line(Arena *arena, const char *location) {
  const char *colon = strrchr(location, ':');
  if (!colon) return NULL;
  const char *path = arena_printf(arena, "%.*s", (int)(colon - location), location);
  Text file = {.arena = arena};
  struct stat status; // a source that came through a pipe would be waited for
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || read_file(path, &file)) return NULL;
  const char *line = text_string(&file);
  for (long rest = strtol(colon + 1, NULL, 10); line && rest > 1; rest--)
    if ((line = strchr(line, '\n'))) line++;
  return line ? arena_printf(arena, "%.*s", (int)strcspn(line, "\r\n"), line) : NULL;
}

static void add_lines(Arena *arena, const cJSON *located, cJSON *lines) {
  for (const cJSON *item = located ? located->child : NULL; item; item = item->next) {
    const char *location = cJSON_GetStringValue(cJSON_GetObjectItem(item, "location"));
    if (!location || cJSON_GetObjectItemCaseSensitive(lines, location)) continue;
    const char *line = source_line(arena, location);
    if (line) cJSON_AddStringToObject(lines, location, line);
  }
}

static cJSON *source_lines(Arena *arena, const char *manifest) {
  cJSON *lines = cJSON_CreateObject(), *root = manifest ? cJSON_Parse(manifest) : NULL;
  add_lines(arena, cJSON_GetObjectItem(root, "kernels"), lines);
  add_lines(arena, cJSON_GetObjectItem(root, "submits"), lines);
  cJSON_Delete(root);
  return lines;
}

static MlirLogicalResult ignore(MlirDiagnostic diagnostic, void *data) {
  (void)diagnostic, (void)data;
  return mlirLogicalResultSuccess();
}

static void add_program(Report *report, const char *program, const char *scratch) {
  Context context = pto_context_create();
  mlirContextAttachDiagnosticHandler(context, ignore, NULL, NULL);
  add_json(report, "lines.json",
           source_lines(report->arena, add_file(report, program, "manifest.json")));
  add_json(report, "graphs.json", draw_levels(report->arena, context, program, scratch));
  static const char *const folders[] = {"kernels", "ir", "passes"};
  for (size_t i = 0; i < COUNT(folders); i++) add_folder(report, program, folders[i], context);
  mlirContextDestroy(context);
}

static bool add_run(Report *report, const char *folder, const char *scratch, PtoError *error) {
  static const char *const traces[] = {"merged_swimlane.json",
                                       "CostModelSimulationOutput/merged_swimlane.json",
                                       "CostModelSimulationOutput/pipe_trace.json", "advice.json"};
  bool has_values = add_file(report, folder, "values.json");
  const char *text = add_file(report, folder, "profile.json");
  if (!text && has_values) return true;
  if (!text) return pto_fail(error, "cannot read %s/profile.json: %s", folder, strerror(errno));
  cJSON *profile = cJSON_Parse(text);
  const char *program = cJSON_GetStringValue(cJSON_GetObjectItem(profile, "program"));
  bool known =
      program && cJSON_GetNumberValue(cJSON_GetObjectItem(profile, "format")) == PROFILE_FORMAT;
  if (known) add_program(report, program, scratch);
  cJSON_Delete(profile);
  for (size_t i = 0; i < COUNT(traces); i++) add_file(report, folder, traces[i]);
  return known ||
         pto_fail(error, "%s/profile.json is not a profile of format %d", folder, PROFILE_FORMAT);
}

static bool save(const Text *page, const char *scratch, const char *path, PtoError *error) {
  FILE *file = fopen(scratch, "we");
  bool written = file && fwrite(page->at, 1, page->len, file) == page->len;
  if (file && fclose(file) == 0 && written && rename(scratch, path) == 0) return true;
  pto_fail(error, "cannot write %s: %s", path, strerror(errno));
  unlink(scratch);
  return false;
}

bool pto_write_report(const char *const *folders, size_t count, const char *path, PtoError *error) {
  if (count < 1 || count > MOST_RUNS)
    return pto_fail(error, "a report shows one run or two, not %zu", count);
  Arena arena = {0};
  Report report = {&arena, .page = {.arena = &arena}};
  const char *scratch = arena_printf(&arena, "%s.%d.part", path, gettid());
  text_append(&report.page, (const char *)markup, sizeof markup);
  bool ok = true;
  for (; ok && report.run < count; report.run++)
    ok = add_run(&report, folders[report.run], scratch, error);
  text_printf(&report.page, "<script>\n\"use strict\";\n%.*s</script>\n", (int)sizeof script,
              script);
  ok = ok && save(&report.page, scratch, path, error);
  arena_free(&arena);
  return ok;
}
