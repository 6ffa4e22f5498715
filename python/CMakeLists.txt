# The extension under the pypto package. A build tree is used through python/ptoc.pth.
Python_add_library(_ptoc MODULE WITH_SOABI _ptoc/extension.c _ptoc/module.c _ptoc/program.c
                   _ptoc/ranks.c)
target_link_libraries(_ptoc PRIVATE ptoc ${CMAKE_DL_LIBS})
target_compile_definitions(_ptoc PRIVATE PTO_VERSION="${PROJECT_VERSION}")
set_target_properties(_ptoc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT ptoc.pth
  CONTENT "${CMAKE_CURRENT_SOURCE_DIR}\n${CMAKE_CURRENT_BINARY_DIR}\n")
