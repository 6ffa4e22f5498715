require_pypto_pro(scaled_add)
enable_pypto_kernel(scaled_add)

add_executable(run_scaled_add main.cpp op_host/scaled_add_tiling.cpp)
target_compile_definitions(run_scaled_add PRIVATE KERNELS="${PYPTO_KERNEL_DIR}")
target_link_libraries(run_scaled_add PRIVATE ptoc::runtime)
add_dependencies(run_scaled_add scaled_add_pypto_kernels)
