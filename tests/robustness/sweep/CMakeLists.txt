# Linked with the static library, so that the linker can send its calls to failures.c.
add_executable(sweep failures.c story.c sweep.c)
target_link_libraries(sweep PRIVATE netdirect_static test_support)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS failures.c)
file(STRINGS failures.c CALLS REGEX "^FAILS")
list(TRANSFORM CALLS REPLACE "^[A-Z_]+\\(([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
# Or the shared library, which comes later, would supply WinVerbs.
target_link_options(sweep PRIVATE ${CALLS} LINKER:-u,WvGetObject)

add_test(NAME sweep COMMAND sweep)
add_test(NAME tcp-sweep COMMAND sweep)
set_tests_properties(tcp-sweep PROPERTIES ENVIRONMENT "ND_TRANSPORT=tcp;ND_TEST_ADDRESS=")
