# Installs the tools' completion, and if scdoc is there the man pages.
foreach(tool ${TOOLS})
  install(FILES packaging/completion.bash RENAME ${tool}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

# A tool's page is made from its --help, so it has to run here.
find_program(SCDOC scdoc)
if(NOT SCDOC OR CMAKE_CROSSCOMPILING OR NETDIRECT_SANITIZE)
  message(STATUS "No man pages: they need scdoc, and a native build")
  return()
endif()

set(MAN ${PROJECT_SOURCE_DIR}/packaging/man)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)

# add_page(NAME SECTION SOURCE [OTHER-NAME...])
function(add_page name section source)
  set(page ${PROJECT_BINARY_DIR}/man/${name}.${section})
  add_custom_command(OUTPUT ${page} COMMAND ${SCDOC} < ${source} > ${page} DEPENDS ${source})
  set(PAGES ${PAGES} ${page} PARENT_SCOPE)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  foreach(other ${ARGN})
    set(link ${PROJECT_BINARY_DIR}/man/${other}.${section})
    file(CONFIGURE OUTPUT ${link} CONTENT ".so man${section}/${name}.${section}\n")
    install(FILES ${link} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endforeach()
endfunction()

foreach(tool ${TOOLS})
  set(source ${PROJECT_BINARY_DIR}/man/${tool}.scd)
  add_custom_command(OUTPUT ${source} COMMAND ${MAN}/tool-page $<TARGET_FILE:${tool}> > ${source}
                     DEPENDS ${tool} ${MAN}/tool-page)
  add_page(${tool} 1 ${source})
endforeach()
add_page(ndport 1 ${MAN}/ndport.scd)
add_page(NdOpenAdapter 3 ${MAN}/NdOpenAdapter.scd NdOpenV1Adapter)
add_page(NdQueryAddressList 3 ${MAN}/NdQueryAddressList.scd NdCheckAddress NdResolveAddress)
add_page(NdStartup 3 ${MAN}/NdStartup.scd NdCleanup NdFlushProviders)
add_page(netdirect 7 ${MAN}/netdirect.scd)
add_custom_target(man ALL DEPENDS ${PAGES})
