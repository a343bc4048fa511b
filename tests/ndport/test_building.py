"""Converted projects build with both compilers, and their programs behave as on Windows."""

from support import Case, defines, project, references, setting, solution

COMPILERS = ("clang++", "g++")


class Building(Case):
    def expect_output(self, expected, name="app.vcxproj", compilers=COMPILERS, program="app"):
        self.convert(name)
        for compiler in compilers:
            self.assertEqual(
                self.run_command(self.build(compiler) / program).text, expected, compiler
            )

    def test_includes_reach_the_files_that_windows_would_find(self):
        self.write(
            {
                "p/app.vcxproj": project(
                    setting("AdditionalIncludeDirectories", "..\\inc\\;C:\\sdk"),
                    sources=["main.cpp", "a\\one.C", "b\\two.c"],
                ),
                "p/main.cpp": '#include <STDIO.H>\n#include <Sys\\Types.h>\n#include "..\\INC\\deep\\First.h"\n#include "../Inc/SECOND.h"\n'
                'extern "C" int one(), two();\nint main() { printf("%d %d %d %d %d", FIRST, SECOND, NEAR, one(), two()); }',
                "Inc/Deep/first.h": '#pragma once\n#include "near.h"\n#include <deep\\FIRST.h>\nenum { FIRST = 1 };',
                "Inc/second.h": "enum { SECOND = 2 };",
                "p/Near.h": "enum { NEAR = 3 };",
                "p/a/one.C": '#include "own.h"\nint one(void) { int class = OWN; return class; }',
                "p/a/Own.h": "#define OWN 4",
                "p/b/two.c": '#include "own.h"\nint two(void) { return OWN; }',
                "p/b/OWN.H": "#define OWN 5",
            }
        )
        self.expect_output("1 2 3 4 5", "p/app.vcxproj")

    def test_text_from_a_project_stays_text(self):
        text = "a%3Bb ${CMAKE_COMMAND} %24(touch) `touch ran` $&lt;1:x&gt; # ]] ) '"
        name = '<PropertyGroup><ProjectName>x) message(FATAL_ERROR "y"</ProjectName><TargetName>../a b</TargetName></PropertyGroup>'
        commands = (
            setting("Command", "touch ran", "PreBuildEvent")
            + '<Target Name="T"><Exec Command="touch ran" /></Target>'
        )
        body = (
            name
            + commands
            + defines(f'TEXT="{text}";TWICE(x)=x x')
            + setting("ForcedIncludeFiles", "FORCED.h")
            + setting("AdditionalOptions", '/D "EXTRA=7" -o ran /W4')
        )
        self.write(
            {
                "app.vcxproj": project(body, sources=["it's (1).cpp"]),
                "it's (1).cpp": 'int main() { printf(TWICE("%s") "%d", TEXT, FORCED, EXTRA); }',
                "forced.h": '#define FORCED "!"',
            }
        )
        self.expect_output(
            "a;b ${CMAKE_COMMAND} $(touch) `touch ran` $<1:x> # ]] ) '!7",
            compilers=["g++"],
            program="_._a b",
        )
        self.assertEqual(list(self.top.rglob("ran")), [])

    def test_libraries_link_as_on_windows(self):
        self.write(
            {
                "all.sln": solution("app.vcxproj", "b.vcxproj", "dll.vcxproj"),
                "app.vcxproj": project(
                    references("a.vcxproj")
                    + setting(
                        "AdditionalDependencies", "$(OutDir)DLL.lib;kernel32.lib;zlib.lib", "Link"
                    )
                ),
                "a.vcxproj": project("", "StaticLibrary", ["a1.cpp", "a2.cpp"]),
                "b.vcxproj": project("", "StaticLibrary", ["b.cpp"]),
                "dll.vcxproj": project(
                    setting("ModuleDefinitionFile", "Dll.def", "Link"),
                    "DynamicLibrary",
                    ["dll.cpp"],
                ),
                "a1.cpp": '#pragma comment(lib, "b")\nint b(); int a() { return b(); }',
                "a2.cpp": "int again() { return 1; }",
                "b.cpp": "int again(); int b() { return again(); }",
                "dll.def": "LIBRARY dll\r\nEXPORTS ; all\r\n  Outer = Inner @1\r\n",
                "dll.cpp": "int own = 2; __declspec(dllexport) int shared; int Inner() { shared = 3; return own; }",
                "main.cpp": """#include <windows.h>
                int a(); int own = 9; extern __declspec(dllimport) int shared;
                int main() { int got = ((int (*)())GetProcAddress(LoadLibraryA("DLL.dll"), "Outer"))(); printf("%d %d %d", a(), got, shared); }""",
            }
        )
        self.expect_output("1 2 3", "all.sln")
        self.assertRegex(
            self.generated()["ndport.txt"],
            r"Windows libraries.*\n  kernel32.lib\n.*does not build.*\n  zlib.lib",
        )

    def test_the_flags_give_the_values_of_windows(self):
        self.write(
            {
                "app.vcxproj": project(
                    "<PropertyGroup><CharacterSet>MultiByte</CharacterSet></PropertyGroup>",
                    sources=["main.cpp", "plain.c"],
                ),
                "plain.c": 'typedef char BOOL; int plain(__in int n) { char text[9]; return sprintf_s(text, 9, "%I64d", (__int64)n); }',
                "main.cpp": r"""#include <tchar.h>
                #include <iostream>
                #include <tuple>
                #include <sys/stat.h>
                extern "C" int plain(__in int n);
                struct Bits { UINT8 a : 1; UINT32 b : 1; UINT16 c : 1; };
                __pragma(pack(push, 1)) struct Packed { char a; LONG b; }; __pragma(pack(pop)) __pragma(warning(disable : 4100))
                int _tmain(int, __reserved TCHAR **) {
                    const clock_t started = clock();
                    Sleep(50);
                    srand(1);
                    std::wcout << L"wide ";
                    _tprintf(_T("%s %d %d %d %d %d %d %d"), _T("narrow"), (int)sizeof(TCHAR), (int)sizeof(Bits), (int)sizeof(Packed), std::rand(), RAND_MAX,
                        clock() - started >= 49 && CLOCKS_PER_SEC == 1000, plain(100));
                    return 0;
                }""",
            }
        )
        self.expect_output("wide narrow 1 12 5 41 32767 1 3")

    def test_clang_takes_microsofts_own_cpp(self):
        self.write(
            {
                "app.vcxproj": project(""),
                "main.cpp": """#include <windows.h>
                #include <bits/stdc++.h>
                #define SAY(format, ...) printf(format, __VA_ARGS__)
                __declspec(align(64)) struct Aligned { char c; };
                struct __declspec(uuid("00000007-0000-0000-0000-000000000000")) Own;
                struct List { LONG count; LONG items[1]; };
                class Unique { Unique(const Unique &); public: Unique(int) {} };
                template <class T> struct Base { int n = 1; };
                template <class T> struct Derived : Base<T> { int get() { return n; } };
                void take(const Unique &) {}
                int main(int argc, char **) {
                    take(Unique(1));
                    goto end;
                    std::string *skipped = nullptr;
                end:
                    SAY("%d %d %d %d", (int)alignof(Aligned), FIELD_OFFSET(List, items[argc]), __uuidof(Own).Data1, Derived<int>().get());
                    SAY(".");
                }""",
            }
        )
        self.expect_output("64 8 7 1.", compilers=["clang++"])
