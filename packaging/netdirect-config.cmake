# find_package(netdirect) gives the targets netdirect::netdirect, netdirect::win32 and netdirect::msvc.
include("${CMAKE_CURRENT_LIST_DIR}/netdirect-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/netdirect-port.cmake")
