target_sources(pto_runtime PRIVATE
  cache.c chip.c model.c parts.c pipes.c record.c signals.c streams.c timing.c vf.c work.c)
