/* Runs the main function of a plugin, whose symbols it keeps out of the global scope. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	void *plugin = argc == 2 ? dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
	int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "main") : NULL;

	if (run)
		return run();
	fputs("usage: plugin_host PLUGIN\n", stderr);
	return EXIT_FAILURE;
}
