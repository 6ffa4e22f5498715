foreach(tool pto-opt pto-translate)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} PRIVATE pto_compiler pto_tool_mains mlir_shared)
endforeach()

add_executable(pto-run pto-run.c)
target_link_libraries(pto-run PRIVATE ptoc)

add_executable(pto-as pto-as.c)
target_link_libraries(pto-as PRIVATE ptoc)
target_compile_definitions(pto-as PRIVATE PTO_VERSION="${PROJECT_VERSION}")
