add_custom_target(check-lit USES_TERMINAL
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR} -Dbuild=${CMAKE_BINARY_DIR}
          -Dllvm=${LLVM_TOOLS_BINARY_DIR} -Dpreload=${PTO_ASAN_LIBRARY})

pto_add_test(packing SOURCES unit/passes/packing_test.c ${PTO_ROOT}/lib/passes/isa/packing.c
             ${PTO_ROOT}/core/support/arena.c)
if(PTO_BUILD_TESTS)
  target_include_directories(packing PRIVATE ${PTO_ROOT}/core ${PTO_ROOT}/lib)
  add_subdirectory(fuzz)
endif()
