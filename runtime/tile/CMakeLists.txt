target_sources(pto_runtime PRIVATE core.c)
