library_sources(
    fault.c
    frame.c
    mpa.c)
