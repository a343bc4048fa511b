add_executable(sessions host.c session.c sessions.c)
target_link_libraries(sessions PRIVATE test_base)
target_compile_options(sessions PRIVATE ${STRICT_WARNINGS})

add_test(NAME sessions COMMAND sessions 10)
add_test(NAME tcp-sessions COMMAND sessions 10)
set_tests_properties(sessions PROPERTIES ENVIRONMENT ND_TRANSPORT=shm)
set_tests_properties(tcp-sessions PROPERTIES ENVIRONMENT ND_TRANSPORT=tcp)
set_tests_properties(sessions tcp-sessions PROPERTIES SKIP_RETURN_CODE 77)
