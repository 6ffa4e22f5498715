# Finds MLIR, and offers it two ways: mlir_shared and mlir_static.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "Use clang++: g++ names trait TypeIDs differently from the MLIR packages")
endif()
find_package(MLIR 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)

# What every source file of the compiler is built with.
add_library(compiler_settings INTERFACE)
target_include_directories(compiler_settings SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_include_directories(compiler_settings INTERFACE
  ${PTO_ROOT}/core ${PTO_ROOT}/dialects ${PTO_ROOT}/lib ${PTO_ROOT}/include
  ${PTO_ROOT}/runtime/include)
# NDEBUG matches the ABI of the packaged libraries; the C++ is glue, so -O1 builds it sooner.
target_compile_options(compiler_settings INTERFACE -ffunction-sections -fdata-sections
  $<$<COMPILE_LANGUAGE:C>:-fvisibility=hidden>
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-DNDEBUG;-O1>")
# LLVM's headers would poison memory that its libraries, built without a sanitizer, go on to use.
if(PTO_SANITIZE)
  target_compile_options(compiler_settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=all>)
endif()
target_link_options(compiler_settings INTERFACE -fuse-ld=lld -Wl,--gc-sections)

# The C API comes as archives, named here by file: their targets would bring a second copy of MLIR.
function(capi_archives out)
  list(TRANSFORM ARGN REPLACE "(.+)" "$<TARGET_FILE:MLIRCAPI\\1>")
  set(${out} ${ARGN} PARENT_SCOPE)
endfunction()
capi_archives(core IR Transforms)
capi_archives(used Func Arith SCF MemRef Math ControlFlow Affine Linalg Tensor Tosa)
capi_archives(everything RegisterEverything)
set(c_api -Wl,--whole-archive ${core} -Wl,--no-whole-archive ${used})

# With every upstream dialect and pass, at 40 ms a start.
add_library(mlir_shared INTERFACE)
target_link_libraries(mlir_shared INTERFACE ${c_api} MLIR LLVM)

# Only what is used, at 2 ms a start.
file(GLOB archives ${MLIR_INSTALL_PREFIX}/lib/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
list(FILTER archives EXCLUDE REGEX CAPI)
add_library(mlir_static INTERFACE)
target_link_libraries(mlir_static INTERFACE ${c_api} ${archives} -Wl,--as-needed z zstd)
