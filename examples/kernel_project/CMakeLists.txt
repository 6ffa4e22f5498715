cmake_minimum_required(VERSION 3.16)
set(CMAKE_CXX_COMPILER bisheng)
project(kernel_project CXX)
set(CMAKE_CXX_STANDARD 20)
set(SOC_VERSION Ascend910B2 CACHE STRING "The part to build for")

find_package(ASC REQUIRED)
enable_language(ASC)
ascendc_library(kernels STATIC csrc/scale.cpp)

add_library(operators SHARED csrc/operators.cpp)
target_include_directories(operators PRIVATE ${TORCH_PATH}/include ${TORCH_NPU_PATH}/include)
target_link_directories(operators PRIVATE ${TORCH_PATH}/lib ${TORCH_NPU_PATH}/lib)
target_link_libraries(operators PRIVATE kernels c10 torch_cpu torch_npu)
