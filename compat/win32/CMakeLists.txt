library_sources(
    critical_section.c
    error.c
    file.c
    format.c
    heap.c
    ip_helper.c
    message.c
    print.c
    scan.c
    secure_memory.c
    stream.c
    string.c
    system.c
    text.c
    thread.c
    virtual.c
    wait_on_address.c)

# What must be linked into the program itself, since it calls the program's own functions.
add_library(netdirect_entry STATIC entry/dll_main.c entry/main.c)
set_target_properties(netdirect_entry PROPERTIES OUTPUT_NAME netdirect-entry
                                                 POSITION_INDEPENDENT_CODE ON)
target_compile_options(netdirect_entry PRIVATE ${STRICT_WARNINGS})
target_include_directories(netdirect_entry PRIVATE ${PROJECT_SOURCE_DIR}
                                                   ${PROJECT_SOURCE_DIR}/include)
