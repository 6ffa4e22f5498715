# A build under sanitizers, where the first finding ends the program. See docs/internals/testing.md.
set(PTO_SANITIZE "" CACHE STRING "What to give -fsanitize=, such as address,undefined")
set(PTO_PLAIN_BUILD "" CACHE PATH "A finished build of this tree, whose C++ objects are reused")
if(NOT PTO_SANITIZE)
  return()
endif()

# `function` compares the names of types, and a program's C++ names its entry's differently from our C.
add_compile_options(-fsanitize=${PTO_SANITIZE} -fno-sanitize=function -fno-sanitize-recover=all
                    -fno-omit-frame-pointer -gline-tables-only)

# The sanitizer's library is shared, so that ours can be linked with nothing left undefined.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                OUTPUT_VARIABLE PTO_ASAN_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET PTO_ASAN_LIBRARY PARENT_PATH sanitizer_folder)
add_link_options(-fsanitize=${PTO_SANITIZE} -shared-libsan -Wl,-rpath,${sanitizer_folder})
