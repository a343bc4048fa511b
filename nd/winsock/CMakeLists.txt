library_sources(catalog.c winsock.c)
