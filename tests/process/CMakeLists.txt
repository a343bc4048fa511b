target_sources(suite PRIVATE cancellation.c forks.c no_netlink.c real_time.c)

# One program, with each of the three ways to get the library.
foreach(way shared static dlopen)
  add_executable(fork_handlers_${way} fork_handlers.c)
  target_link_libraries(fork_handlers_${way} PRIVATE Threads::Threads)
  add_test(NAME fork-${way} COMMAND fork_handlers_${way})
endforeach()
target_link_libraries(fork_handlers_shared PRIVATE netdirect)
target_link_libraries(fork_handlers_static PRIVATE netdirect_static)
target_link_libraries(fork_handlers_dlopen PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(fork_handlers_dlopen PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(fork_handlers_dlopen PRIVATE LIBRARY="$<TARGET_FILE:netdirect>")
add_dependencies(fork_handlers_dlopen netdirect)
set_target_properties(fork_handlers_shared fork_handlers_static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# A sanitizer has a heap of its own, and qemu-user ignores MADV_DONTFORK.
if(NOT NETDIRECT_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_executable(fork_without_heap fork_without_heap.c)
  target_link_libraries(fork_without_heap PRIVATE test_base)
  add_test(NAME fork-without-heap COMMAND fork_without_heap)
endif()

# Programs with their own ibv_ and rdma_ functions. They define every name that rdma-core exports.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${RDMA_LINK_LIBRARIES}
                OUTPUT_VARIABLE EXPORTS COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T (ibv|rdma)_[a-z_0-9]+" NAMES "${EXPORTS}")
list(REMOVE_DUPLICATES NAMES)
list(REMOVE_ITEM NAMES " T ibv_get_device_list")
list(TRANSFORM NAMES REPLACE " T (.+)" "TRAP(\\1)\n")
string(CONCAT TRAPS ${NAMES})
file(CONFIGURE OUTPUT rdma_core_names.def CONTENT "${TRAPS}")

add_library(own_verbs_exported OBJECT own_verbs.c)
add_library(own_verbs_unexported OBJECT own_verbs.c)
add_library(own_verbs_user OBJECT own_verbs_user.c)
# test_base would bring the shared library with it.
add_library(own_verbs_apis OBJECT ../support/api.c ../support/api_v1.c ../support/api_v2.c
                                   ../support/api_winverbs.c ../support/system.c)
foreach(part exported unexported user apis)
  set_target_properties(own_verbs_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(own_verbs_${part} PRIVATE .. ${PROJECT_SOURCE_DIR}
                             ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
set_target_properties(own_verbs_unexported PROPERTIES C_VISIBILITY_PRESET hidden)
set_target_properties(own_verbs_unexported own_verbs_apis PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(USER $<TARGET_OBJECTS:own_verbs_user> $<TARGET_OBJECTS:own_verbs_apis>)
set(OWN_VERBS $<TARGET_OBJECTS:own_verbs_exported>)
add_library(own_verbs SHARED ${OWN_VERBS})
add_library(own_verbs_plugin MODULE ${USER} ${OWN_VERBS})
add_executable(own_verbs_executable ${USER} ${OWN_VERBS})
add_executable(own_verbs_library ${USER})
add_executable(own_verbs_static ${USER} ${OWN_VERBS})
add_executable(own_verbs_hidden ${USER} $<TARGET_OBJECTS:own_verbs_unexported>)
target_link_libraries(own_verbs PUBLIC netdirect)
target_link_libraries(own_verbs_plugin PRIVATE netdirect)
target_link_libraries(own_verbs_executable PRIVATE netdirect)
target_link_libraries(own_verbs_library PRIVATE own_verbs)
target_link_libraries(own_verbs_static PRIVATE netdirect_static)
target_link_libraries(own_verbs_hidden PRIVATE netdirect_static)

add_executable(plugin_host plugin_host.c)
add_library(verbs_tracer MODULE verbs_tracer.c)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(verbs_tracer PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME own-verbs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/own-verbs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
