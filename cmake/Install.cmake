# What `cmake --install` lays out, and what a wheel holds. Both find their parts by relative paths.
# A wheel's prefix is the folder of its `ptoc` package, and it has nothing that needs libMLIR.so.
include(CMakePackageConfigHelpers)
if(POLICY CMP0177)
  cmake_policy(SET CMP0177 NEW)
endif()
set(generated ${CMAKE_BINARY_DIR}/package)
configure_file(cmake/ptocConfig.cmake.in ${generated}/ptocConfig.cmake @ONLY)
configure_file(cmake/ptoc.pc.in ${generated}/ptoc.pc @ONLY)
configure_file(cmake/ptoc-runtime.pc.in ${generated}/ptoc-runtime.pc @ONLY)
write_basic_package_version_file(${generated}/ptocConfigVersion.cmake COMPATIBILITY SameMinorVersion)

file(GLOB modules CONFIGURE_DEPENDS cmake/*.cmake)
list(FILTER modules EXCLUDE REGEX "/(Common|Install|Mlir|Sanitizers)\\.cmake$")

set(shared_tools pto-as pto-bc pto-cc pto-run pto-translate)
set_target_properties(ptoc pto_runtime pto-rank ${shared_tools} pto-opt-alone PROPERTIES
  INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(ptoc_mlir pto-opt pto-lsp-server PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
set_target_properties(ascendcl acl_runtime PROPERTIES INSTALL_RPATH $ORIGIN/../..)
set_target_properties(_ptoc PROPERTIES INSTALL_RPATH "$ORIGIN/ptoc/lib;$ORIGIN/../..")

# What both hold. Further arguments go to each install().
function(install_toolchain prefix packages)
  install(TARGETS ${shared_tools} DESTINATION ${prefix}bin ${ARGN})
  install(TARGETS ptoc pto_runtime pto-rank DESTINATION ${prefix}lib ${ARGN})
  if(TARGET pto_mpi)
    install(TARGETS pto_mpi DESTINATION ${prefix}lib ${ARGN})
  endif()
  install(DIRECTORY runtime/include/ include/ DESTINATION ${prefix}include ${ARGN})
  install(FILES ${generated}/ptocConfig.cmake ${generated}/ptocConfigVersion.cmake ${modules}
          DESTINATION ${prefix}lib/cmake/ptoc ${ARGN})
  install(FILES ${generated}/ptoc.pc ${generated}/ptoc-runtime.pc
          DESTINATION ${prefix}lib/pkgconfig ${ARGN})

  # The stand-in for the vendor's toolkit. A wheel cannot hold links, so it has the headers again.
  set(toolkit ${prefix}lib/cann)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/lib/cann/ DESTINATION ${toolkit} USE_SOURCE_PERMISSIONS
          ${ARGN} REGEX "/(include/ptoc?|libascendcl\\.so|libruntime\\.so|__pycache__)$" EXCLUDE)
  install(DIRECTORY runtime/include/pto runtime/include/ptoc DESTINATION ${toolkit}/include ${ARGN})
  install(TARGETS ascendcl acl_runtime DESTINATION ${toolkit}/lib64 ${ARGN})

  install(TARGETS _ptoc DESTINATION ${packages} ${ARGN})
  install(FILES python/_ptoc/__init__.pyi DESTINATION ${packages}/_ptoc-stubs ${ARGN})
  install(DIRECTORY python/ DESTINATION ${packages} ${ARGN}
          REGEX "/(_ptoc|__pycache__|CMakeLists\\.txt)$" EXCLUDE)
endfunction()

install_toolchain("" lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
install(TARGETS pto-opt pto-lsp-server DESTINATION bin)
install(TARGETS ptoc_mlir DESTINATION lib)

set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
install_toolchain(ptoc/ . ${in_wheel})
install(TARGETS pto-opt-alone DESTINATION ptoc/bin ${in_wheel})

# Few machines have cJSON, so a wheel brings it, with the notices of all that it carries.
file(REAL_PATH ${CJSON_LIBRARY} cjson)
install(FILES ${cjson} DESTINATION ptoc/lib RENAME libcjson.so.1 ${in_wheel})
foreach(package libcjson1 libllvm22)
  install(FILES /usr/share/doc/${package}/copyright OPTIONAL
          DESTINATION ptoc/notices RENAME ${package}.txt ${in_wheel})
endforeach()
