target_sources(pto_runtime PRIVATE
  arithmetic.c convert.c issue.c loads.c masks.c reduce.c shuffle.c simt.c stores.c)

# simd.c is built for each set of the tile kernels, with that set's flags.
foreach(set portable avx2 avx512)
  if(TARGET pto_kernels_${set})
    pto_tile_objects(pto_vf_${set} simd.c)
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS)
      get_target_property(value pto_kernels_${set} ${property})
      set_target_properties(pto_vf_${set} PROPERTIES ${property} "${value}")
    endforeach()
    target_compile_options(pto_vf_${set} PRIVATE -Wno-unused-function) # of the headers it shares
    target_sources(pto_runtime PRIVATE $<TARGET_OBJECTS:pto_vf_${set}>)
  endif()
endforeach()
