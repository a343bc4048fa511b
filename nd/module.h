/* Shared libraries as Win32 modules. */
#ifndef ND_MODULE_H
#define ND_MODULE_H

/*
 * Returns the path of the file that contains this code: the shared library, or a statically linked
 * program. The caller frees it. Returns NULL on failure.
 */
char *module_own_path(void);

#endif
