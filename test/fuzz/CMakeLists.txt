# The fuzzers of docs/internals/testing.md. Every build compiles them, and only one with libFuzzer links.
function(add_fuzzer name)
  if(PTO_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.c ${ARGN})
    # -fsanitize=fuzzer would put libstdc++ ahead of ASan's library, which must come first.
    string(REGEX REPLACE "asan(-[^/]+)\\.so$" "fuzzer\\1.a" archive ${PTO_ASAN_LIBRARY})
    target_link_libraries(fuzz_${name} PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${archive}> stdc++ m)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c ${ARGN})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ptoc)
endfunction()

add_fuzzer(syntax mutate.c)
add_fuzzer(npy)
add_fuzzer(manifest mutate.c)
add_fuzzer(report mutate.c)
target_compile_definitions(fuzz_manifest PRIVATE RELAY="$<TARGET_FILE:task_relay>")
add_dependencies(fuzz_manifest task_relay)
