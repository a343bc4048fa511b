add_executable(bench_probe probe.c)
target_link_libraries(bench_probe PRIVATE test_support)

add_executable(bench_apis apis.c api_v1.c api_v2.c api_winverbs.c pair.c)
add_executable(bench_bystanders bystanders.c connections.c)
add_executable(bench_crowd crowd.c api_v2.c pair.c)
add_executable(bench_limits limits.c pair.c)
foreach(program bench_apis bench_bystanders bench_crowd bench_limits)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE tool_common)
  # As tool_common is built.
  set_target_properties(${program} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})
endforeach()

add_executable(bench_ordinary ordinary/main.c ordinary/peer.c)
target_link_libraries(bench_ordinary PRIVATE netdirect Threads::Threads)
target_include_directories(bench_ordinary PRIVATE ..)
