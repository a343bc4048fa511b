# Debian's cross compiler, the libraries that `sysroot` has put in the build folder, and qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# CMake's own trials read this file again, from another folder.
if(NOT DEFINED ENV{PKG_CONFIG_SYSROOT_DIR})
  set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_BINARY_DIR}/sysroot)
endif()
set(ROOT $ENV{PKG_CONFIG_SYSROOT_DIR})
set(LIBRARIES ${ROOT}/usr/lib/aarch64-linux-gnu:${ROOT}/lib/aarch64-linux-gnu)
set(ENV{PKG_CONFIG_LIBDIR} ${ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${LIBRARIES})
# Debian 12's other build aborts when a forked child starts a thread.
set(CMAKE_CROSSCOMPILING_EMULATOR
    qemu-aarch64-static -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${LIBRARIES}
    -E ND_TEST_EMULATED=1)
