pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})

add_library(tool_common STATIC
    common/adapter.c
    common/address.c
    common/api_v1.c
    common/api_v2.c
    common/options.c
    common/report.c
    common/schedule.c
    common/session.c
    common/timing.c
    common/tool.c)
target_compile_options(tool_common PUBLIC ${STRICT_WARNINGS})
target_link_libraries(tool_common PUBLIC netdirect Threads::Threads PkgConfig::JANSSON)

file(RELATIVE_PATH BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(tool ndadapterinfo ndcat ndmrlat ndmrrate ndping ndpingpong ndrping ndrpingpong wvping)
  add_executable(${tool} ${tool}.c)
  target_link_libraries(${tool} PRIVATE tool_common)
  set_target_properties(${tool} PROPERTIES INSTALL_RPATH $ORIGIN/${BIN_TO_LIB})
  install(TARGETS ${tool})
endforeach()
