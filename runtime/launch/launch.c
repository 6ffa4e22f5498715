// Makes a program of a launch, and runs it.
#include "launch/launch.h"
#include "ptoc/files.h"
#include "task/scheduler.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// An allocation this small may be a table of pointers or of sizes.
enum { TABLE_BYTES = 4096, MOST_BLOCKS = UINT16_MAX };

#define ON_A2A3(space, ...) [PTO_##space] = PTO_A2A3_##space,
#define ON_A5(space, ...) [PTO_##space] = PTO_A5_##space,
static const size_t capacities[PTO_DEVICE_COUNT][PTO_SPACE_COUNT] = {
    [PTO_CHIP_A2A3] = {PTO_CAPACITIES(ON_A2A3)}, [PTO_CHIP_A5] = {PTO_CAPACITIES(ON_A5)}};

THREAD_LOCAL uint32_t configured_blocks;
THREAD_LOCAL const Launch *orchestrated;

int pto_launch_configure(uint32_t blocks) { return configured_blocks = blocks, 0; }

// The program's functions.

static EntryConfig configure(const PtoEntryArguments *entry) {
  return (EntryConfig){entry->tensor_count};
}

// The checker lets a task that has an address among its scalars use memory that it does not
// declare.
static void orchestrate(const PtoEntryArguments *entry) {
  PtoTaskArguments arguments = {entry->tensor_count, 1, .scalars = {orchestrated->stranger}};
  for (int i = 0; i < entry->tensor_count; i++)
    arguments.tensors[i] = &entry->tensors[i], arguments.uses[i] = PTO_USE_UPDATE;
  pto_task_submit(&orchestrated->task, &arguments, NULL, &(uint32_t){0});
}

static void run_block(int64_t *unused) {
  (void)unused;
  const Core *core = core_current();
  const Launch *launch = (const Launch *)core->scheduler->program;
  launch->functions[core->kind](launch->packed);
}

// Its cores.

static bool add_kernel(Launch *launch, CoreKind kind, PtoImage *image, int cores, PtoError *error) {
  if (!image) return true;
  const PtoDeviceKernel *source = launch->source;
  int32_t id = (int32_t)launch->program.kernel_count++;
  launch->kernels[id] = (Kernel){source->name, source->symbol, launch->location, kind,
                                 INSTRUMENTED, run_block,      .merged = 1};
  for (int i = 0; i < cores; i++) launch->task.kernels[kind == CUBE ? 0 : 1 + i] = id;
  return (launch->functions[kind] = image_function(image, source->symbol, error));
}

// More blocks than clusters are meant for the vector cores one by one, if the kernel allows that.
static bool add_kernels(Launch *launch, uint32_t blocks, PtoError *error) {
  const PtoDeviceKernel *source = launch->source;
  if (blocks < 1 || blocks > MOST_BLOCKS)
    return pto_fail(error, "the number of blocks must be from 1 to %d, but is %u", MOST_BLOCKS,
                    blocks);
  bool is_single = source->scales && !source->cube && blocks > (uint32_t)launch->part->clusters;
  launch->task = (PtoLaunch){{PTO_NO_KERNEL, PTO_NO_KERNEL, PTO_NO_KERNEL}, .block_count = blocks};
  launch->digest = digest_add((uintptr_t)source, blocks);
  return add_kernel(launch, CUBE, source->cube, 1, error) &&
         add_kernel(launch, VECTOR_CORE, source->vector, is_single ? 1 : source->vector_cores,
                    error);
}

// Its tensors.

static bool is_mapped(uint64_t address) {
  uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
  return address > UINT32_MAX &&
         mincore((void *)(uintptr_t)(address - address % page), 1, &(unsigned char){0}) == 0;
}

// Gives the allocation's place among the tensors, or -1 if there is no room.
static int add_tensor(Launch *launch, const Allocation *allocation, const char *via, int ordinal) {
  size_t at = 0, *count = &launch->program.parameter_count;
  while (at < *count && (uintptr_t)launch->arguments[at].data != allocation->begin) at++;
  if (at < *count) return (int)at;
  if (at == PTO_MAX_TASK_TENSORS) return -1;
  PtoDType unit = allocation->size > UINT32_MAX ? PTO_I64 : PTO_U8; // an extent has 32 bits
  (void)snprintf(launch->names[at], sizeof *launch->names, "%spointer %d", via, ordinal);
  launch->parameters[at] = (PtoParameter){launch->names[at], unit, PTO_ANY_RANK, .written = true};
  launch->arguments[at] = (PtoArgument){
      unit, 1, {(int64_t)(allocation->size / pto_dtype_size(unit))}, {(void *)allocation->begin}};
  launch->ages[at] = memory_age(allocation);
  launch->digest = digest_add(launch->digest, allocation->size);
  return (int)(*count)++;
}

// Any word that is an address inside an allocation is taken for a pointer.
static void find_pointers(Launch *launch, const char *bytes, size_t size, const char *via) {
  int ordinal = 0;
  for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, bytes + offset, size - offset < sizeof word ? size - offset : sizeof word);
    Allocation allocation;
    bool is_known = word > UINT16_MAX && memory_find(word, &allocation);
    int tensor = is_known ? add_tensor(launch, &allocation, via, ++ordinal) : -1;
    if (tensor >= 0) word = digest_add(word - allocation.begin, (uint64_t)tensor);
    else if (is_known || (!*via && is_mapped(word))) launch->stranger = word;
    launch->digest = digest_add(launch->digest, word);
  }
}

static size_t size_of(const PtoArgument *tensor) {
  return (size_t)tensor->shape[0] * pto_dtype_size(tensor->dtype);
}

static void add_tensors(Launch *launch) {
  find_pointers(launch, launch->packed, launch->packed_size, "");
  for (size_t i = 0; i < launch->program.parameter_count; i++) {
    const PtoArgument *tensor = &launch->arguments[i];
    if (size_of(tensor) <= TABLE_BYTES)
      find_pointers(launch, tensor->data, size_of(tensor), "stored ");
  }
  memory_touch_together(launch->arguments, launch->program.parameter_count);
}

static bool prepare(Launch *launch, PtoError *error) {
  const PtoDeviceKernel *source = launch->source;
  if (strcmp(source->abi, pto_runtime_abi()) != 0)
    return pto_fail(error, "it was built for the runtime %s, and this is %s; compile it again",
                    source->abi, pto_runtime_abi());
  if (!(launch->part = pto_soc(source->chip, error))) return false;
  (void)snprintf(launch->location, sizeof launch->location, "%s:%d", source->file, source->line);
  launch->program = (PtoProgram){.name = source->name,
                                 .target = pto_chips[source->chip].name,
                                 .chip = source->chip,
                                 .is_launch = true,
                                 .accesses = INSTRUCTIONS,
                                 .clusters = launch->part->clusters,
                                 .parameters = launch->parameters,
                                 .placements = launch->placements,
                                 .kernels = launch->kernels,
                                 .config = configure,
                                 .entry = orchestrate};
  memcpy(launch->program.memory, capacities[source->chip], sizeof launch->program.memory);
  if (!add_kernels(launch, configured_blocks, error)) return false;
  add_tensors(launch);
  return true;
}

// If the model fails for a fault of the kernel's, the run says more of it.
static bool run(Launch *launch, PtoError *error) {
  int is_dry = 0;
  PtoError unmodelled;
  if (!read_setting("PTO_DRY", 0, 1, &is_dry, error)) return false;
  launch->program.is_dry = is_dry;
  orchestrated = launch;
  bool is_modelled = clock_advance(launch, &unmodelled);
  return (is_dry || pto_program_run(&launch->program, launch->arguments,
                                    launch->program.parameter_count, (PtoRunOptions){0}, error)) &&
         (is_modelled || pto_fail(error, "%s", unmodelled.message));
}

void pto_launch(const PtoDeviceKernel *kernel, const void *arguments, size_t size) {
  Launch launch = {.source = kernel, .packed = arguments, .packed_size = size};
  PtoError error;
  if (!prepare(&launch, &error)) pto_fail(&error, "%s: %s", kernel->name, error.message);
  else if (run(&launch, &error)) return;
  fault_keep(&error);
}
