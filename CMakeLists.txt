cmake_minimum_required(VERSION 3.25)
project(ptoc VERSION 0.1.0 LANGUAGES C CXX)
include(cmake/Common.cmake)

add_subdirectory(runtime)

include(cmake/Mlir.cmake)
add_subdirectory(dialects)
add_subdirectory(lib)
add_subdirectory(tools)
add_subdirectory(python)

if(PTO_BUILD_TESTS)
  add_subdirectory(test)
endif()
