target_sources(pto_runtime PRIVATE clock.c fault.c image.c launch.c memory.c)
