target_sources(pto_runtime PRIVATE access.c bounds.c cores.c pipes.c runs.c shadow.c watch.c)

if(PTO_BUILD_TESTS)
  pto_add_test(check_bytes SOURCES ${PTO_ROOT}/test/check/bytes_test.c runs.c shadow.c
               LIBRARIES pto_tile pto_runtime)
endif()
