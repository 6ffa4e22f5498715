target_sources(pto_runtime PRIVATE
  access.c bounds.c comm.c cores.c findings.c global.c graph.c heap.c journal.c lanes.c pipes.c
  report.c run.c scalars.c shadow.c values.c visit.c watch.c)

if(PTO_BUILD_TESTS)
  pto_add_test(check_bytes SOURCES ${PTO_ROOT}/test/check/bytes_test.c heap.c shadow.c
                       ../task/support.c
               LIBRARIES pto_tile pto_runtime)
endif()
