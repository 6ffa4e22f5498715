target_sources(pto_runtime PRIVATE access.c bounds.c cores.c pipes.c runs.c shadow.c watch.c)
