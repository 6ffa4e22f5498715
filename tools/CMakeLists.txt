foreach(tool pto-as pto-bc pto-run pto-translate)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} PRIVATE ptoc)
endforeach()
target_sources(pto-run PRIVATE scratch.c stacked.c)
target_compile_definitions(pto-run PRIVATE PTO_PYTHON="$<$<NOT:$<BOOL:${SKBUILD}>>:${Python_EXECUTABLE}>")
set_source_files_properties(pto-as.c pto-bc.c pto-cc/main.c pto-run.c PROPERTIES
  COMPILE_DEFINITIONS PTO_VERSION="${PROJECT_VERSION}")

# It needs no MLIR, and a build may call it for each of many files.
file(GLOB support ${PTO_ROOT}/core/support/*.c)
add_executable(pto-cc pto-cc/main.c pto-cc/command.c pto-cc/module.c pto-cc/glue.c scratch.c
               ${support})
target_include_directories(pto-cc PRIVATE .)
target_link_libraries(pto-cc PRIVATE compiler_settings pto_runtime)

add_executable(pto-opt pto-opt.c)
target_compile_definitions(pto-opt PRIVATE WITH_ALL_OF_MLIR)
target_link_libraries(pto-opt PRIVATE ptoc_mlir ${everything} MLIR LLVM)

# A wheel's pto-opt needs no LLVM on the machine.
add_executable(pto-opt-alone pto-opt.c)
target_link_libraries(pto-opt-alone PRIVATE ptoc)
set_target_properties(pto-opt-alone PROPERTIES
  OUTPUT_NAME pto-opt RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(pto-lsp-server pto-lsp-server.c ${PTO_ROOT}/core/bridge/server.cpp)
target_link_libraries(pto-lsp-server PRIVATE ptoc_mlir ${everything} MLIR LLVM)
