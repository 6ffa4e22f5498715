# Builds against an installed ptoc: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(embedding C)

find_package(ptoc 0.1 REQUIRED COMPONENTS compiler)
add_executable(embedding main.c)
target_link_libraries(embedding PRIVATE ptoc::compiler)
