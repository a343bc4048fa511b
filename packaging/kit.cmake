# The targets of the porting kit: netdirect::win32, and netdirect::msvc on top of it.

# Microsoft's compiler never assumes strict aliasing, and its programs rely on that.
set(KIT_COMPILE_OPTIONS -fno-strict-aliasing -DNETDIRECT_WIN32)
list(JOIN KIT_COMPILE_OPTIONS " " KIT_CFLAGS)
set(KIT_LINK_OPTION -Wl,-u,netdirect_this_module)
set(FORWARDER ${PROJECT_SOURCE_DIR}/packaging/forwarding-headers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${FORWARDER})
execute_process(COMMAND ${FORWARDER} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/forwarding
                COMMAND_ERROR_IS_FATAL ANY)
add_library(netdirect::win32 ALIAS netdirect_entry)
set_target_properties(netdirect_entry PROPERTIES EXPORT_NAME win32)
target_link_libraries(netdirect_entry PUBLIC netdirect)
target_link_options(netdirect_entry INTERFACE ${KIT_LINK_OPTION})
target_compile_options(netdirect_entry INTERFACE ${KIT_COMPILE_OPTIONS})
target_include_directories(netdirect_entry INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/win32>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/forwarding>
    $<INSTALL_INTERFACE:${HEADER_FOLDER}-win32>)

# This brings the compiler as close to Microsoft's as flags can. docs/porting.md lists the effects.
add_library(netdirect_msvc INTERFACE)
add_library(netdirect::msvc ALIAS netdirect_msvc)
set_target_properties(netdirect_msvc PROPERTIES EXPORT_NAME msvc)
target_link_libraries(netdirect_msvc INTERFACE netdirect_entry -pthread)
set(WITH_CLANG "$<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>")
string(COMPARE EQUAL ${CMAKE_SYSTEM_PROCESSOR} x86_64 IS_X86)
# -fms-compatibility undefines __GNUC__ and __STDC__, which glibc's headers need.
set(CLANG_OPTIONS -fms-compatibility -fms-compatibility-version=19.20 -fgnuc-version=4.2.1 -D__STDC__=1
    -Wno-microsoft -Wno-c++11-narrowing -Wno-writable-strings -Wno-int-to-void-pointer-cast)
target_compile_options(netdirect_msvc INTERFACE
    "SHELL:-include ndkit/msvc.h" -fms-extensions -fsigned-char -fPIC
    "$<$<OR:${WITH_CLANG},${IS_X86}>:-mms-bitfields>"
    "$<${WITH_CLANG}:${CLANG_OPTIONS}>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpermissive;-Wno-write-strings;-Wno-int-to-pointer-cast>"
    $<$<COMPILE_LANGUAGE:C>:-fcommon>)
target_compile_definitions(netdirect_msvc INTERFACE NETDIRECT_OLD_SAL
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:NETDIRECT_EXECUTABLE>)
# A DLL uses its own functions and variables, whatever the program defines. Programs therefore get
# -fPIC too, with which they take no copy of a library's variable.
target_link_options(netdirect_msvc INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>:LINKER:-Bsymbolic;LINKER:-z,defs>")
