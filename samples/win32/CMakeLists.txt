add_executable(ndcopy link.cpp ndcopy.cpp)
target_link_libraries(ndcopy PRIVATE netdirect::win32)
set_target_properties(ndcopy PROPERTIES CXX_STANDARD 11)
# The objects are C's, and have no run-time type information.
target_compile_options(ndcopy PRIVATE -fno-sanitize=vptr)
