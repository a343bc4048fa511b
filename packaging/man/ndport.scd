ndport(1) "libnetdirect"

# NAME

ndport - convert a Visual Studio solution to CMake, and check its code for Linux

# SYNOPSIS

*ndport* _SOLUTION_ *-o* _FOLDER_ [_OPTION_...]

*ndport check* _PROJECT_ [*--json* | *--diff*] [_OPTION_...]

# DESCRIPTION

The first form reads a _.sln_, a _.slnx_ or a _.vcxproj_, and writes a CMake project that builds it with
libnetdirect's porting kit. It changes no source file and runs no command from a project. A summary
says what it left out, and why.

The second form uses clang to find code that compiles on Linux and is wrong there, such as a *long* in
a packed struct. _PROJECT_ is a converted project, a solution, a build folder or a
_compile\_commands.json_. Each finding has its file, its line and its cure.

# OPTIONS

*-o*, *--output* _FOLDER_
	Where the CMake project goes. The folder must be new or empty, or hold an earlier conversion.

*--force*
	Replace the files of an earlier conversion, and with them any edits.

*--config* _NAME_
	The configuration, such as _Debug_ or _Debug|x64_. The default is _Release|x64_.

*-p*, *--property* _NAME_=_VALUE_
	Set an MSBuild property. ndport takes none from the environment.

*--json*
	Print the findings as JSON.

*--diff*
	Print a patch for the mechanical findings. The patched code still builds for Windows.

*-h*, *--help*, *--version*
	Print the options, or the version.

# EXIT STATUS

0 on success, 1 if the check has a finding, or 2 for bad input or a bad option.

# EXAMPLE

```
ndport app.sln -o port
ndport check port --diff | patch -p1 --binary
cmake -S port -B port/build && cmake --build port/build
```

# SEE ALSO

*netdirect*(7). The library's manual has the rules of the check and the limits, in _porting.md_.
