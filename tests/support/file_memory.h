/* Regions of a memfd or a dma-buf, whose bytes a test reaches only through the file or the device.
 */
#ifndef TESTS_SUPPORT_FILE_MEMORY_H
#define TESTS_SUPPORT_FILE_MEMORY_H

#include "v1_node.h"

#define FILE_MEMORY_SIZE (256 << 10)

/* A memfd of that size. */
int make_memfd(const char *name);

/* Has the node's region take a part of the file. The caller releases the region. */
IND2MemoryRegion *register_file(const struct node *node, int file, uint64_t offset, size_t size,
				struct netdirect_registration *registration);

/*
 * On the connected fixture, passes checked bytes through a region of the server's: by receives and
 * Sends of every path's size, by Writes and Reads of both sides, and through a window.
 */
void use_server_memory(IND2MemoryRegion *region, uint8_t *start);

/* The same with the receives, Sends and Writes of the v1 fixture's server. */
void v1_use_server_memory(ND_MR_HANDLE handle, uint8_t *start);

#endif
