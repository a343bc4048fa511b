library_sources(
    code_page.c
    condition.c
    console.c
    critical_section.c
    environment.c
    error.c
    file.c
    folder.c
    format.c
    heap.c
    io.c
    ip_helper.c
    mapping.c
    message.c
    path.c
    print.c
    processors.c
    rand.c
    scan.c
    secure_memory.c
    srw_lock.c
    stream.c
    string.c
    system.c
    text.c
    thread.c
    time.c
    tls.c
    virtual.c
    wait_on_address.c)

# What must be linked into the program itself, since it calls the program's own functions.
add_library(netdirect_entry STATIC entry/dll_main.c entry/main.c)
set_target_properties(netdirect_entry PROPERTIES OUTPUT_NAME netdirect-entry
                                                 POSITION_INDEPENDENT_CODE ON)
target_compile_options(netdirect_entry PRIVATE ${STRICT_WARNINGS})
target_include_directories(netdirect_entry PRIVATE ${PROJECT_SOURCE_DIR}
                                                   ${PROJECT_SOURCE_DIR}/include)
