# Builds operators whose kernels are written in pypto_pro. docs/how-to/operators.md is the manual.
include_guard(GLOBAL)
cmake_policy(VERSION 3.20)

function(_pypto_find_python out)
  foreach(name PYPTO_PYTHON Python3_EXECUTABLE Python_EXECUTABLE HI_PYTHON ASCEND_PYTHON_EXECUTABLE)
    if(${name})
      set(${out} "${${name}}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  find_program(PYPTO_PYTHON NAMES python3 python DOC "The Python that has pypto_pro")
  set(${out} "${PYPTO_PYTHON}" PARENT_SCOPE)
endfunction()

# Without the package, warns and returns from the calling file, which skips its operator.
macro(require_pypto_pro op)
  _pypto_find_python(_pypto_python)
  execute_process(
    COMMAND "${_pypto_python}" -c
            "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pypto_pro'))"
    RESULT_VARIABLE _pypto_missing OUTPUT_QUIET ERROR_QUIET)
  if(NOT _pypto_missing EQUAL 0)
    message(WARNING "Skipping the operator ${op}: pypto_pro is missing from ${_pypto_python}")
    return()
  endif()
endmacro()

# A source's properties belong to a directory, and any directory's target may compile it.
function(_pypto_include_in directory sources key_header tiling_header)
  set_property(SOURCE ${sources} DIRECTORY "${directory}" APPEND PROPERTY COMPILE_OPTIONS
               "-include${key_header}" "-include${tiling_header}")
  set_property(SOURCE ${sources} DIRECTORY "${directory}" APPEND PROPERTY OBJECT_DEPENDS
               "${key_header}" "${tiling_header}")
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _pypto_include_in("${child}" "${sources}" "${key_header}" "${tiling_header}")
  endforeach()
endfunction()

# enable_pypto_kernel(op [SOC soc] [DTYPES parameter=dtype...])
# Adds the target <op>_pypto_kernels, and sets PYPTO_GEN_DIR and PYPTO_KERNEL_DIR.
function(enable_pypto_kernel op)
  cmake_parse_arguments(PARSE_ARGV 1 given "" SOC DTYPES)
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: enable_pypto_kernel(op [SOC soc] [DTYPES parameter=dtype...])")
  endif()
  set(root "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT EXISTS "${root}/op_kernel/${op}.py")
    cmake_path(GET root PARENT_PATH root)
  endif()
  set(kernel "${root}/op_kernel/${op}.py")
  if(NOT EXISTS "${kernel}")
    message(FATAL_ERROR "enable_pypto_kernel: there is no op_kernel/${op}.py in "
                        "${CMAKE_CURRENT_SOURCE_DIR} or beside it")
  endif()

  # The choice is made once, so that the build agrees with the headers whatever its environment.
  set(socs ${given_SOC} ${ASCEND_COMPUTE_UNIT})
  if(NOT PYPTO_JIT_ARCH AND NOT "$ENV{PYPTO_JIT_ARCH}" STREQUAL "")
    set(PYPTO_JIT_ARCH "$ENV{PYPTO_JIT_ARCH}" CACHE STRING "a3 or a5, where no SoC is given" FORCE)
  endif()
  if(socs)
    list(GET socs 0 soc)
    set(flags "--soc=${soc}")
  elseif(PYPTO_JIT_ARCH)
    set(flags "--arch=${PYPTO_JIT_ARCH}")
  else()
    set(flags --arch=a5)
  endif()
  list(TRANSFORM given_DTYPES PREPEND --dtype=)
  list(APPEND flags ${given_DTYPES})

  _pypto_find_python(python)
  set(driver "${python}" -B -m pypto_pro.runtime.opc)
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${op}_pypto_gen")
  execute_process(
    COMMAND ${driver} headers "${kernel}" --out-dir "${generated}" --list "${generated}/files.txt"
            ${flags}
    RESULT_VARIABLE status ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    string(REPLACE "\n" "\n " complaint " ${complaint}") # indented, so that CMake keeps its lines
    message(FATAL_ERROR "enable_pypto_kernel: cannot generate ${op} (${status}):\n${complaint}")
  endif()
  file(STRINGS "${generated}/files.txt" files ENCODING UTF-8)
  list(POP_FRONT files key_header tiling_header infer_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

  file(GLOB_RECURSE tiling_sources CONFIGURE_DEPENDS "${root}/op_host/*_tiling*.cpp")
  file(GLOB beside CONFIGURE_DEPENDS "${root}/*_tiling*.cpp")
  list(APPEND tiling_sources ${beside})
  if(tiling_sources)
    cmake_language(EVAL CODE "
      cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL _pypto_include_in
                     [==[${CMAKE_SOURCE_DIR}]==] [==[${tiling_sources}]==]
                     [==[${key_header}]==] [==[${tiling_header}]==])")
  endif()

  set(kernels "${CMAKE_CURRENT_BINARY_DIR}/kernel_meta")
  add_custom_command(
    OUTPUT "${kernels}/${op}/kernels.json"
    COMMAND ${driver} kernels "${kernel}" --out-dir "${kernels}" ${flags}
    DEPENDS ${files} "${infer_source}"
    COMMENT "Generating a kernel for each tiling key of ${op}"
    VERBATIM)
  add_custom_target(${op}_pypto_kernels ALL DEPENDS "${kernels}/${op}/kernels.json")
  set(PYPTO_GEN_DIR "${generated}" PARENT_SCOPE)
  set(PYPTO_KERNEL_DIR "${kernels}/${op}" PARENT_SCOPE)
endfunction()
