# find_package(netdirect) gives the targets netdirect::netdirect and netdirect::win32.
include("${CMAKE_CURRENT_LIST_DIR}/netdirect-targets.cmake")
