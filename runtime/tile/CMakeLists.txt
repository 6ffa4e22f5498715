# pto_tile_objects(TARGET file...): part of the tile library, which the unit tests link as well.
function(pto_tile_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -fno-math-errno)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

# pto_vector_kernels(NAME LANES flag...): one build of the vector source.
function(pto_vector_kernels name lanes)
  pto_tile_objects(pto_kernels_${name} vector/kernels.c)
  target_compile_definitions(pto_kernels_${name} PRIVATE VARIANT=${name} LANES=${lanes})
  target_compile_options(pto_kernels_${name} PRIVATE -O2 ${ARGN})
  if(PTO_SANITIZE) # a minute to compile with inlining, and three seconds without
    target_compile_options(pto_kernels_${name} PRIVATE -O0 -Dalways_inline=noinline)
  endif()
endfunction()

pto_tile_objects(pto_tile_common
  cluster.c compute.c conv.c core.c drain.c elementwise.c fifo.c function.c gather.c generate.c host.c
  kernels.c matmul.c move.c number.c gemm.c quant.c record.c rearrange.c reduce.c reference.c scalar.c sort.c ssbuf.c step.c
  view.c admit.c remainder.c sums.c fused.c fused_text.c block.c fabric.c remote.c runs.c source.c
  routine.c routine_axis.c routine_conv.c routine_index.c)
set(parts pto_tile_common pto_kernels_portable)
pto_vector_kernels(portable 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  pto_vector_kernels(avx2 8 -mavx2 -mfma -mf16c)
  pto_vector_kernels(avx512 16 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c
                     -mprefer-vector-width=512)
  list(APPEND parts pto_kernels_avx2 pto_kernels_avx512)
endif()

add_library(pto_tile INTERFACE)
target_include_directories(pto_tile INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(pto_tile INTERFACE m)
find_library(PTO_LIBMVEC mvec) # vector/library.h refers to it only weakly
if(PTO_LIBMVEC)
  target_link_libraries(pto_tile INTERFACE -Wl,--push-state,--no-as-needed,-lmvec,--pop-state)
endif()
foreach(part ${parts})
  target_sources(pto_tile INTERFACE $<TARGET_OBJECTS:${part}>)
endforeach()
target_link_libraries(pto_runtime PRIVATE pto_tile)

# Programs link with -nostdlib, and find the compiler's helpers for `half` through the runtime.
target_link_libraries(pto_runtime PRIVATE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state)

if(PTO_BUILD_TESTS)
  pto_vector_kernels(wide 16 -Wno-psabi)
  set(tests ${PTO_ROOT}/test/unit/tile)
  pto_add_test(tile_variants SOURCES ${tests}/variants_test.c
               LIBRARIES pto_tile pto_kernels_wide pto_runtime)
  pto_add_test(tile_fused SOURCES ${tests}/fused_test.c
               LIBRARIES pto_tile pto_kernels_wide pto_runtime)
  pto_add_test(tile_observer SOURCES ${tests}/observer_test.c ${tests}/cores_kernels.cpp
               LIBRARIES pto_tile pto_runtime)
  pto_add_test(tile_cores SOURCES ${tests}/cores_test.c ${tests}/cores_kernels.cpp
               LIBRARIES task_harness)
endif()
