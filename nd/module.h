/* Shared libraries as Win32 modules. */
#ifndef ND_MODULE_H
#define ND_MODULE_H

/* The file that holds this code: the library, or a program linked with it. From malloc, or NULL. */
char *module_own_path(void);

#endif
