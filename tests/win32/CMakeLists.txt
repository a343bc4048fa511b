# These need the transports.
target_sources(suite PRIVATE handles.c kit_memory.c)

add_executable(win32 ip_helper.c memory.c modules.c scan.c socket_calls.c sockets.c system.c
    text.c threads.c)
target_link_libraries(win32 PRIVATE netdirect::win32 test_runner)
target_compile_definitions(win32 PRIVATE PLUGIN="$<TARGET_FILE:plugin>")

add_library(plugin MODULE programs/plugin.cpp)
add_executable(find_provider programs/find_provider.c)
add_executable(habits programs/habits.cpp)
add_executable(own_new programs/own_new.cpp)
add_executable(v1_loader programs/v1_loader.c)
add_executable(values programs/values.cpp)
add_executable(winverbs programs/winverbs.cpp)
foreach(program plugin find_provider habits own_new v1_loader values winverbs)
  target_link_libraries(${program} PRIVATE netdirect::win32)
endforeach()
# The objects are C's, and have no run-time type information.
target_compile_options(habits PRIVATE -fno-sanitize=vptr)
target_compile_options(winverbs PRIVATE -fno-sanitize=vptr)
# Its operators have to be inlined, and clang has sized deallocation only on request.
target_compile_options(own_new PRIVATE -O2 -fsized-deallocation)
if(NETDIRECT_SANITIZE)
  # A sanitizer has a sized operator delete of its own, which never calls the program's.
  target_compile_options(own_new PRIVATE -fno-sized-deallocation)
endif()
add_dependencies(win32 plugin)

# Only so that the linter knows how to compile it; install/win32 builds it as a user would.
add_library(own_headers OBJECT EXCLUDE_FROM_ALL programs/own_headers.cpp)
target_link_libraries(own_headers PRIVATE netdirect::win32)

add_test(NAME win32 COMMAND win32)
add_test(NAME win32-programs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME win32-install COMMAND ${PROJECT_SOURCE_DIR}/tests/packaging/install/win32 ${PROJECT_BINARY_DIR})
set_tests_properties(win32-install PROPERTIES LABELS install)
