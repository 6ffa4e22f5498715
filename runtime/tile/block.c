// ptoc/block.h: a block's requests go to whoever runs its core. Outside a task there is nobody.
#include "tile/core_impl.h"
#include "tile/nap.h"

const PtoBlockInfo *pto_block_info(void) {
  const PtoBlockServices *services = pto_core_services();
  return services ? services->info() : NULL;
}

bool pto_block_wait(bool (*ready)(void *context), void *context, const char *what) {
  const PtoBlockServices *services = pto_core_services();
  return services ? services->wait(ready, context, what) : ready(context);
}

void pto_block_wait_signal(const PtoSignalWait *wait) {
  const PtoBlockServices *services = pto_core_services();
  if (services) return services->wait_signal(wait);
  for (int naps = 0; !wait->ready(wait->context);) nap(&naps);
}

bool pto_block_test_signal(const PtoSignalWait *wait) {
  const PtoBlockServices *services = pto_core_services();
  return services ? services->test_signal(wait) : wait->ready(wait->context);
}

void pto_block_notify(void) {
  const PtoBlockServices *services = pto_core_services();
  if (services) services->notify();
}

void pto_block_yield(void) {
  const PtoBlockServices *services = pto_core_services();
  if (services) services->yield();
}

bool pto_block_defer(PtoDeferred deferred) {
  const PtoBlockServices *services = pto_core_services();
  if (services) services->defer(deferred);
  return services;
}

void pto_block_poll(void) {
  const PtoBlockServices *services = pto_core_services();
  if (services) services->poll();
}

void *pto_block_shared(PtoSharing sharing, uint64_t key, size_t size) {
  const PtoBlockServices *services = pto_core_services();
  return services ? services->shared(sharing, key, size) : NULL;
}

bool pto_block_is_joined(void) {
  const PtoBlockServices *services = pto_core_services();
  return services && services->is_joined();
}

PtoCore *pto_block_neighbour(bool is_cube, int32_t sub_index) {
  return pto_core_services()->neighbour(is_cube, sub_index);
}
