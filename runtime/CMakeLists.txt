# The runtime builds by itself (cmake -S runtime): it does not depend on LLVM.
cmake_minimum_required(VERSION 3.25)
project(pto_runtime C CXX)
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/Common.cmake)

# Each folder adds its sources and libraries to this target.
add_library(pto_runtime SHARED)
target_include_directories(pto_runtime PUBLIC include PRIVATE .)
target_link_options(pto_runtime PRIVATE -Wl,-z,defs)
set_target_properties(pto_runtime PROPERTIES C_VISIBILITY_PRESET hidden)

add_subdirectory(tile)
add_subdirectory(task)
add_subdirectory(check)
add_subdirectory(model)
add_subdirectory(profile)
add_subdirectory(comm)

# The JIT finds its headers beside the libraries, in the build tree as in an installed one.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${CMAKE_BINARY_DIR}/include SYMBOLIC)
