add_executable(stress line.c memory.c stress.c traffic.c worker.c)
target_link_libraries(stress PRIVATE test_base)

add_test(NAME stress COMMAND stress 20)
set_tests_properties(stress PROPERTIES SKIP_RETURN_CODE 77)
