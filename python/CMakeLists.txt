# The extension under the pypto package. A build tree is used through python/ptoc.pth.
Python_add_library(_ptoc MODULE WITH_SOABI _ptoc/extension.c _ptoc/module.c _ptoc/program.c
                   _ptoc/ranks.c)
target_link_libraries(_ptoc PRIVATE ptoc ${CMAKE_DL_LIBS})
target_compile_definitions(_ptoc PRIVATE PTO_VERSION="${PROJECT_VERSION}")
set_target_properties(_ptoc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# What pip writes for an installed package, so that torch.compile finds the backend here too.
set(metadata ptoc-${PROJECT_VERSION}.dist-info)
file(GENERATE OUTPUT ${metadata}/METADATA CONTENT "Name: ptoc\nVersion: ${PROJECT_VERSION}\n")
file(GENERATE OUTPUT ${metadata}/entry_points.txt
  CONTENT "[torch_dynamo_backends]\nptoc = pypto.torch:backend\n")
file(READ ptoc-piped.pth piped)
file(GENERATE OUTPUT ptoc.pth
  CONTENT "${CMAKE_CURRENT_SOURCE_DIR}\n${CMAKE_CURRENT_BINARY_DIR}\n${piped}")
