pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})

add_library(tool_common STATIC
    common/adapter.c
    common/address.c
    common/api_v1.c
    common/api_v2.c
    common/options.c
    common/payload.c
    common/report.c
    common/schedule.c
    common/session.c
    common/timing.c
    common/tool.c)
target_compile_options(tool_common PUBLIC ${STRICT_WARNINGS})
target_link_libraries(tool_common PUBLIC netdirect Threads::Threads PkgConfig::JANSSON)

file(RELATIVE_PATH BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(TOOLS ndadapterinfo ndcat ndcheck ndmrlat ndmrrate ndping ndpingpong ndrping ndrpingpong wvping)
foreach(tool ${TOOLS})
  if(tool STREQUAL ndcheck)
    add_executable(ndcheck ndcheck/ndcheck.c ndcheck/fabric.c ndcheck/network.c ndcheck/self_test.c
                           ndcheck/settings.c)
    target_include_directories(ndcheck PRIVATE .)
  else()
    add_executable(${tool} ${tool}.c)
  endif()
  target_link_libraries(${tool} PRIVATE tool_common)
  set_target_properties(${tool} PROPERTIES INSTALL_RPATH $ORIGIN/${BIN_TO_LIB})
  install(TARGETS ${tool})
endforeach()
set(TOOLS ${TOOLS} PARENT_SCOPE)

# To be read and copied, so it is not installed.
add_executable(ndecho ndecho.c)
target_compile_options(ndecho PRIVATE ${STRICT_WARNINGS})
target_link_libraries(ndecho PRIVATE netdirect)
