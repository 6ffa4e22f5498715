# What the dialects and the passes are both written with.

# Generates ops/NAME.h, the typed C interface of the dialect that the ODS file declares.
add_custom_target(op_headers)
function(add_op_header dialect file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "INCLUDES;DEPENDS")
  string(REPLACE pto_ "" name ${dialect})
  set(header ${PROJECT_BINARY_DIR}/generated/ops/${name}.h)
  add_custom_command(OUTPUT ${header} DEPENDS ${file} ${PTO_ROOT}/core/ops.py ${arg_DEPENDS}
    COMMAND llvm-tblgen --dump-json -I${MLIR_INCLUDE_DIRS} ${arg_INCLUDES} ${file} -o ${name}.json
    COMMAND Python::Interpreter ${PTO_ROOT}/core/ops.py ${dialect} ${name}.json ${header})
  add_custom_target(${name}_header DEPENDS ${header})
  add_dependencies(op_headers ${name}_header)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/ops)
foreach(dialect Affine Arith Func Math MemRef SCF)
  string(TOLOWER ${dialect} name)
  add_op_header(${name} ${MLIR_INCLUDE_DIRS}/mlir/Dialect/${dialect}/IR/${dialect}Ops.td)
endforeach()
add_op_header(cf ${MLIR_INCLUDE_DIRS}/mlir/Dialect/ControlFlow/IR/ControlFlowOps.td)
add_op_header(mlir_tensor ${MLIR_INCLUDE_DIRS}/mlir/Dialect/Tensor/IR/TensorOps.td)
add_op_header(linalg ${CMAKE_CURRENT_SOURCE_DIR}/Linalg.td)
target_include_directories(compiler_settings SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(pto_core OBJECT ${sources})
add_dependencies(pto_core op_headers)
target_link_libraries(pto_core PUBLIC compiler_settings)
target_sources(pto_core INTERFACE $<TARGET_OBJECTS:pto_core>)
