"""What the tests of ndport share: a scratch solution, and running the tool as a user would."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN = "int main() { return 0; }\n"


def project(body, kind="Application", sources=("main.cpp",)):
    items = "".join(f'<ClCompile Include="{name}" />' for name in sources)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f"<Project><PropertyGroup><ConfigurationType>{kind}</ConfigurationType></PropertyGroup>\n"
        f"{body}\n<ItemGroup>{items}</ItemGroup></Project>\n"
    )


def setting(name, value, tool="ClCompile"):
    return f"<ItemDefinitionGroup><{tool}><{name}>{value}</{name}></{tool}></ItemDefinitionGroup>"


def defines(value):
    return setting("PreprocessorDefinitions", f"{value};%(PreprocessorDefinitions)")


def references(*names):
    return (
        "<ItemGroup>"
        + "".join(f'<ProjectReference Include="{name}" />' for name in names)
        + "</ItemGroup>"
    )


def solution(*paths, sections=""):
    lines = (
        f'Project("{{8BC9CEB8}}") = "p", "{path}", "{{{number}}}"\nEndProject\n'
        for number, path in enumerate(paths)
    )
    return (
        "Microsoft Visual Studio Solution File, Format Version 12.00\n" + "".join(lines) + sections
    )


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.top = Path(scratch.name).resolve()
        self.source = self.top / "my söurce"
        self.output = self.top / "the port"

    def write(self, files):
        for name, content in files.items():
            path = self.source / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def run_command(self, *command, status=0, **options):
        result = subprocess.run(
            command, cwd=self.source, capture_output=True, timeout=600, check=False, **options
        )
        result.text = (result.stdout + result.stderr).decode(errors="replace")
        self.assertEqual(result.returncode, status, result.text)
        return result

    def convert(self, name="app.vcxproj", *options, status=0):
        return self.run_command(
            "ndport", name, "-o", self.output, "--force", *options, status=status
        ).text

    def generated(self):
        return {
            str(path.relative_to(self.output)): path.read_text()
            for path in self.output.rglob("*")
            if path.is_file()
        }

    def cmake(self, target="app"):
        return (self.output / target / "CMakeLists.txt").read_text()

    def expect_refusal(self, message, name="app.vcxproj", *options):
        self.assertRegex(self.convert(name, *options, status=2), message)
        self.assertEqual([path.name for path in self.top.iterdir()], [self.source.name])

    def build(self, compiler="clang++"):
        folder = self.top / compiler
        environment = os.environ | {"CXX": compiler, "CC": "gcc" if compiler == "g++" else "clang"}
        self.run_command("cmake", "-S", self.output, "-B", folder, env=environment)
        self.run_command("cmake", "--build", folder)
        return folder / "bin"

    def write_database(self, compiler, *names, options=()):
        flags = shlex.split(self.run_command("pkg-config", "--cflags", "netdirect-win32").text)
        entries = [
            {
                "directory": str(self.source),
                "file": name,
                "command": shlex.join([compiler, *flags, *options, "-O2", "-c", name]),
            }
            for name in names
        ]
        self.write({"compile_commands.json": json.dumps(entries)})
