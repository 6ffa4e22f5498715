# The extension under the pypto package. A build tree is used through python/ptoc.pth.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
Python_add_library(_ptoc MODULE WITH_SOABI _ptoc/extension.c _ptoc/module.c _ptoc/program.c)
target_link_libraries(_ptoc PRIVATE ptoc ${CMAKE_DL_LIBS})
set_target_properties(_ptoc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT ptoc.pth CONTENT "${CMAKE_CURRENT_SOURCE_DIR}\n${CMAKE_CURRENT_BINARY_DIR}\n")

# A wheel carries both libraries, with the headers beside them as in the build tree.
if(SKBUILD)
  set_target_properties(_ptoc PROPERTIES INSTALL_RPATH $ORIGIN/pypto/_toolchain/lib)
  install(TARGETS _ptoc DESTINATION . COMPONENT wheel)
  set_target_properties(ptoc PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS ptoc pto_runtime DESTINATION pypto/_toolchain/lib COMPONENT wheel)
  install(DIRECTORY ${PTO_ROOT}/runtime/include DESTINATION pypto/_toolchain COMPONENT wheel)
endif()
