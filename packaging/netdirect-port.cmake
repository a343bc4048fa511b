# The functions that the projects written by ndport call.

# Without /permissive- Microsoft's compiler looks a template's names up only when it is used.
set(NETDIRECT_PERMISSIVE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fdelayed-template-parsing>")

# netdirect_forward_include(TARGET SPELLING FILE|SYSTEM|AMBIGUOUS [SOURCE])
#
# Makes `#include "SPELLING"` reach FILE, in the whole target or in that one source file. SYSTEM
# means the system's header of that name, in lower case if there is no other. The forwarding headers
# are in the build folder, because Windows could not hold their names.
function(netdirect_forward_include target spelling file)
  string(REPLACE "\\" "/" plain "${spelling}")
  string(TOLOWER "${plain}" lower)
  string(MD5 scope "${target} ${ARGN}")
  # The folder is deep, so that a spelling which starts with ".." stays within the build folder.
  string(REPEAT "/_" 16 depth)
  set(top "${CMAKE_CURRENT_BINARY_DIR}/forward/${scope}")
  set(folder "${top}${depth}")
  cmake_path(IS_PREFIX top "${folder}/${plain}" NORMALIZE stays_within)
  if(NOT stays_within)
    message(FATAL_ERROR "The include ${spelling} goes up more than 16 folders")
  endif()

  if(file STREQUAL "SYSTEM")
    set(text "#pragma GCC system_header\n#if __has_include_next(<${plain}>)\n#include_next <${plain}>\n")
    string(APPEND text "#else\n#include_next <${lower}>\n#endif\n")
  elseif(file STREQUAL "AMBIGUOUS")
    set(text "#error \"This include names two files on Windows. Correct its case and its slashes.\"\n")
  else()
    set(text "#include \"${file}\"\n")
  endif()
  # clang turns the backslashes into slashes, and gcc keeps them.
  foreach(name IN ITEMS "${plain}" "${spelling}")
    set(present "")
    if(EXISTS "${folder}/${name}")
      file(READ "${folder}/${name}" present)
    endif()
    if(NOT present STREQUAL text)
      file(WRITE "${folder}/${name}" "${text}")
    endif()
  endforeach()
  file(MAKE_DIRECTORY "${folder}")

  if(ARGN)
    get_property(folders SOURCE "${ARGN}" PROPERTY INCLUDE_DIRECTORIES)
    list(PREPEND folders "${folder}")
    set_property(SOURCE "${ARGN}" PROPERTY INCLUDE_DIRECTORIES "${folders}")
  else()
    target_include_directories(${target} BEFORE PRIVATE "${folder}")
  endif()
endfunction()

# netdirect_export(TARGET NAME[=INTERNAL]...)
#
# Exports a shared library's functions under the names of its .def file, as GetProcAddress needs.
# A C++ function's symbol is known only once it is compiled, so a linker script is written then.
function(netdirect_export target)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
  set(inputs "$<TARGET_OBJECTS:${target}>")
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(NOT library MATCHES "^-|::")
      list(APPEND inputs "$<$<STREQUAL:$<TARGET_PROPERTY:${library},TYPE>,STATIC_LIBRARY>:$<TARGET_FILE:${library}>>")
    endif()
  endforeach()
  add_custom_command(TARGET ${target} PRE_LINK VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DINPUTS=${inputs}" "-DEXPORTS=${ARGN}"
            "-DOUTPUT=${script}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/netdirect-exports.cmake")
  target_link_options(${target} PRIVATE "${script}")
endfunction()
