cmake_minimum_required(VERSION 3.25)

# MLIR needs clang. Under pip, CC and CXX name the compiler that Python was built with.
if(SKBUILD OR NOT DEFINED ENV{CXX})
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang REQUIRED)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)
endif()

project(ptoc VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "The PTO toolchain: compiles tensor programs for Ascend AI processors")
include(cmake/Common.cmake)

add_subdirectory(runtime)

include(cmake/Mlir.cmake)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
add_subdirectory(core)
add_subdirectory(dialects)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(cann)
add_subdirectory(python)
include(cmake/Install.cmake)

if(PTO_BUILD_TESTS)
  add_subdirectory(test)
endif()
