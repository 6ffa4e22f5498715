find_package(Threads REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)

target_sources(pto_runtime PRIVATE
  arguments.c block.c counters.c division.c fiber.c file.c index.c manifest.c npy.c order.c pool.c program.c
  queue.c record.c region.c results.c run.c scheduler.c scope.c submit.c support.c tensor.c trace.c
  workspace.c)
target_link_libraries(pto_runtime PRIVATE ${CJSON_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

# The pool's threads outlive every program, so their code must not be unloaded. Calls inside the
# library need not go through its table of exports.
target_link_options(pto_runtime PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic-functions)

if(PTO_BUILD_TESTS)
  add_subdirectory(${PTO_ROOT}/test/unit/task unit)
endif()
