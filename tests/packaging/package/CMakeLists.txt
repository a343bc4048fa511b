# A project outside the checkout. It fetches the library if REPOSITORY is set, or else finds it.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(netdirect GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(netdirect)
else()
  find_package(netdirect 0.1 REQUIRED)
endif()

add_executable(client client.c)
target_link_libraries(client PRIVATE netdirect::netdirect)
add_executable(ndecho ndecho.c)
target_link_libraries(ndecho PRIVATE netdirect::win32)
