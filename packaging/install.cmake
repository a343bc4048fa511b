# Installs the libraries and headers, and the files through which pkg-config and CMake find them.
install(TARGETS netdirect netdirect_entry netdirect_msvc EXPORT netdirect-targets)
install(TARGETS netdirect_static)

install(DIRECTORY include/ DESTINATION ${HEADER_FOLDER} PATTERN win32 EXCLUDE)
install(DIRECTORY include/win32/ DESTINATION ${HEADER_FOLDER}-win32)
# Written in place, because install() takes a backslash for a folder's end.
install(CODE "
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE folder)
  cmake_path(APPEND folder \"${HEADER_FOLDER}-win32\")
  execute_process(COMMAND \"${FORWARDER}\" \"${PROJECT_SOURCE_DIR}/include\"
                          \"\$ENV{DESTDIR}\${folder}\" COMMAND_ERROR_IS_FATAL ANY)")

file(RELATIVE_PATH PC_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH PC_LIBDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH PC_INCLUDEDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR}/netdirect)
string(REGEX REPLACE "/$" "" PC_TO_PREFIX ${PC_TO_PREFIX})
foreach(module netdirect netdirect-win32)
  configure_file(packaging/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/netdirect)
write_basic_package_version_file(netdirect-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT netdirect-targets NAMESPACE netdirect:: DESTINATION ${PACKAGE_FOLDER})
set(CMAKE_FILES packaging/netdirect-config.cmake packaging/netdirect-exports.cmake
    packaging/netdirect-port.cmake)
install(FILES ${CMAKE_FILES} ${PROJECT_BINARY_DIR}/netdirect-config-version.cmake
        DESTINATION ${PACKAGE_FOLDER})

# The build folder is a package too, so that its ndport works before anything is installed.
export(EXPORT netdirect-targets NAMESPACE netdirect:: FILE netdirect-targets.cmake)
foreach(file ${CMAKE_FILES})
  configure_file(${file} ${PROJECT_BINARY_DIR} COPYONLY)
endforeach()
