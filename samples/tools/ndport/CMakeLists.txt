set(PACKAGE_PARENT ${CMAKE_INSTALL_FULL_DATADIR}/netdirect)

# The launcher finds everything by relative paths, so that an installed tree can be moved.
function(write_launcher output programs package cmake_files)
  file(RELATIVE_PATH TO_PACKAGE ${programs} ${package})
  file(RELATIVE_PATH TO_CMAKE_FILES ${programs} ${cmake_files})
  configure_file(ndport.in ${output} @ONLY)
endfunction()

write_launcher(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ndport ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
               ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
write_launcher(installed/ndport ${CMAKE_INSTALL_FULL_BINDIR} ${PACKAGE_PARENT}
               ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/netdirect)

install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/installed/ndport TYPE BIN)
install(DIRECTORY ndport DESTINATION ${CMAKE_INSTALL_DATADIR}/netdirect
        FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/ndport-completion.bash RENAME ndport
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
