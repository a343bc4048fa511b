/* Supplies main to a program that has only a wmain. */
#include "include/win32/ndkit/crt.h"

#include <stdlib.h>

/*
 * C++ mangles the parameter types into the symbol, so each signature of wmain is declared. A wmain
 * that takes fewer arguments ignores the rest.
 */
typedef int wide_main(int argc, wchar_t **argv, wchar_t **envp);
#define FORM(name, symbol) extern wide_main name __asm__(symbol) __attribute__((weak))

FORM(in_c, "wmain");
FORM(with_nothing, "_Z5wmainv");
FORM(with_argv, "_Z5wmainiPPw");
FORM(with_const_argv, "_Z5wmainiPPKw");
FORM(with_fixed_argv, "_Z5wmainiPKPw");
FORM(with_fixed_const_argv, "_Z5wmainiPKPKw");
FORM(with_envp, "_Z5wmainiPPwS0_");
FORM(with_const_envp, "_Z5wmainiPPKwS1_");

/* These are never freed, since exit handlers may still read them. */
static wchar_t **volatile wide_argv;
static wchar_t **volatile wide_envp;

__attribute__((weak)) int main(int argc, char **argv, char **envp)
{
	wide_main *const forms[] = { in_c,
				     with_nothing,
				     with_argv,
				     with_const_argv,
				     with_fixed_argv,
				     with_fixed_const_argv,
				     with_envp,
				     with_const_envp };

	wide_argv = netdirect_widen_vector(argv);
	wide_envp = netdirect_widen_vector(envp);
	if (!wide_argv || !wide_envp) {
		fputs("no memory for the arguments of wmain\n", stderr);
		return EXIT_FAILURE;
	}
	for (size_t i = 0; i < _countof(forms); i++) {
		if (forms[i])
			return forms[i](argc, wide_argv, wide_envp);
	}
	fputs("this program was linked with no main, wmain or _tmain\n", stderr);
	return EXIT_FAILURE;
}
