# Built by the target `fuzzers`, with clang and fuzzer-no-link among NETDIRECT_SANITIZE.
add_custom_target(fuzzers)
add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL fuzz.c victim.c)
target_link_libraries(fuzz_support PUBLIC test_base)

foreach(name format mpa settings shm_handshake shm_ring stream)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support iwarp_codec)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
target_include_directories(fuzz_settings PRIVATE
    $<TARGET_PROPERTY:netdirect_entry,INTERFACE_INCLUDE_DIRECTORIES>)
