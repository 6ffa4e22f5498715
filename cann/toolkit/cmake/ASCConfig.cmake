# find_package(ASC): the language ASC, which pto-cc compiles, and the ascendc_* functions.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
get_filename_component(PTO_TOOLKIT ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
include_directories(${PTO_TOOLKIT}/include)
link_directories(${PTO_TOOLKIT}/lib64)

# ascendc_library(NAME SHARED|STATIC source...). Whatever links it finds aclrtlaunch_KERNEL.h.
function(ascendc_library name kind)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  add_library(${name} ${kind} ${ARGN})
  set(headers ${CMAKE_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers})
  if(SOC_VERSION)
    target_compile_options(${name} PRIVATE --npu-soc=${SOC_VERSION})
  endif()
  target_compile_options(${name} PRIVATE --launch-headers=${headers})
  target_include_directories(${name} INTERFACE ${headers})
  target_link_libraries(${name} INTERFACE ascendcl ${PTO_TOOLKIT}/../libpto_runtime.so)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
endfunction()

function(ascendc_compile_definitions)
  target_compile_definitions(${ARGV})
endfunction()

function(ascendc_compile_options)
  target_compile_options(${ARGV})
endfunction()

function(ascendc_include_directories)
  target_include_directories(${ARGV})
endfunction()
