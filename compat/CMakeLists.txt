library_sources(
    base.c
    callback_pool.c
    com_object.c
    event.c
    handle.c
    log.c
    overlapped.c
    port.c
    shareable.c
    spinlock.c
    sync.c
    variable.c
    wait.c)

add_subdirectory(win32)
