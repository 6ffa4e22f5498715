file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(pto_compiler OBJECT ${sources})
target_link_libraries(pto_compiler PUBLIC pto_dialects pto_runtime cjson z m)
target_sources(pto_compiler INTERFACE $<TARGET_OBJECTS:pto_compiler>)

# Self-contained, and safe beside another copy of MLIR in the same process.
add_library(ptoc SHARED)
target_link_libraries(ptoc PRIVATE pto_compiler mlir_static PUBLIC compiler_settings pto_runtime)
target_link_options(ptoc PRIVATE -Wl,-z,defs -Wl,-Bsymbolic -Wl,--build-id
                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The same on the system's libMLIR.so: for programs that use that already, and as mlir-opt's plugin.
add_library(ptoc_mlir SHARED ${PTO_ROOT}/tools/plugin.c)
target_link_libraries(ptoc_mlir PRIVATE pto_compiler mlir_shared PUBLIC compiler_settings pto_runtime)
target_link_options(ptoc_mlir PRIVATE -Wl,-z,defs)
target_compile_definitions(ptoc_mlir PRIVATE PTO_VERSION="${PROJECT_VERSION}")

# CMake cannot tell the language of objects that come from another build.
set_target_properties(ptoc ptoc_mlir PROPERTIES LINKER_LANGUAGE CXX)
