# A stand-in for the vendor's toolkit, in lib/cann. docs/reference/simulate.md says what it holds.
set(toolkit ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cann)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/toolkit toolkit/*)
list(FILTER files EXCLUDE REGEX __pycache__)
foreach(file ${files})
  configure_file(toolkit/${file} ${toolkit}/${file} COPYONLY)
endforeach()
foreach(folder pto ptoc)
  file(CREATE_LINK ${PTO_ROOT}/runtime/include/${folder} ${toolkit}/include/${folder} SYMBOLIC)
endforeach()

# The device's state is in libpto_runtime, so one source serves under both names.
foreach(library ascendcl acl_runtime)
  add_library(${library} SHARED acl.c)
  target_include_directories(${library} PRIVATE toolkit/include)
  target_link_libraries(${library} PRIVATE pto_runtime)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${toolkit}/lib64)
endforeach()
set_target_properties(acl_runtime PROPERTIES OUTPUT_NAME runtime)

# also_named(TEXT PATH...): the same short file under each name that projects use.
function(also_named text)
  foreach(path ${ARGN})
    file(CONFIGURE OUTPUT ${toolkit}/${path} CONTENT "${text}\n" @ONLY)
  endforeach()
endfunction()

# Libraries that projects link out of habit. A function of theirs is an undefined symbol.
foreach(name ascendalog c_sec nnopbase platform register runtime_camodel tiling_api)
  also_named("INPUT(-lascendcl)" lib64/lib${name}.so)
endforeach()
also_named("/* The headers hold all of it. */" python/torch_npu/lib/libtorch_npu.so)

also_named("#include \"acl/acl.h\"" include/acl/acl_base.h include/acl/acl_rt.h)
also_named("#include \"runtime/rt.h\"" include/runtime/rt_ffts.h)

# pto-isa's inner headers, which kernels also name. Ours would not mix with those of another copy.
foreach(name MGather MScatter TAssign TInsert TLoad TMov TQuant TSort32 TStore)
  list(APPEND inner npu/a2a3/${name} npu/a5/${name})
endforeach()
list(APPEND inner common/arch_macro common/buffer_limits common/memory npu/a5/utils)
list(TRANSFORM inner REPLACE ".+" "include/cce/pto/\\0.hpp")
also_named("#include \"pto/pto-inst.hpp\"" ${inner})
also_named("#include \"pto/npu/a2a3/custom/TSyncCVID.hpp\""
           include/cce/pto/npu/a5/custom/TSyncCVID.hpp)

set(core python/torch_npu/include/torch_npu/csrc/core/npu)
also_named("#include \"torch_npu/torch_npu.h\"" ${core}/NPUStream.h ${core}/NPUFunctions.h
           python/torch_npu/include/torch_npu/csrc/framework/OpCommand.h)
also_named("[torch.backends]\ntorch_npu = _ptoc_autoload:load"
           python/ptoc_torch_npu-${PROJECT_VERSION}.dist-info/entry_points.txt)
also_named("Metadata-Version: 2.1\nName: ptoc-torch-npu\nVersion: ${PROJECT_VERSION}"
           python/ptoc_torch_npu-${PROJECT_VERSION}.dist-info/METADATA)
configure_file(toolkit/bin/bisheng ${toolkit}/bin/ccec COPYONLY)
