# It is linked with the core itself, below the public headers.
add_executable(model link.c search.c world.c)
target_link_libraries(model PRIVATE netdirect_static test_runner)
add_test(NAME model COMMAND model)
