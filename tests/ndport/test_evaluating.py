"""Projects are evaluated as MSBuild would, and bad ones are refused with a place and a cause."""

import re

from support import MAIN, ROOT, Case, defines, project, references, setting, solution


def group(**properties):
    return (
        "<PropertyGroup>"
        + "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
        + "</PropertyGroup>"
    )


class Evaluating(Case):
    def definitions(self, body, *options, name="app.vcxproj", **others):
        self.write({name: project(body), "main.cpp": MAIN, **others})
        self.convert(name, *options)
        return set(
            re.search(r"definitions\(app PRIVATE(.*?)\)", self.cmake(), re.DOTALL)[1].split()
        ) - {"_SBCS"}

    def test_conditions(self):
        cases = {
            "'$(Configuration)|$(Platform)'=='release|X64'": True,
            "'$(Unset)' != '' And $([Unknown]::Call())": False,
            "true or false and false": True,
            "(true Or false) AND false": False,
            "!Exists('nothing') and Exists('MAIN.cpp') and !Exists('')": True,
            "Exists('$(Unset)\\usr')": False,
            "HasTrailingSlash('$(ProjectDir)')": True,
            "$(VisualStudioVersion) &gt;= 9.5 and 0x10 == 16 and 'on' == 'true'": True,
            "'$(Configuration.ToUpper().Replace('EASE', ')'))' == 'REL)'": True,
            "$(Configuration.StartsWith('Deb'))": False,
        }
        body = "".join(
            f'<PropertyGroup Condition="{text}"><D>$(D);C{number}</D></PropertyGroup>'
            for number, text in enumerate(cases)
        )
        self.assertEqual(
            self.definitions(body + defines("$(D)")),
            {f"C{number}" for number, holds in enumerate(cases.values()) if holds},
        )

    def test_properties_come_before_definitions_and_items(self):
        body = defines("V=$(Late)") + group(Late="1") + group(late="$(LATE)2") + defines("W")
        self.assertEqual(self.definitions(body), {"V=12", "W"})
        self.assertEqual(self.definitions(body, "-p", "Late=3"), {"V=3", "W"})

    def test_a_definition_that_does_not_inherit_replaces(self):
        self.assertEqual(
            self.definitions(defines("OLD") + setting("PreprocessorDefinitions", "NEW;_WIN32")),
            {"NEW"},
        )

    def test_choose_takes_the_first_case_that_holds(self):
        body = f"""<Choose><When Condition="'$(Configuration)'=='Debug'">{defines("A")}</When><Otherwise>{defines("B")}</Otherwise></Choose>"""
        self.assertEqual(self.definitions(body), {"B"})
        self.assertEqual(self.definitions(body, "--config", "debug"), {"A"})

    def test_imports_and_the_files_above(self):
        above = "$([MSBuild]::GetPathOfFileAbove('Directory.Build.props', '$(MSBuildThisFileDirectory)../'))"
        self.write(
            {
                "Directory.Build.props": f"<Project>{group(From='top')}</Project>",
                "Directory.Build.targets": f"<Project>{defines('LAST=$(From)')}</Project>",
                "a/directory.build.props": f'<Project><Import Project="{above}" />{group(From="$(From)_a")}</Project>',
                "a/Props/One.props": f"<Project>{group(From='$(From)_$(MSBuildThisFileName)')}</Project>",
                "a/main.cpp": MAIN,
            }
        )
        body = '<Import Project="$(VCTargetsPath)\\Microsoft.Cpp.Default.props" /><Import Project="props\\*.props" /><Import Project="props\\one.props" />'
        self.assertEqual(
            self.definitions(
                body + '<Import Project="..\\packages\\X\\x.targets" />', name="a/app.vcxproj"
            ),
            {"LAST=top_a_One"},
        )
        self.assertIn("Microsoft.Cpp.Default.props, x.targets", self.generated()["ndport.txt"])

    def test_items_are_matched_excluded_and_removed(self):
        body = """<ItemGroup><ClCompile Include="src\\**\\*.cpp" Exclude="SRC\\b.cpp" /><ClCompile Remove="src\\deep\\c.cpp" />
            <ClCompile Include="gone.cpp"><ExcludedFromBuild Condition="'$(Configuration)'=='Release'">true</ExcludedFromBuild></ClCompile>
            <ClCompile Update="src\\a.cpp"><PreprocessorDefinitions>ONLY_%(Filename)</PreprocessorDefinitions></ClCompile></ItemGroup>"""
        self.definitions(
            body,
            **dict.fromkeys(["Src/a.cpp", "Src/b.cpp", "Src/deep/c.cpp", "Src/deep/D.CPP"], ""),
        )
        self.assertEqual(
            sorted(set(re.findall(r'SOURCE}/(.*?)"', self.cmake()))),
            ["Src/a.cpp", "Src/deep/D.CPP", "main.cpp"],
        )
        self.assertIn('COMPILE_DEFINITIONS "ONLY_a"', self.cmake())

    def test_a_solution_maps_and_skips_projects(self):
        sections = """GlobalSection(SolutionConfigurationPlatforms) = preSolution\nRelease|x64 = Release|x64\nEndGlobalSection
            {0}.Release|x64.ActiveCfg = Fast|x64\n{0}.Release|x64.Build.0 = Fast|x64\n{1}.Release|x64.ActiveCfg = Release|x64\n"""
        self.write(
            {
                "all.sln": solution(
                    "app.vcxproj", "unbuilt.vcxproj", "tool.csproj", sections=sections
                ),
                "all.slnx": '<Solution><Folder><Project Path="app.vcxproj"><BuildType Project="Slow" /></Project></Folder></Solution>',
                "app.vcxproj": project(defines("$(Configuration)_$(SolutionName)")),
                "unbuilt.vcxproj": "broken",
                "main.cpp": MAIN,
            }
        )
        self.expect_refusal(
            "all.sln: error: there is no configuration Debug.x64; --config takes: Release.x64",
            "all.sln",
            "--config",
            "Debug",
        )
        self.assertRegex(self.convert("all.sln"), "(?s)tool.csproj.*unbuilt.vcxproj")
        self.assertIn("Fast_all", self.cmake())
        self.convert("all.slnx")
        self.assertIn("Slow_all", self.cmake())

    def test_files_as_people_save_them_give_the_same_output(self):
        clean = {
            "all.sln": solution("äpp dir\\app.vcxproj"),
            "äpp dir/app.vcxproj": project(defines("\n  A;\n  B") + '<Import Project="é.props" />'),
            "äpp dir/é.props": f"<Project>{defines('C')}</Project>",
        }
        self.write(clean | {"äpp dir/main.cpp": MAIN})
        self.convert("all.sln")
        expected = self.generated()
        self.assertIn("A B", self.cmake())
        for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-16-be":
            self.write(
                {name: text.replace("\n", "\r\n").encode(encoding) for name, text in clean.items()}
            )
            self.convert("all.sln")
            self.assertEqual(self.generated(), expected, encoding)

    def test_an_expression_that_is_not_needed_is_no_error(self):
        self.assertEqual(
            self.definitions(
                group(Year="$([System.DateTime]::Now.Year)")
                + setting("Command", "$(Year)", "PostBuildEvent")
                + defines("A")
            ),
            {"A"},
        )

    def test_bad_input_is_refused_with_its_place(self):
        deep = "$([System.String]::Copy(" * 60 + "x" + "))" * 60
        cases = {
            "<ItemGroup>": r"4: error: broken XML: mismatched tag",
            '<ItemGroup><ClCompile Include="lost.cpp" /></ItemGroup>': "3: error: there is no source file lost.cpp",
            '<Import Project="lost.props" />': "3: error: there is no file lost.props to import",
            references("lost.vcxproj"): "3: error: there is no project lost.vcxproj",
            group(Year="$([System.DateTime]::Now.Year)")
            + "\n"
            + defines("Y=$(Year)"): "3: error: cannot evaluate .*DateTime",
            "<ItemDefinitionGroup Condition=\"'a' = 'b'\"><ClCompile><Optimization /></ClCompile></ItemDefinitionGroup>": "3: error: .* in the condition",
            defines("A B"): '3: error: "A B" is no definition',
            defines("A=%0Ax"): r"3: error: .A=.nx. is no definition",
            setting("StructMemberAlignment", "1Byte"): "3: error: packing every struct",
            defines(deep): "3: error: an expression nests deeper than the limit",
            "<a>" * 60 + "</a>" * 60: "3: error: elements nest deeper than the limit",
            group(P="12345678")
            + group(P="$(P)$(P)$(P)$(P)") * 40
            + defines("$(P)"): "3: error: a value is longer than the limit",
            defines("A")
            + defines("%(PreprocessorDefinitions)")
            * 60: "3: error: a value is longer than the limit",
            '<ItemGroup><ClCompile Include="main.cpp" />'
            + '<ClCompile Include="@(ClCompile)" />' * 60
            + "</ItemGroup>": "3: error: .* the limit",
            "<!--" + "x" * (16 << 20) + "-->": " error: is larger than the limit",
        }
        for body, message in cases.items():
            with self.subTest(message):
                self.write({"app.vcxproj": project(body), "main.cpp": MAIN})
                self.expect_refusal("app.vcxproj:" + message)

    def test_other_bad_files_are_refused(self):
        self.write(
            {
                "app.vcxproj": project('<Import Project="a.props" />'),
                "a.props": '<Project><Import Project="b.props" /></Project>',
                "b.props": '<Project>\n<Import Project="A.props" /></Project>',
            }
        )
        self.expect_refusal(
            "b.props:2: error: the imports form a cycle: a.props -> b.props -> a.props"
        )
        self.write({"a.props": '<!DOCTYPE p [<!ENTITY e "e">]><Project />'})
        self.expect_refusal("a.props:1: error: a project file may have no DOCTYPE")
        self.write({"a.props": "<Project>\n<!-- é --></Project>".encode("cp1252")})
        self.expect_refusal("a.props:2: error: is neither UTF-8 nor UTF-16")
        self.write(
            {
                "app.vcxproj": project("", sources=["a%3Bb.cpp"]),
                "a;b.cpp": MAIN,
                "all.sln": solution("lost.vcxproj"),
                "empty.sln": "",
            }
        )
        self.expect_refusal("app.vcxproj:4: error: CMake cannot build with the path")
        self.expect_refusal("all.sln:2: error: there is no project lost.vcxproj", "all.sln")
        self.expect_refusal("empty.sln:1: error: this is no Visual Studio solution", "empty.sln")
        self.expect_refusal("there is no file .*lost.sln", "lost.sln")

    def test_no_edit_and_no_other_file_is_lost(self):
        self.definitions("")
        before = sorted(self.source.rglob("*"))
        self.run_command("ndport", "app.vcxproj", "-o", self.output)
        (self.output / "CMakeLists.txt").write_text("mine")
        self.assertIn(
            "--force", self.run_command("ndport", "app.vcxproj", "-o", self.output, status=2).text
        )
        self.assertEqual(self.generated()["CMakeLists.txt"], "mine")
        self.assertIn(
            "did not write",
            self.run_command("ndport", "app.vcxproj", "-o", ".", "--force", status=2).text,
        )
        self.assertEqual(sorted(self.source.rglob("*")), before)

    def test_the_helper_is_replaced_only_if_its_signatures_agree(self):
        ours = re.sub(
            r"(?m)^(NETDIRECT_API [^;]*\));", r"\1 {}", (ROOT / "include/ndsupport.h").read_text()
        )
        self.assertEqual(ours.count(" {}"), 8)
        older = "HRESULT NdQueryAddressList(DWORD, __out_bcount_part_opt(*size, *size) SOCKET_ADDRESS_LIST *, __inout ULONG *size)"
        self.write(
            {
                "app.vcxproj": project("", sources=["main.cpp", "u/ndfrmwrk.cpp", "u/ndprov.cpp"]),
                "main.cpp": MAIN,
                "u/ndfrmwrk.cpp": ours,
                "u/ndprov.cpp": "",
            }
        )
        self.assertIn("ndfrmwrk.cpp, ndprov.cpp", self.convert())
        self.assertNotIn("/u/", self.cmake())
        self.write({"u/ndfrmwrk.cpp": f"HRESULT NdStartup() {{}}\n{older} {{}}"})
        self.assertIn("NdQueryAddressList(DWORD, SOCKET_ADDRESS_LIST*, DWORD*)", self.convert())
        self.assertIn("u/ndprov.cpp", self.cmake())
        self.write(
            {
                "app.vcxproj": project(""),
                "main.cpp": '#include "ndsupport.h"',
                "ndsupport.h": f"\n{older};",
            }
        )
        self.assertIn("ndsupport.h:2: error: NdQueryAddressList takes", self.convert(status=2))

    def test_a_large_solution_gives_the_same_output_each_time(self):
        self.write(
            {
                f"inc/H{number}.h": f'#include "h{number + 1}.h"\n#include <vector>\n'
                for number in range(40)
            }
        )
        for number in range(200):
            names = [f"f{index}.cpp" for index in range(10)]
            earlier = references(
                *(f"..\\p{other}\\p{other}.vcxproj" for other in range(max(number - 3, 0), number))
            )
            body = earlier + setting("AdditionalIncludeDirectories", "..\\INC")
            self.write({f"p{number}/{name}": '#include "..\\inc\\h0.h"\n' for name in names})
            self.write(
                {
                    f"p{number}/p{number}.vcxproj": project(
                        body, "StaticLibrary" if number % 10 else "Application", names
                    )
                }
            )
        self.write(
            {"all.sln": solution(*(f"p{number}\\p{number}.vcxproj" for number in range(200)))}
        )
        self.assertIn("Converted 200 projects", self.convert("all.sln"))
        first = self.generated()
        self.convert("all.sln")
        self.assertEqual(self.generated(), first)
