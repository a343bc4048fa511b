add_executable(load job.c load.c)
target_link_libraries(load PRIVATE test_support)

add_test(NAME load COMMAND load)
add_test(NAME tcp-load COMMAND load)
set_tests_properties(tcp-load PROPERTIES ENVIRONMENT "ND_TRANSPORT=tcp;ND_TEST_ADDRESS=")
set_tests_properties(load tcp-load PROPERTIES LABELS load)
# It takes most of the host's ports.
set_tests_properties(tcp-load PROPERTIES RUN_SERIAL ON)
