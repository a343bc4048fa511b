"""ndport check finds each mistake and nothing else, and its patch cures the mechanical ones."""

import json
import re
from pathlib import Path

from support import Case, project

HERE = Path(__file__).parent
WRONG = (HERE / "mistakes/wrong.txt").read_text()
CURED_BY_FLAGS = {"align", "bit-fields", "clock-ticks", "empty-va-args", "rand-max"}


def marked(text):
    found = (re.search(r" // ([a-z0-9-]+)( by hand)?$", line) for line in text.splitlines())
    return [(number, mark[1], not mark[2]) for number, mark in enumerate(found, 1) if mark]


class Check(Case):
    def findings(self, subject="."):
        found = json.loads(self.run_command("ndport", "check", subject, "--json", status=1).stdout)
        return [(each["line"], each["rule"], each["fixable"]) for each in found]

    def test_each_mistake_is_found_once(self):
        self.write({"wrong.h": WRONG, "a.cpp": '#include "wrong.h"', "b.cpp": '#include "wrong.h"'})
        self.write_database("g++", "a.cpp", "b.cpp")
        self.assertEqual(
            [each for each in self.findings() if each[1] != "compile-error"], marked(WRONG)
        )
        text = self.run_command("ndport", "check", "compile_commands.json", status=1).text
        self.assertRegex(
            text, r"(?m)^wrong.h:16:2: warning: 'length' .*; use LONG or ULONG \[packed-long\]$"
        )
        self.assertIn("it has 4 bytes here, and 12 there", text)

    def test_what_the_flags_cure_is_not_reported(self):
        self.write({"app.vcxproj": project(""), "main.cpp": WRONG})
        self.assertEqual(
            self.findings("app.vcxproj"),
            [each for each in marked(WRONG) if each[1] not in CURED_BY_FLAGS],
        )

    def test_harmless_code_has_no_finding(self):
        self.write({"fine.cpp": (HERE / "mistakes/harmless.txt").read_text()})
        self.write_database("g++", "fine.cpp")
        self.assertEqual(self.run_command("ndport", "check", ".").text, "ndport: no findings\n")

    def test_the_patch_cures_the_code_and_it_still_builds_for_windows(self):
        mechanical = "".join(
            line + "\r\n" for line in WRONG.splitlines() if not line.endswith("by hand")
        )
        self.write({"my file.cpp": b"// caf\xe9\r\n" + mechanical.encode().rstrip()})
        self.write_database("g++", "my file.cpp")
        self.run_command(
            "patch",
            "-p1",
            "--binary",
            input=self.run_command("ndport", "check", ".", "--diff", status=1).stdout,
        )
        self.run_command("ndport", "check", ".")
        self.run_command("x86_64-w64-mingw32-g++-posix", "-fsyntax-only", "my file.cpp")
        self.run_command(
            "sh",
            "-c",
            'g++ -O2 "my file.cpp" $(pkg-config --cflags --libs netdirect-win32) -Wl,-rpath,$(pkg-config --variable=libdir netdirect)',
        )
        self.assertEqual(self.run_command("./a.out").text, "17 64 4 1 1 1.")
        self.assertEqual(len(re.findall(b"[^\r]\n", (self.source / "my file.cpp").read_bytes())), 0)

    def test_c_is_checked_and_patched_without_windows_types(self):
        self.write(
            {
                "a.c": "struct __attribute__((packed)) s { char c; unsigned long n; };\nvoid f(long *);\nvoid g(int *p) { f(p); }\n"
            }
        )
        self.write_database("gcc", "a.c")
        self.assertEqual(self.findings(), [(1, "packed-long", True), (3, "long-pointer", False)])
        self.assertIn(
            "char c; unsigned int n;",
            self.run_command("ndport", "check", ".", "--diff", status=1).text,
        )

    def test_what_the_kit_lacks_is_an_error_with_a_cure(self):
        self.write(
            {
                "a.cpp": """#include <windows.h>
            #include <winreg.h>
            void a(HKEY key) { RegOpenKeyEx(HKEY_LOCAL_MACHINE, L"x", 0, KEY_READ, &key); }
            void b() { QueueUserAPC(0, 0, 0); }
            void c() { EventWrite(0, 0, 0, 0); }
            void d() { __try {} __except (1) {} }"""
            }
        )
        self.write_database("g++", "a.cpp")
        for command in (
            ("ndport", "check", "."),
            ("sh", "-c", "g++ -c a.cpp $(pkg-config --cflags netdirect-win32)"),
        ):
            text = self.run_command(*command, status=1).text
            for line, cause in enumerate(
                ["no registry", "no APCs", "no event tracing", "no structured exceptions"], 3
            ):
                self.assertRegex(text, rf"a.cpp:{line}:\d+: error: .*{cause}")

    def test_a_bad_database_is_refused(self):
        missing = '[{"directory": ".", "file": "lost.c", "arguments": ["cc", "lost.c"]}]'
        for text, message in {
            "[\n{": ":2: error: broken JSON",
            "[1]": "each entry needs",
            "[]": "no C or C.. file",
            missing: "lost.c: error: there is no such file",
        }.items():
            self.write({"compile_commands.json": text})
            self.assertRegex(self.run_command("ndport", "check", ".", status=2).text, message)
