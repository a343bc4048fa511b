add_executable(bench_probe probe.c)
target_link_libraries(bench_probe PRIVATE test_support)

add_executable(bench_apis apis.c face_v1.c face_v2.c face_winverbs.c)
target_include_directories(bench_apis PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_apis PRIVATE tool_common)
# As tool_common is built.
set_target_properties(bench_apis PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})
