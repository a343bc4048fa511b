cmake_minimum_required(VERSION 3.21)
project(libnetdirect VERSION 0.2.0 LANGUAGES C)

include(CheckCCompilerFlag)
include(CheckIPOSupported)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(BUILD_TESTING "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(NETDIRECT_TOOLS "Build the tools, which need Jansson" ${PROJECT_IS_TOP_LEVEL})
option(NETDIRECT_WERROR "Treat warnings in the library and the tools as errors" OFF)
option(NETDIRECT_COVERAGE "Count the lines of the library that run" OFF)
set(NETDIRECT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "libnetdirect needs a 64-bit target")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra)
set(STRICT_WARNINGS -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    $<$<BOOL:${NETDIRECT_WERROR}>:-Werror>)
if(NETDIRECT_SANITIZE)
  add_compile_options(-fsanitize=${NETDIRECT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NETDIRECT_SANITIZE})
endif()
# Debug and sanitizer builds assert the order of locks, and the locks that each function needs.
string(LENGTH "${NETDIRECT_SANITIZE}" SANITIZES)
add_compile_definitions(LOCK_CHECKS=$<OR:$<CONFIG:Debug>,$<BOOL:${SANITIZES}>>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET librdmacm libibverbs>=1.14)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

# Without it, a prefetch for writing becomes one for reading on x86.
check_c_compiler_flag(-mprfchw HAVE_PREFETCHW)

# A folder of their own, because names like ndspi.h are not this project's alone.
set(HEADER_FOLDER ${CMAKE_INSTALL_INCLUDEDIR}/netdirect)

function(add_netdirect_library target kind)
  add_library(${target} ${kind})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME netdirect C_VISIBILITY_PRESET hidden
                                             POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE NETDIRECT_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE ${STRICT_WARNINGS}
                                           $<$<BOOL:${HAVE_PREFETCHW}>:-mprfchw>)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${HEADER_FOLDER}>
                                       PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE PkgConfig::RDMA PkgConfig::ISAL Threads::Threads
                                          ${CMAKE_DL_LIBS})
  if(NETDIRECT_COVERAGE)
    target_compile_options(${target} PRIVATE --coverage -fprofile-update=atomic)
    target_link_libraries(${target} PRIVATE gcov)
  endif()
endfunction()

add_netdirect_library(netdirect SHARED)
add_netdirect_library(netdirect_static STATIC)
set_target_properties(netdirect_static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(netdirect::netdirect ALIAS netdirect)

function(library_sources)
  target_sources(netdirect PRIVATE ${ARGN})
  target_sources(netdirect_static PRIVATE ${ARGN})
endfunction()

add_subdirectory(compat)
add_subdirectory(nd)
add_subdirectory(wv)

set(VERSION_SCRIPT ${PROJECT_SOURCE_DIR}/packaging/netdirect.map)
set_target_properties(netdirect PROPERTIES SOVERSION 1 VERSION 1.${PROJECT_VERSION}
                                           LINK_DEPENDS ${VERSION_SCRIPT})
# nodelete: fork handlers and detached threads may still run its code after a dlclose.
target_link_options(netdirect PRIVATE LINKER:--version-script=${VERSION_SCRIPT} LINKER:-z,nodelete)

# The data path crosses three layers, and is inlined across them at link time.
check_ipo_supported(RESULT HAVE_IPO)
set(USE_IPO OFF)
if(HAVE_IPO AND NOT NETDIRECT_SANITIZE AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  set(USE_IPO ON)
endif()
set_target_properties(netdirect PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${USE_IPO})

include(packaging/kit.cmake)
include(packaging/install.cmake)

if(NETDIRECT_TOOLS OR BUILD_TESTING)
  add_subdirectory(samples)
  add_subdirectory(samples/tools/ndport)
  include(packaging/manual.cmake)
endif()
# The guest preloads the profiles' layer into programs that have no sanitizer.
if(PROJECT_IS_TOP_LEVEL AND NOT NETDIRECT_SANITIZE)
  add_subdirectory(tests/verbs/profiles/layer EXCLUDE_FROM_ALL)
endif()
if(BUILD_TESTING)
  enable_testing()
  enable_language(CXX)
  add_subdirectory(tests)
  add_subdirectory(tests/tcp)
  add_subdirectory(tests/ndport)
  add_subdirectory(tests/win32)
endif()
