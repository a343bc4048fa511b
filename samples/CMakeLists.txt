pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})

add_library(tool_common STATIC
    tools/common/adapter.c
    tools/common/address.c
    tools/common/api_v1.c
    tools/common/api_v2.c
    tools/common/options.c
    tools/common/payload.c
    tools/common/report.c
    tools/common/schedule.c
    tools/common/session.c
    tools/common/timing.c
    tools/common/tool.c)
target_compile_options(tool_common PUBLIC ${STRICT_WARNINGS})
target_link_libraries(tool_common PUBLIC netdirect Threads::Threads PkgConfig::JANSSON)

file(RELATIVE_PATH BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(TOOLS ndadapterinfo ndcat ndcheck ndmrlat ndmrrate ndping ndpingpong ndrping ndrpingpong wvping)
foreach(tool ${TOOLS})
  if(tool STREQUAL ndcheck)
    add_executable(ndcheck tools/ndcheck/ndcheck.c tools/ndcheck/fabric.c tools/ndcheck/multipath.c
                           tools/ndcheck/network.c tools/ndcheck/path_manager.c
                           tools/ndcheck/self_test.c tools/ndcheck/settings.c)
    target_include_directories(ndcheck PRIVATE tools)
  else()
    add_executable(${tool} tools/${tool}.c)
  endif()
  target_link_libraries(${tool} PRIVATE tool_common)
  set_target_properties(${tool} PROPERTIES INSTALL_RPATH $ORIGIN/${BIN_TO_LIB})
  install(TARGETS ${tool})
endforeach()
set(TOOLS ${TOOLS} PARENT_SCOPE)

# The tutorial is to be read and copied, so it is not installed.
foreach(program adapter client mesh ndecho read_write server)
  add_executable(${program} tutorial/${program}.c)
  target_compile_options(${program} PRIVATE ${STRICT_WARNINGS})
  target_link_libraries(${program} PRIVATE netdirect)
endforeach()
