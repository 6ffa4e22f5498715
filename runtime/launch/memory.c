// The allocations that count as the device's memory.
#include "launch/launch.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Allocation) allocations; // by address
static uint64_t uses;

// The position of the first that ends after the address.
static size_t first_after(uintptr_t address) {
  size_t low = 0, high = allocations.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    const Allocation *allocation = &allocations.items[middle];
    if (allocation->begin + allocation->size > address) high = middle;
    else low = middle + 1;
  }
  return low;
}

static void shift(size_t from, size_t to, size_t count) {
  if (count) memmove(allocations.items + to, allocations.items + from, count * sizeof(Allocation));
}

// If memory runs out here, a kernel that uses the allocation goes without its bounds.
void pto_memory_declare(const void *data, size_t size) {
  if (!size) return;
  pthread_mutex_lock(&lock);
  Allocation added = {(uintptr_t)data, size, 0};
  size_t count = allocations.count, first = first_after(added.begin), end = first;
  while (end < count && allocations.items[end].begin < added.begin + size) end++;
  bool is_known = end > first && allocations.items[first].begin == added.begin &&
                  allocations.items[first].size == size;
  if (!is_known && (end > first || VECTOR_PUSH(&allocations, added))) {
    if (end != first + 1) shift(end, first + 1, count - end);
    allocations.items[first] = added;
    allocations.count = first + 1 + count - end;
  }
  pthread_mutex_unlock(&lock);
}

// Needs the lock.
static Allocation *around(uintptr_t address) {
  size_t at = first_after(address);
  bool is_inside = at < allocations.count && allocations.items[at].begin <= address;
  return is_inside ? &allocations.items[at] : NULL;
}

void pto_memory_forget(const void *data) {
  pthread_mutex_lock(&lock);
  const Allocation *found = around((uintptr_t)data);
  if (found && found->begin == (uintptr_t)data) {
    size_t at = (size_t)(found - allocations.items);
    shift(at + 1, at, --allocations.count - at);
  }
  pthread_mutex_unlock(&lock);
}

void memory_touch_together(const PtoArgument *tensors, size_t count) {
  pthread_mutex_lock(&lock);
  uses++;
  for (size_t i = 0; i < count; i++) {
    Allocation *found = around((uintptr_t)tensors[i].data);
    if (found) found->used = uses;
  }
  pthread_mutex_unlock(&lock);
}

void pto_memory_touch(const void *address) {
  memory_touch_together(&(PtoArgument){.data = (void *)address}, 1);
}

bool memory_find(uintptr_t address, Allocation *out_allocation) {
  pthread_mutex_lock(&lock);
  const Allocation *found = around(address);
  if (found) *out_allocation = *found;
  pthread_mutex_unlock(&lock);
  return found;
}

bool pto_memory_was_touched(const void *address) {
  Allocation allocation;
  return memory_find((uintptr_t)address, &allocation) && allocation.used;
}

uint64_t memory_age(const Allocation *allocation) {
  if (!allocation->used) return NEVER_USED;
  uint64_t age = 0;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < allocations.count; i++)
    if (allocations.items[i].used >= allocation->used) age += allocations.items[i].size;
  pthread_mutex_unlock(&lock);
  return age;
}
