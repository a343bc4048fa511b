# These need the transports.
target_sources(suite PRIVATE handles.c kit_memory.c)

set(SHARED_WITH_WINE files.c ip_helper.c locks.c memory.c modules.c scan.c socket_calls.c socket_io.c
    sockets.c system.c text.c threads.c)
list(TRANSFORM SHARED_WITH_WINE PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_executable(win32 ${SHARED_WITH_WINE} with_nd.c)
target_link_libraries(win32 PRIVATE netdirect::win32 test_runner)

add_library(plugin MODULE programs/plugin.cpp)
add_executable(find_provider programs/find_provider.c)
add_executable(generic programs/generic.cpp)
add_executable(habits programs/habits.cpp)
add_executable(own_new programs/own_new.cpp)
add_executable(v1_loader programs/v1_loader.c)
add_executable(values programs/values.cpp)
add_executable(winverbs programs/winverbs.cpp)
foreach(program plugin find_provider generic habits own_new v1_loader values winverbs)
  target_link_libraries(${program} PRIVATE netdirect::win32)
endforeach()
# The objects are C's, and have no run-time type information.
target_compile_options(generic PRIVATE -fno-sanitize=vptr)
target_compile_options(habits PRIVATE -fno-sanitize=vptr)
target_compile_options(winverbs PRIVATE -fno-sanitize=vptr)
# Its operators have to be inlined, and clang has sized deallocation only on request.
target_compile_options(own_new PRIVATE -O2 -fsized-deallocation)
if(NETDIRECT_SANITIZE)
  # A sanitizer has a sized operator delete of its own, which never calls the program's.
  target_compile_options(own_new PRIVATE -fno-sized-deallocation)
endif()
add_dependencies(win32 plugin)
set_target_properties(plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# Only so that the linter knows how to compile it; install/win32 builds it as a user would.
add_library(own_headers OBJECT EXCLUDE_FROM_ALL programs/own_headers.cpp)
target_link_libraries(own_headers PRIVATE netdirect::win32)

add_test(NAME win32 COMMAND win32)
add_test(NAME win32-programs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME win32-install COMMAND ${PROJECT_SOURCE_DIR}/tests/packaging/install/win32 ${PROJECT_BINARY_DIR})
set_tests_properties(win32-install PROPERTIES LABELS install)
add_test(NAME wine COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wine/run ${PROJECT_BINARY_DIR} ${SHARED_WITH_WINE})
set_tests_properties(wine PROPERTIES LABELS install SKIP_RETURN_CODE 77)
