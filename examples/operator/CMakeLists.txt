# An operator project. Configure it with -DCMAKE_PREFIX_PATH=<where ptoc is installed>.
cmake_minimum_required(VERSION 3.20)
project(operators CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(ptoc REQUIRED)
include(PyptoPro)

add_subdirectory(scaled_add)
