add_executable(bench_probe probe.c)
target_link_libraries(bench_probe PRIVATE test_support)
