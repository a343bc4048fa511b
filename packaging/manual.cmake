# Installs the tools' completion, and the man pages: section 3 if Doxygen is there, and the others
# if scdoc is.
foreach(tool ${TOOLS})
  install(FILES packaging/completion.bash RENAME ${tool}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

find_program(DOXYGEN doxygen)
if(DOXYGEN AND NOT NETDIRECT_SANITIZE)
  set(REFERENCE ${PROJECT_BINARY_DIR}/reference)
  file(GLOB REFERENCE_SOURCES CONFIGURE_DEPENDS include/*.h include/netdirect/*.h include/rdma/*.h
       packaging/reference/*)
  add_custom_command(OUTPUT ${REFERENCE}/problems
                     COMMAND ${PROJECT_SOURCE_DIR}/packaging/reference/build ${REFERENCE}
                     DEPENDS ${REFERENCE_SOURCES} ${PROJECT_SOURCE_DIR}/CMakeLists.txt
                     COMMENT "Generating the reference")
  add_custom_target(reference ALL DEPENDS ${REFERENCE}/problems)
  install(DIRECTORY ${REFERENCE}/man3 DESTINATION ${CMAKE_INSTALL_MANDIR})
else()
  message(STATUS "No reference: it needs Doxygen, and a build with no sanitizer")
endif()

# A tool's page is made from its --help, so it has to run here.
find_program(SCDOC scdoc)
if(NOT SCDOC OR CMAKE_CROSSCOMPILING OR NETDIRECT_SANITIZE)
  message(STATUS "No man pages for the tools: they need scdoc, and a native build")
  return()
endif()

set(MAN ${PROJECT_SOURCE_DIR}/packaging/man)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)

# add_page(NAME SECTION SOURCE)
function(add_page name section source)
  set(page ${PROJECT_BINARY_DIR}/man/${name}.${section})
  add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} < ${source} > ${page} DEPENDS ${source})
  set(PAGES ${PAGES} ${page} PARENT_SCOPE)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

foreach(tool ${TOOLS})
  set(source ${PROJECT_BINARY_DIR}/man/${tool}.scd)
  add_custom_command(OUTPUT ${source} COMMAND ${MAN}/tool-page $<TARGET_FILE:${tool}> > ${source}
                     DEPENDS ${tool} ${MAN}/tool-page)
  add_page(${tool} 1 ${source})
endforeach()
add_page(ndport 1 ${MAN}/ndport.scd)
add_page(netdirect 7 ${MAN}/netdirect.scd)
add_custom_target(man ALL DEPENDS ${PAGES})
