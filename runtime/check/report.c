// Puts faults into words.
#include <string.h>

#include "check/checker.h"

static const char problems[INVALID + 1]; // their addresses tell them apart

static void append_place(const Checker *checker, PtoError *text) {
  if (checker->core) core_append(text, checker->core);
  else if (checker->number == ORCHESTRATION) error_append(text, "the orchestration");
  if (*text->message) error_append(text, ": ");
}

void report(const Checker *checker, const char *name, PtoSite site, const char *format, ...) {
  Findings *findings = &checker->run->findings;
  FaultKey key = {format, .names = {name}, .sites = {site}};
  if (!findings_want(findings, &key, checker->place)) return;
  PtoError text = {""};
  append_place(checker, &text);
  error_append(&text, "%s: %s: ", source_of_step(site).text, name);
  va_list arguments;
  va_start(arguments, format);
  error_append_list(&text, format, arguments);
  va_end(arguments);
  findings_add(findings, &(Finding){key, checker->place, text.message});
}

static const char *verb(const Event *event) {
  static const char *const verbs[] = {
      [READS] = "reads",  [ADDS] = "adds to",           [REPEATS] = "writes", [WRITES] = "writes",
      [FILLS] = "writes", [SPOILS] = "uses as scratch", [FREES] = "frees"};
  return verbs[event->effect];
}

static void append_bytes(const Visit *visit, Range bytes, PtoError *text) {
  const Checker *checker = visit->checker, *receiver = visit->receiver;
  if (visit->area && !checker->core) return global_describe(visit->area, bytes, text);
  if (visit->area) return bounds_describe(checker->core, bytes, text);
  if (!visit->tile)
    return error_append(text, "%" PRIuPTR " bytes of a temporary", bytes.end - bytes.begin);
  const PtoTileType *type = visit->tile->type;
  const PtoCore *home = (receiver ? receiver : checker)->tile_core;
  uintptr_t base =
      (uintptr_t)(type->automatic ? visit->tile->address : home->spaces[type->space].data);
  error_append(text, "bytes %" PRIuPTR " to %" PRIuPTR " of %s %s %s", bytes.begin - base,
               bytes.end - base, type->automatic ? "a" : "the", pto_space_name(type->space),
               type->automatic ? "tile" : "space");
  if (receiver && receiver->number == CUBE_CORE) error_append(text, " of the cube core");
  else if (receiver) error_append(text, " of vector core %d", receiver->number);
}

// Within a task.

static void append_event(const Visit *visit, const Event *event, PtoError *text) {
  error_append(text, "%s (%s:%d", event->name, event->site.file, event->site.line);
  if (!visit->checker->sequential) error_append(text, ", %s", pipe_name(event->pipe));
  if (event->block != visit->event.block) error_append(text, ", block %d", event->block);
  if (event->core == visit->event.core) error_append(text, ")");
  else if (event->core == CUBE_CORE) error_append(text, ", cube core)");
  else error_append(text, ", vector core %d)", event->core);
}

// The name of an access by the scalar pipe has an article.
static const char *noun(const Event *event) {
  return event->name && strncmp(event->name, "a ", 2) == 0 ? event->name + 2 : event->name;
}

static void append_remedy(const Visit *visit, const Event *first, PtoError *text) {
  const Event *second = &visit->event;
  if (first->block != second->block)
    error_append(text, "Give each block its own bytes, or put a SYNCALL between the two");
  else if (first->core != second->core)
    error_append(text, "Send a FIFO entry or a flag between the cores, from %s after the first",
                 pipe_name(first->pipe));
  else if (first->pipe == second->pipe)
    error_append(text, "Put pipe_barrier(%s) between the two", pipe_name(first->pipe));
  else
    error_append(
        text, "Put set_flag(%s, %s, EVENT_ID%d) after the %s, and its wait_flag before the %s",
        pipe_name(first->pipe), pipe_name(second->pipe),
        pipes_free_event(visit->checker, first->pipe, second->pipe), noun(first), noun(second));
}

static const char line_remedy[] =
    "A core writes a whole line back, so one of the stores may be lost. Keep the scalars of "
    "different cores in different lines of 64 bytes";

static void append_trouble(const Visit *visit, const Trouble *trouble, PtoSite site,
                           PtoError *text) {
  const Event *other = &trouble->other;
  append_place(visit->checker, text);
  // An access through a pointer is settled later, when the kernel may be on another line.
  if (visit->event.site.line == LINE_OF_CODE) error_append(text, "%s:%d", site.file, site.line);
  else error_append(text, "%s", source_of_step(site).text);
  error_append(text, ": %s: ", visit->event.name);
  if (!visit->checker->sequential) error_append(text, "on %s, ", pipe_name(visit->event.pipe));
  error_append(text, "%s ", verb(&visit->event));
  append_bytes(visit, trouble->bytes, text);
  if (trouble->problem == ON_SCRATCH) return error_append(text, ", which it also uses as scratch");
  if (other->effect == UNTOUCHED) return error_append(text, ", which nothing has written");
  if (trouble->problem == INVALID)
    error_append(text,
                 ", outside the tile's valid region of %" PRId64 "x%" PRId64 "; they hold what ",
                 visit->tile->valid_rows, visit->tile->valid_cols);
  else error_append(text, trouble->problem == SHARES_LINE ? ", in a cache line that " : ", which ");
  append_event(visit, other, text);
  switch (trouble->problem) {
  case INVALID: return error_append(text, " has left there");
  case UNDEFINED: return error_append(text, " has overwritten as scratch");
  case NO_BARRIER:
    return error_append(text,
                        " writes in the same vector function. Put mem_bar(%s) between the two",
                        visit->event.effect == READS ? "VST_VLD" : "VST_VST");
  case FREED: return error_append(text, " has given back to its FIFO");
  case SHARES_LINE: return error_append(text, " writes too. %s", line_remedy);
  default:
    error_append(text, " %s, and nothing orders the two. ", verb(other));
    append_remedy(visit, other, text);
    if (!visit->checker->core)
      error_append(text, ". If they are in two kernels, call pto_host_end_kernel() between those");
  }
}

// Between tasks. The later of the two is at fault, whichever has run first.

static void append_task(const Visit *visit, const Event *event, PtoError *text) {
  if (event->core == ORCHESTRATION) error_append(text, "the orchestration");
  else label_append(text, &visit->run->graph.labels.items[event->task]);
}

static void append_race(const Visit *visit, const Trouble *trouble, const Event *first,
                        const Event *second, PtoError *text) {
  append_task(visit, second, text);
  if (second->name)
    error_append(text, ": %s:%d: %s", second->site.file, second->site.line, second->name);
  error_append(text, ": %s ", verb(second));
  global_describe(visit->area, trouble->bytes, text);
  if (first->effect == UNTOUCHED) return error_append(text, ", which nothing has written");
  error_append(text, ", and nothing orders it after ");
  append_task(visit, first, text);
  if (first->name)
    error_append(text, ", whose %s (%s:%d)", first->name, first->site.file, first->site.line);
  else error_append(text, ", which");
  if (trouble->problem == SHARES_LINE)
    return error_append(text, " writes to the same cache line. %s", line_remedy);
  error_append(text, " %s some of the same bytes. ", verb(first));
  if (second->core == ORCHESTRATION)
    error_append(text, "Use get_tensor_data or set_tensor_data, on a tensor that is not manual");
  else error_append(text, "Give it a dependency on that task");
  if (first->effect == READS && !pto_chips[visit->run->scheduler->program->chip].is_host)
    error_append(text, ": simpler orders no write after a read");
}

// What a task has only declared is known by the task's kernel and line.
static void set_party(const Visit *visit, FaultKey *key, int party, const Event *event) {
  const TaskLabel *label = event->name ? NULL : &visit->run->graph.labels.items[event->task];
  key->names[party] = label ? label->name : event->name;
  key->sites[party] = label ? (PtoSite){label->site.file, label->site.line} : event->site;
}

void report_trouble(const Visit *visit, const Trouble *given) {
  Findings *findings = &visit->run->findings;
  Trouble trouble = *given;
  Event event = visit->event;
  event.site = findings_site(findings, event.site);
  trouble.other.site = findings_site(findings, trouble.other.site);
  const Event *first = &trouble.other, *second = &event;
  bool has_other = first->effect != UNTOUCHED;
  bool between_tasks = !visit->checker ||
                       (has_other && (first->task != second->task || first->core == ORCHESTRATION ||
                                      second->core == ORCHESTRATION));
  if (between_tasks && first->task > second->task) first = &event, second = &trouble.other;

  FaultKey key = {&problems[trouble.problem], .is_mutual = visit_is_foreign(visit, &trouble.other)};
  set_party(visit, &key, 0, second);
  if (has_other) set_party(visit, &key, 1, first);
  Place place = {second->task, second->block, second->core};
  if (!findings_want(findings, &key, place)) return;
  PtoError text = {""};
  if (between_tasks) append_race(visit, &trouble, first, second, &text);
  else append_trouble(visit, &trouble, event.site, &text);
  findings_add(findings, &(Finding){key, place, text.message});
}

// Undefined values.

const Finding *report_origin(const Visit *visit) {
  Findings *findings = &visit->run->findings;
  Trouble trouble = visit->undefined;
  PtoSite site = findings_site(findings, visit->event.site);
  trouble.other.site = findings_site(findings, trouble.other.site);
  // The operand's number stands in for the line of a write that there has not been.
  PtoSite cause = trouble.other.name ? trouble.other.site : (PtoSite){.line = visit->access};
  Finding origin = {
      {&problems[trouble.problem], {visit->event.name, trouble.other.name}, {site, cause}, false},
      .place = visit->checker->place};
  const Finding *known = findings_origin(findings, &origin);
  if (known) return known;
  PtoError text = {""};
  append_trouble(visit, &trouble, site, &text);
  origin.text = text.message;
  return findings_origin(findings, &origin);
}

const Finding *report_register(Checker *checker, const char *name, PtoSite site) {
  Findings *findings = &checker->run->findings;
  Finding origin = {{__func__, {name}, .sites = {site}}, .place = checker->place};
  const Finding *known = findings_origin(findings, &origin);
  if (known) return known;
  PtoError text = {""};
  append_place(checker, &text);
  error_append(&text, "%s: %s: reads a register that nothing has written",
               source_of_step(site).text, name);
  origin.text = text.message;
  return findings_origin(findings, &origin);
}

void report_undefined(RunChecker *run, const Finding *origin, const char *what,
                      const Event *event) {
  if (!origin || !findings_want(&run->findings, &origin->key, origin->place)) return;
  PtoError text;
  pto_fail(&text, "%s. The value reaches %s", origin->text, what);
  PtoSite site = findings_site(&run->findings, event->site);
  if (!event->name) error_append(&text, " that is the predicate of task %" PRIu64, event->task);
  else if (event->name != origin->key.names[0] || site.line != origin->key.sites[0].line)
    error_append(&text, ", through %s (%s:%d)", event->name, site.file, site.line);
  findings_add(&run->findings, &(Finding){origin->key, origin->place, text.message});
}
