target_sources(pto_runtime PRIVATE counter_table.c json.c pipe_trace.c profile.c swimlane.c)
