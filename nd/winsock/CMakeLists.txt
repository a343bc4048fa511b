library_sources(catalog.c socket_calls.c winsock.c)
