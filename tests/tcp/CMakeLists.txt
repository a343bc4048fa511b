set(LINK ${PROJECT_SOURCE_DIR}/wv/soft/tcp)
add_library(iwarp_codec STATIC ${LINK}/terminate.c ${LINK}/frame.c ${LINK}/mpa.c)
set_target_properties(iwarp_codec PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(iwarp_codec PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp_codec PRIVATE PkgConfig::ISAL)

target_sources(unit PRIVATE cork.c codec.c ${LINK}/cork.c)
target_link_libraries(unit PRIVATE iwarp_codec)

target_sources(suite PRIVATE
    confirmations.c faults.c frames.c links.c mpa_peers.c multipath.c peer.c rping.c streams.c)
target_link_libraries(suite PRIVATE iwarp_codec)
# Frames are written as their first fields in order, and the rest by name.
set_source_files_properties(codec.c confirmations.c frames.c mpa_peers.c peer.c
                            TARGET_DIRECTORY suite
                            PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)

add_test(NAME tcp-suite COMMAND suite)
add_test(NAME tcp-namespaces COMMAND suite --namespaces)
add_test(NAME tcp-tools COMMAND ${PROJECT_SOURCE_DIR}/tests/tools/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties(tcp-suite tcp-namespaces tcp-tools PROPERTIES
                     ENVIRONMENT "ND_TRANSPORT=tcp;ND_TEST_ADDRESS=")
add_test(NAME tcp-capture COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/capture $<TARGET_FILE:suite>)
set_tests_properties(tcp-namespaces tcp-capture PROPERTIES SKIP_RETURN_CODE 77)
target_sources(test_support PRIVATE ../support/network.c ../support/traffic.c)
