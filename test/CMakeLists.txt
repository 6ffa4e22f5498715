add_custom_target(check-lit USES_TERMINAL
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR} -Dbuild=${CMAKE_BINARY_DIR}
          -Dllvm=${LLVM_TOOLS_BINARY_DIR})
