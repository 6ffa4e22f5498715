// Loads and stores of single values come by the million, so adjacent ones are checked together.
// They also go through the core's cache, which writes whole lines back.
#include "check/checker.h"
#include "ptoc/pointers.h"

#include <dlfcn.h>

enum { LINE_BYTES = 64 };

// A pointer this near to a tensor has missed it. An allocator keeps the first margin free. A chip's
// kernel has no heap, so the second holds only what the checker knows of.
enum { MARGIN = 8, CHIP_MARGIN = 4096 };

void scalars_reset(Checker *checker) {
  ScalarChecker *scalars = &checker->scalars;
  scalars->stream_count = 0;
  scalars->storing = NULL;
  scalars->announced = (Range){0};
  scalars->dirty.count = 0;
}

// Cache lines.

typedef struct DirtyLine DirtyLine;

static void soil_line(Checker *checker, const Visit *visit, Range bytes, uintptr_t address) {
  uintptr_t begin = address - (address - visit->area->range.begin) % LINE_BYTES;
  uintptr_t first = bytes.begin > begin ? bytes.begin - begin : 0;
  uintptr_t end = bytes.end - begin < LINE_BYTES ? bytes.end - begin : LINE_BYTES;
  DirtyLine line = {visit->area, begin, visit->event};
  line.event.digest = UINT64_MAX >> (LINE_BYTES - (end - first)) << first;
  size_t count = checker->scalars.dirty.count;
  DirtyLine *lines = checker->scalars.dirty.items;
  if (count && lines[count - 1].begin == begin)
    line.event.digest |= lines[count - 1].event.digest, lines[count - 1] = line;
  else if (!VECTOR_PUSH(&checker->scalars.dirty, line)) checker->run->findings.exhausted = true;
}

// Cores that write the very same bytes of a line lose nothing.
static History *write_line(void *context, History *old, Patch part) {
  Visit *visit = context;
  const Event *other = &old->event;
  if (other->effect != UNTOUCHED && other->digest != visit->event.digest &&
      visit_is_foreign(visit, other) && !visit_follows(visit, other)) {
    uint64_t mask = visit->event.digest;
    report_trouble(visit, &(Trouble){SHARES_LINE,
                                     *other,
                                     {part.begin + (uintptr_t)__builtin_ctzll(mask),
                                      part.begin + LINE_BYTES - (uintptr_t)__builtin_clzll(mask)}});
  }
  History *new = shadow_new_history(visit->shadow, &visit->event, NULL);
  return new ? new : old;
}

static int by_line_and_tick(const void *x, const void *y) {
  const DirtyLine *a = x, *b = y;
  if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
  return (a->event.tick > b->event.tick) - (a->event.tick < b->event.tick);
}

// Whoever shares a line that this core has filled also shares bytes, and is reported for those.
void scalars_write_back(Checker *checker) {
  DirtyLine *lines = checker->scalars.dirty.items;
  size_t count = checker->scalars.dirty.count;
  if (!count) return;
  qsort(lines, count, sizeof *lines, by_line_and_tick);
  pthread_mutex_lock(&checker->run->lock);
  for (DirtyLine *line = lines; line < lines + count; line++) {
    if (line + 1 < lines + count && line[1].begin == line->begin) {
      line[1].event.digest |= line->event.digest;
    } else if (line->event.digest != UINT64_MAX) {
      Visit visit;
      visit_init(&visit, checker, NULL, (PtoSite){0}, PTO_PIPE_S, WRITES);
      visit.event = line->event, visit.area = line->area, visit.shadow = &line->area->lines;
      shadow_update(visit.shadow, (Patch){line->begin, LINE_BYTES, 1, 0}, write_line, &visit);
    }
  }
  pthread_mutex_unlock(&checker->run->lock);
  checker->scalars.dirty.count = 0;
}

// Streams.

static uint64_t mix(uint64_t digest, uint64_t word) {
  digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return digest ^ digest >> 29;
}

// Of eight bytes at most.
static uint64_t word_at(uintptr_t begin, uintptr_t end) {
  uint64_t word = 0;
  memcpy(&word, pointer_to(begin), end - begin < sizeof word ? end - begin : sizeof word);
  return word;
}

// The checker hears of a store before it happens, and sees its value when it next hears anything.
static void see_stored_value(ScalarChecker *scalars) {
  Stream *stream = scalars->storing;
  if (!stream) return;
  Range target = scalars->target;
  stream->changes |= target.end - target.begin > sizeof(uint64_t) ||
                     word_at(target.begin, target.end) != scalars->before;
  for (uintptr_t at = target.begin; at < target.end; at += sizeof(uint64_t))
    stream->digest = mix(mix(stream->digest, at), word_at(at, target.end));
  scalars->storing = NULL;
}

// The threads of a SIMT function are on the vector pipe, and go around the scalar unit's cache.
static void check_stream(Checker *checker, const Stream *stream) {
  Visit visit;
  PtoPipe pipe = checker->tile_core && checker->tile_core->threads ? PTO_PIPE_V : PTO_PIPE_S;
  checker->issued[pipe]++;
  visit_init(&visit, checker, stream->name, stream->site, pipe, stream->writes ? WRITES : READS);
  visit.is_copy = stream->is_copy;
  visit.needs_value = true;
  if (stream->space != GLOBAL) {
    PtoTile tile = {.type = &(PtoTileType){.space = stream->space}};
    visit.tile = &tile;
    if (checker->is_joined) pthread_mutex_lock(&checker->task->lock);
    visit_patch(&visit, patch_of(stream->range));
    if (checker->is_joined) pthread_mutex_unlock(&checker->task->lock);
    return;
  }
  visit.event.is_poll = !stream->writes && (checker->has_flushed || !stream->is_cached);
  visit.event.digest = stream->digest;
  visit.outcome = stream->changes ? CHANGES : KEEPS;
  pthread_mutex_lock(&checker->run->lock);
  global_aim(&visit, stream->range.begin);
  visit_patch(&visit, patch_of(stream->range));
  pthread_mutex_unlock(&checker->run->lock);
  if (!stream->writes || !stream->is_cached || !checker->core || checker->chip->is_host) return;
  if (pipe == PTO_PIPE_V) return;
  soil_line(checker, &visit, stream->range, stream->range.begin);
  soil_line(checker, &visit, stream->range, stream->range.end - 1);
}

// Reads of what is being written are left out, so those that remain came before the writes.
void scalars_settle(Checker *checker) {
  ScalarChecker *scalars = &checker->scalars;
  see_stored_value(scalars);
  for (int writes = 0; writes < 2; writes++)
    for (int i = 0; i < scalars->stream_count; i++)
      if (scalars->streams[i].writes == writes) check_stream(checker, &scalars->streams[i]);
  scalars->stream_count = 0;
}

static bool continues(const Stream *stream, const Stream *access) {
  return stream->site.file == access->site.file && stream->site.line == access->site.line &&
         stream->writes == access->writes && access->range.begin <= stream->range.end &&
         access->range.end >= stream->range.begin && range_holds(stream->limits, access->range);
}

void scalars_add(Checker *checker, const Stream *access) {
  ScalarChecker *scalars = &checker->scalars;
  see_stored_value(scalars);
  if (checker->held) values_drop_scalar(checker);
  Range range = access->range;
  Stream *found = NULL;
  for (Stream *stream = scalars->streams; stream < scalars->streams + scalars->stream_count;
       stream++) {
    if (stream->writes && !access->writes && range_holds(stream->range, range)) return;
    if (stream->writes && !access->writes && range_meets(stream->range, range)) {
      scalars_settle(checker);
      found = NULL;
    } else if (continues(stream, access)) {
      found = stream;
    }
  }
  if (!found && scalars->stream_count == MAX_STREAMS) scalars_settle(checker);
  if (!found) *(found = &scalars->streams[scalars->stream_count++]) = *access;
  if (range.begin < found->range.begin) found->range.begin = range.begin;
  if (range.end > found->range.end) found->range.end = range.end;
  if (!access->writes) return;
  scalars->storing = found, scalars->target = range;
  scalars->before = word_at(range.begin, range.end);
}

// Where they come from.

bool scalars_step(Checker *checker, PtoStep *step) {
  PtoOpcode opcode = step->call->opcode;
  if (opcode != PTO_OP_load_scalar && opcode != PTO_OP_store_scalar) return false;
  Stream access = {step->name,
                   step->call->site,
                   opcode == PTO_OP_store_scalar,
                   !step->call->options[1],
                   .space = GLOBAL,
                   .limits = {0, UINTPTR_MAX}};
  if (step->access_count != 1 || !view_range(&step->accesses[0].view, &access.range)) return false;
  if (step->accesses[0].tile) access.space = step->accesses[0].tile->type->space;
  Reach reach = checker->core && access.space == GLOBAL
                    ? bounds_check(checker->core, step, step->accesses, &access.limits)
                    : SHARED;
  if (reach == PRIVATE) return false;
  if (reach == SHARED) scalars_add(checker, &access);
  checker->scalars.announced = access.range;
  return true;
}

static bool is_near_a_tensor(const Task *task, Range range, uintptr_t margin) {
  for (int i = 0; i < task->tensor_count; i++) {
    const PtoTensor *tensor = &task->tensors[i];
    if (range.end + margin > tensor->address &&
        range.begin < tensor->address + tensor->size + margin)
      return true;
  }
  return false;
}

static bool lies_in(const void *memory, size_t size, Range range) {
  return range.begin - (uintptr_t)memory < size;
}

// The kernel's arguments and registers, memory that its cores share, or a library's variables.
static bool is_the_kernels_own(const Core *core, Range range) {
  const Task *task = core->task;
  if (lies_in(core, sizeof *core, range) || lies_in(core->tiles, sizeof *core->tiles, range) ||
      lies_in(task->tensors, (size_t)task->tensor_count * sizeof *task->tensors, range))
    return true;
  pthread_mutex_lock(&core->scheduler->lock);
  const Shared *shared = task->shared;
  while (shared && !lies_in(shared->data, shared->size, range)) shared = shared->next;
  pthread_mutex_unlock(&core->scheduler->lock);
  return shared || dladdr(pointer_to(range.begin), &(Dl_info){0});
}

static bool has_missed(const Checker *checker, Range range) {
  const Core *core = checker->core;
  return is_near_a_tensor(core->task, range, checker->chip->is_host ? MARGIN : CHIP_MARGIN) &&
         !is_the_kernels_own(core, range);
}

// Stops the block if it may not make the access.
static bool is_shared(Checker *checker, Stream *access) {
  Reach reach = bounds_find(checker->core, access->range, access->writes, &access->limits);
  if (reach != NOWHERE) return reach == SHARED;
  if (!has_missed(checker, access->range)) return false;
  PtoCall call = {.site = findings_site(&checker->run->findings, access->site)};
  PtoStep step = {checker->tile_core, &call, .name = access->name};
  Patch bytes = patch_of(access->range);
  PtoAccess described = {
      access->writes ? PTO_WRITE : PTO_READ,
      .view = pto_view_strided(pointer_to(bytes.begin), PTO_U8, 1, (int64_t)bytes.length, 0, 1)};
  reach = bounds_check(checker->core, &step, &described, &access->limits);
  if (pto_core_failed(checker->tile_core)) pto_block_yield(); // which ends the block
  return reach == SHARED;
}

Stream scalars_of_pointer(Range range, int how, const void *code) {
  bool writes = how & PTO_POINTER_WRITES;
  return (Stream){writes ? "a store" : "a load",       {code, LINE_OF_CODE}, writes,        true,
                  .is_copy = how & PTO_POINTER_COPIES, .space = GLOBAL,      .range = range};
}

void scalars_see(Checker *checker, Range range, int how, const void *code) {
  Range *announced = &checker->scalars.announced;
  if (range.begin == announced->begin && range.end == announced->end)
    return (void)(*announced = (Range){0});
  Stream access = scalars_of_pointer(range, how, code);
  for (int space = 0; space < PTO_TILE_SPACES; space++) {
    PtoMemory memory = checker->tile_core->spaces[space];
    if (range.begin - (uintptr_t)memory.data >= memory.size) continue;
    access.space = space;
    access.limits = (Range){(uintptr_t)memory.data, (uintptr_t)memory.data + memory.size};
    return scalars_add(checker, &access);
  }
  comm_see_pointer(checker, &access);
  if (is_shared(checker, &access)) scalars_add(checker, &access);
}
