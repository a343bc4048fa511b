set(LINK ${PROJECT_SOURCE_DIR}/wv/soft/tcp)
add_library(iwarp_codec STATIC ${LINK}/fault.c ${LINK}/frame.c ${LINK}/mpa.c)
set_target_properties(iwarp_codec PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(iwarp_codec PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(iwarp_codec PRIVATE PkgConfig::ISAL)

target_sources(unit PRIVATE codec.c)
target_link_libraries(unit PRIVATE iwarp_codec)
