add_library(task_relay SHARED relay.c)
target_link_libraries(task_relay PRIVATE pto_runtime)

add_library(task_harness STATIC harness.c)
target_link_libraries(task_harness PUBLIC task_relay pto_runtime ${CJSON_LIBRARY} Threads::Threads)
target_compile_definitions(task_harness PUBLIC RELAY="$<TARGET_FILE:task_relay>")

add_custom_target(task_tests)
foreach(name blocking failure interface npy order program schedule)
  pto_add_test(task_${name} SOURCES ${name}_test.c LIBRARIES task_harness)
  set_tests_properties(task_${name} PROPERTIES TIMEOUT 300)
  add_dependencies(task_tests task_${name})
endforeach()

# The headers, as the JIT builds against them: with this compiler and, if there is one, with g++.
add_library(task_interface_program MODULE interface_program.cpp)
target_link_libraries(task_interface_program PRIVATE pto_runtime)
set_target_properties(task_relay task_interface_program PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
add_dependencies(task_harness task_interface_program)
target_compile_definitions(task_harness PUBLIC
  INTERFACE_PROGRAM="$<TARGET_FILE:task_interface_program>")

find_program(GXX g++)
if(GXX)
  set(gxx_program ${CMAKE_BINARY_DIR}/unit/libtask_interface_gxx.so)
  add_custom_command(OUTPUT ${gxx_program}
    COMMAND ${GXX} -std=c++17 -O2 -Wall -Wextra -Werror -fno-exceptions -fPIC -shared -nostdlib
            -nostdinc++ -MD -MF ${gxx_program}.d -I${PTO_ROOT}/runtime/include
            ${CMAKE_CURRENT_SOURCE_DIR}/interface_program.cpp $<TARGET_FILE:pto_runtime> -o ${gxx_program}
    DEPENDS interface_program.cpp pto_runtime
    DEPFILE ${gxx_program}.d)
  target_sources(task_interface PRIVATE ${gxx_program})
  set_source_files_properties(${gxx_program} PROPERTIES HEADER_FILE_ONLY ON)
  target_compile_definitions(task_interface PRIVATE GXX_PROGRAM="${gxx_program}")
endif()
