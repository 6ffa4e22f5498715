# Stands in for the project when a test makes a wheel, so that nothing is compiled a second time:
# it installs the wheel's files from the finished build in BUILD.
cmake_minimum_required(VERSION 3.25)
project(prebuilt NONE)
install(SCRIPT ${BUILD}/cmake_install.cmake COMPONENT wheel)
