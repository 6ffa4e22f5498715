target_sources(pto_runtime PRIVATE access.c bounds.c comm.c cores.c journal.c pipes.c shadow.c
               watch.c)

if(PTO_BUILD_TESTS)
  pto_add_test(check_bytes SOURCES ${PTO_ROOT}/test/check/bytes_test.c shadow.c
               LIBRARIES pto_tile pto_runtime)
endif()
