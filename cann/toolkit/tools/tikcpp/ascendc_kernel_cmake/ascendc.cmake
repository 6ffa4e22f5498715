# The older way to the ascendc_* functions.
include(${CMAKE_CURRENT_LIST_DIR}/../../../cmake/ASCConfig.cmake)
enable_language(ASC)
