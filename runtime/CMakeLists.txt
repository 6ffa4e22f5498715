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
add_subdirectory(machine)
add_subdirectory(cce)
add_subdirectory(task)
add_subdirectory(vf)
add_subdirectory(check)
add_subdirectory(model)
add_subdirectory(profile)
add_subdirectory(launch)
add_subdirectory(comm)

# Compiled programs depend on the headers' layouts and numbers, so any change there is a new ABI.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.h include/*.hpp include/*.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(abi)
foreach(header ${headers})
  file(SHA256 ${header} digest)
  string(SHA256 abi "${abi}${digest}")
endforeach()
string(SUBSTRING ${abi} 0 16 abi)
target_sources(pto_runtime PRIVATE task/abi.c)
set_source_files_properties(task/abi.c PROPERTIES
  COMPILE_DEFINITIONS RUNTIME_ABI="${CMAKE_SYSTEM_PROCESSOR}-${abi}")

# The JIT finds its headers beside the libraries, in the build tree as in an installed one.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${CMAKE_BINARY_DIR}/include SYMBOLIC)
