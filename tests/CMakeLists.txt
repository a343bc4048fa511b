enable_language(CXX)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# What needs no Check.
add_library(test_base STATIC
    support/api.c
    support/api_v1.c
    support/api_v2.c
    support/api_winverbs.c
    support/shm_peer.c
    support/system.c
    support/transport.c)
target_include_directories(test_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(test_base PUBLIC netdirect Threads::Threads)

add_library(test_runner STATIC support/device.c support/main.c)
target_link_libraries(test_runner PUBLIC test_base PkgConfig::CHECK PkgConfig::RDMA)

add_library(test_support STATIC
    support/expect.c
    support/file_memory.c
    support/fixture.c
    support/node.c
    support/objects.c
    support/pair.c
    support/target.c
    support/v1_node.c
    support/wv_node.c)
target_link_libraries(test_support PUBLIC test_runner)

# Tests register themselves, so a file that was left off a list would go unnoticed.
file(GLOB SUITE_SOURCES CONFIGURE_DEPENDS contract/*/*.c shm/*.c verbs/*.c)
add_executable(suite ${SUITE_SOURCES} tools/originals.c)
target_link_libraries(suite PRIVATE test_support)
target_compile_definitions(suite PRIVATE TOOL_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(suite ndcat ndcheck ndping ndpingpong ndrping ndrpingpong)

add_library(unit_subjects OBJECT
    ../wv/soft/shm/restartable.c
    ../compat/util/clock.c
    ../compat/util/sigpipe.c
    ../compat/util/thread.c
    ../compat/util/cancellation.c
    ../compat/util/key_queue.c
    ../compat/util/lock.c
    ../compat/util/log.c
    ../compat/util/registered.c
    ../compat/util/spinlock.c
    ../compat/util/starvation.c
    ../compat/util/sync.c
    ../compat/util/sync_lock.c
    ../compat/util/env.c
    ../wv/core/common/cause.c
    ../wv/core/common/settings.c
    ../wv/core/cm/state.c
    ../wv/core/loop/fd.c
    ../wv/core/loop/progress.c
    ../wv/core/loop/task.c
    ../wv/core/loop/timer.c
    ../wv/core/objects/wait.c)
target_link_libraries(unit_subjects PRIVATE test_runner)
# The linter has them from the library, and loses track of va_start in a second pass.
set_target_properties(unit_subjects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(unit
    abi/from_c.c
    abi/from_cpp.cpp
    unit/key_queue.c
    unit/locks.c
    unit/machine.c
    unit/protocol.c
    unit/registered.c
    unit/restartable.c
    unit/spinlock.c
    unit/take_over.c
    unit/wait.c)
target_link_libraries(unit PRIVATE test_runner unit_subjects)
# The objects are C's, and have no run-time type information.
# C++ also warns of the fields that TEST leaves to their defaults.
set_source_files_properties(abi/from_cpp.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-sanitize=vptr;-Wno-missing-field-initializers")

add_subdirectory(bench)
add_subdirectory(process)
add_subdirectory(verbs/profiles)
foreach(folder fuzz load model sessions stress sweep)
  add_subdirectory(robustness/${folder})
endforeach()

set(HERE ${CMAKE_CURRENT_SOURCE_DIR})
set(BIN ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_test(NAME unit COMMAND unit)
add_test(NAME rules COMMAND ${HERE}/source/rules $<TARGET_FILE:suite>)
add_test(NAME layers COMMAND ${HERE}/source/layers $<TARGET_OBJECTS:netdirect_static> COMMAND_EXPAND_LISTS)
add_test(NAME suite COMMAND suite)
add_test(NAME namespaces COMMAND suite --namespaces)
add_test(NAME tools COMMAND ${HERE}/tools/run ${BIN})
add_test(NAME install COMMAND ${HERE}/packaging/install/run ${PROJECT_BINARY_DIR})
add_test(NAME guest COMMAND ${HERE}/env/guest/run rxe ${HERE}/env/guest/all ${BIN} suite)
# Peers that spin, and the guest, crawl if they have to share a processor.
set_tests_properties(namespaces guest PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
set_tests_properties(install PROPERTIES LABELS install)
set_tests_properties(guest PROPERTIES LABELS guest ENVIRONMENT GUEST_TIMEOUT=2400 TIMEOUT 2700)

add_test(NAME links COMMAND ${HERE}/source/links)
add_test(NAME plot COMMAND ${HERE}/bench/summary-plot --check)
add_test(NAME tutorial COMMAND ${HERE}/packaging/install/tutorial ${PROJECT_BINARY_DIR})
set_tests_properties(tutorial PROPERTIES LABELS install)

if(NOT NETDIRECT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME valgrind COMMAND valgrind --quiet --error-exitcode=1 $<TARGET_FILE:suite>)
  set_tests_properties(valgrind PROPERTIES
                       ENVIRONMENT CK_RUN_CASE=fresh_heap_memory_is_registered_and_filled)
endif()

# Only so that the linter knows how to compile it; install/run builds it as a user would.
add_library(consumer OBJECT EXCLUDE_FROM_ALL packaging/install/consumer.c)
target_link_libraries(consumer PRIVATE netdirect)
