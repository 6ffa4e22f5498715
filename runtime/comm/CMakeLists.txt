target_sources(pto_runtime PRIVATE launch.c link.c rank.c requests.c serve.c watch.c)

# The runtime finds both of these beside itself.
add_executable(pto-rank main.c)
target_link_libraries(pto-rank PRIVATE pto_runtime)
set_target_properties(pto-rank PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

find_package(MPI QUIET COMPONENTS C)
if(MPI_FOUND)
  add_library(pto_mpi MODULE mpi.c)
  target_include_directories(pto_mpi PRIVATE ../include ..)
  target_link_libraries(pto_mpi PRIVATE MPI::MPI_C)
endif()
