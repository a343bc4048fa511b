# It needs no Check, so that ./dev guest can build it when the tests are off.
add_library(card-profile MODULE cm.c cq.c device.c layer.c memory.c qp.c send.c ../tables.c)
target_include_directories(card-profile PRIVATE ../../.. ${RDMA_INCLUDE_DIRS})
target_compile_definitions(card-profile PRIVATE _GNU_SOURCE)
target_link_libraries(card-profile PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(card-profile PROPERTIES C_VISIBILITY_PRESET hidden)
