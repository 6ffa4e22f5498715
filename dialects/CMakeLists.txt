file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(pto_dialects OBJECT ${sources})
target_link_libraries(pto_dialects PUBLIC pto_core)
target_sources(pto_dialects INTERFACE $<TARGET_OBJECTS:pto_dialects>)

# The C++ is slow to compile and no sanitizer instruments it, so such builds take the plain one's.
set(bridge ${PTO_ROOT}/core/bridge)
if(PTO_PLAIN_BUILD)
  file(READ ${PTO_PLAIN_BUILD}/dialects/cpp_objects.txt objects)
else()
  add_library(pto_bridge OBJECT ${bridge}/passes.cpp ${bridge}/sources.cpp ${bridge}/syntax.cpp
                                ${bridge}/table.cpp ${bridge}/tools.cpp)
  target_link_libraries(pto_bridge PRIVATE compiler_settings)
  set_source_files_properties(${bridge}/tools.cpp PROPERTIES
    COMPILE_DEFINITIONS PTO_VERSION="${PROJECT_VERSION}")
  set(objects $<TARGET_OBJECTS:pto_bridge>)
endif()

# Generates FOLDER/Ops.td's C interface and classes, and compiles those into a handle for the dialect.
function(add_dialect folder name class)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  set(includes -I${MLIR_INCLUDE_DIRS} -I${PTO_ROOT}/core -I${CMAKE_CURRENT_SOURCE_DIR} -I${out})
  file(MAKE_DIRECTORY ${out})
  file(GLOB definitions CONFIGURE_DEPENDS ${folder}/*.td ${bridge}/*.td common/*.td)

  # A FOLDER/Rows.td.in is a C table seen by TableGen: the preprocessor makes it Rows.td.
  set(rows ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/Rows.td.in)
  if(EXISTS ${rows})
    add_custom_command(OUTPUT ${out}/Rows.td DEPENDS ${rows} DEPFILE ${out}/Rows.d
      COMMAND ${CMAKE_C_COMPILER} -E -P -x c -I${CMAKE_CURRENT_SOURCE_DIR} ${rows}
              -MD -MF ${out}/Rows.d -MT ${out}/Rows.td -o ${out}/Rows.td)
    list(APPEND definitions ${out}/Rows.td)
  endif()

  add_op_header(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/Ops.td
                INCLUDES ${includes} DEPENDS ${definitions})
  if(PTO_PLAIN_BUILD)
    return()
  endif()

  set(generated)
  foreach(part Dialect:dialect Ops:op Types:typedef Attrs:attrdef)
    foreach(half h:decls cpp:defs)
      string(REPLACE ":" ";" words ${part}:${half})
      list(POP_FRONT words file generator extension kind)
      add_custom_command(OUTPUT ${out}/${file}.${extension}.inc DEPENDS ${definitions}
        COMMAND mlir-tblgen -gen-${generator}-${kind} ${includes}
                ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/Ops.td -o ${out}/${file}.${extension}.inc)
      list(APPEND generated ${out}/${file}.${extension}.inc)
    endforeach()
  endforeach()

  add_library(${name}_ods OBJECT ${bridge}/dialect.cpp ${generated})
  add_dependencies(${name}_ods op_headers) # which is the first to make Rows.td
  target_link_libraries(${name}_ods PRIVATE compiler_settings)
  target_include_directories(${name}_ods SYSTEM PRIVATE ${out})
  target_compile_definitions(${name}_ods PRIVATE BR_DIALECT=${name} BR_CLASS=${class})
  set(objects ${objects} $<TARGET_OBJECTS:${name}_ods> PARENT_SCOPE)
endfunction()

add_dialect(tensor pto_tensor TensorDialect)
add_dialect(tile pto_tile TileDialect)
add_dialect(block pto_block BlockDialect)
add_dialect(exec pto_exec ExecDialect)
add_dialect(pto pto PtoDialect)
add_dialect(tm tm_tensor TmDialect)

target_sources(pto_dialects INTERFACE ${objects})
file(GENERATE OUTPUT cpp_objects.txt CONTENT "${objects}")
