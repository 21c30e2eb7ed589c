"""Headers are found as nvcc finds them, and a change to any of them is seen."""

import shutil

from support import CUDA_INCLUDE, DATA, HOST_CASES, StandInCase, needs, outcomes


class HeaderCase(StandInCase):
    def setUp(self):
        super().setUp()
        self.use_empty_cache()

    def with_prologue(self, text, more=""):
        """The variant that is named by the macro BROKEN does not compile."""
        self.write("k.cu", f'{text}\nstatic_assert(SALT != BROKEN, "");\n' + (DATA / "scripted.cu").read_text())
        return self.scripted("{SALT: [0, 1, 2]}", more=more)

    def broken(self, *arguments, **options):
        return [salt for salt, outcome in outcomes("SALT", self.tune(*arguments, **options)).items() if outcome != "ok"]

    def assert_edits_are_seen(self, space, header, **options):
        for salt in (1, 2):
            self.write(header, f"#define BROKEN {salt}\n")
            self.assertEqual(self.broken(space, **options), [salt])
        again = self.tune(space, **options)
        self.assertEqual((again["measured"], again["warnings"]), (0, []))
        self.write(header, "#define BROKEN 7\n")
        self.refused("export", space, status=1, says="own.h has changed", **options)


class WithNvrtc(HeaderCase):
    def test_an_absolute_path(self):
        self.assert_edits_are_seen(self.with_prologue(f"#include <{self.folder}/far/own.h>"), "far/own.h")

    def test_a_computed_name(self):
        self.assert_edits_are_seen(self.with_prologue('#define OWN "own.h"\n#include OWN'), "own.h")

    def test_a_folder_that_holds_the_toolkit_too(self):
        shutil.copy(CUDA_INCLUDE / "cuda_runtime.h", self.write("env/cuda_runtime.h", ""))
        self.assert_edits_are_seen(self.with_prologue("#include <own.h>", "include: [env]"), "env/own.h")

    def test_the_working_folder_is_never_searched(self):
        self.write("own.h", "#define BROKEN 7\n")
        for prologue in ("#include <own.h>", '#define OWN "own.h"\n#include OWN'):
            self.write("sub/k.yaml", self.read(self.with_prologue(prologue)))
            self.write("sub/k.cu", self.read("k.cu"))
            self.refused("check", "sub/k.yaml", says='cannot open source file "own.h"')

    def test_toolkit_headers_that_need_more_than_a_folder(self):
        for prologue in ("#include <cuda.h>", "#include <mma.h>"):
            self.assertEqual(self.broken(self.with_prologue(f"{prologue}\n#define BROKEN 2")), [2])

    def test_a_library_that_leaves_functions_unmarked(self):
        self.write(
            "lib/cute/tensor.hpp",
            "// Copyright NVIDIA\nconstexpr int two() { return 2; }\ninline int host_only() { return 1; }\n",
        )
        space = self.with_prologue("#include <cute/tensor.hpp>\n#define BROKEN two()", "include: [lib]")
        self.assertEqual(self.broken(space), [2])
        self.assertIn("sm_90a", self.gputune("export", space, "--format", "flags").stdout)

    def test_own_headers_that_are_named_like_a_librarys(self):
        self.write("env/cuda_runtime.h", "")
        for name in ("device_utils.cuh", "cutlass/mine.h"):
            self.write(f"env/{name}", "#if HIDDEN == 1\n#error\n#endif\n#define BROKEN 7\n")
            space = self.with_prologue(f"#include <{name}>", "include: [env]\ndefines: {HIDDEN: SALT}")
            self.assertEqual(self.broken(space), [1])

    def test_a_name_that_cannot_be_told_turns_reuse_off(self):
        self.write("first.h", '#define SECOND "own.inc"\n#include SECOND\n')
        for prologue in ("#define TEXT(name) #name\n#include TEXT(own.inc)", '#define FIRST "first.h"\n#include FIRST'):
            space = self.with_prologue(prologue)
            for salt in (1, 2):
                self.write("own.inc", f"#define BROKEN {salt}\n")
                self.assertEqual(self.broken(space), [salt])
            self.assertIn("nothing is cached or reused", self.tune(space)["warnings"][0])

    def test_the_usual_fallback_for_has_include_is_cached(self):
        space = self.with_prologue("#ifndef __has_include\n#define __has_include(x) 0\n#endif\n#define BROKEN 7")
        self.assertEqual([self.json("check", space)["compiled"] for _ in range(2)], [3, 0])

    def test_a_computed_toolkit_header_is_cached(self):
        counts = [self.json("check", HOST_CASES / "computed.yaml")["compiled"] for _ in range(2)]
        self.assertEqual(counts, [2, 0])


@needs("nvcc")
class WithNvcc(HeaderCase):
    def test_cpath(self):
        space = self.with_prologue("#include <own.h>", "compiler: nvcc")
        self.assert_edits_are_seen(space, "far/own.h", env={"CPATH": "far"})

    def test_isystem(self):
        space = self.with_prologue("#include <own.h>", f"compiler: nvcc\noptions: [-isystem {self.folder}/far]")
        self.assert_edits_are_seen(space, "far/own.h")

    def test_a_folder_that_differs_between_variants(self):
        for salt in range(3):
            self.write(f"far{salt}/own.h", "#define BROKEN 7\n")
        space = self.with_prologue(
            "#include <own.h>", f'compiler: nvcc\noptions: ["-isystem={self.folder}/far${{SALT}}"]'
        )
        self.assertEqual(self.broken(space), [])
        self.write("far2/own.h", "#define BROKEN 2\n")
        self.assertEqual(self.broken(space), [2])

    def test_flags_from_the_environment(self):
        space = self.with_prologue("#ifndef BROKEN\n#define BROKEN 1\n#endif", "compiler: nvcc")
        self.assertEqual(self.broken(space, env={"NVCC_APPEND_FLAGS": "-DBROKEN=2"}), [2])
        self.assertEqual(self.broken(space), [1])
        self.assertEqual(self.broken(space, env={"NVCC_PREPEND_FLAGS": "-arch=sm_80"}), [1])
        self.assertEqual(self.tune(space, "--fresh")["compiled"], 3)


class HasInclude(HeaderCase):
    def check_from_any_folder(self, more):
        prologue = '#if __has_include("config.h")\n#include "config.h"\n#else\n#define BROKEN 1\n#endif'
        self.write("sub/k.yaml", self.read(self.with_prologue(prologue, more)))
        self.write("sub/k.cu", self.read("k.cu"))
        self.write("config.h", "#error the working folder's\n")
        self.assertEqual(self.broken("sub/k.yaml"), [1])
        self.write("sub/config.h", "#define BROKEN 2\n")
        self.refused("export", "sub/k.yaml", status=1, says="config.h has changed")
        self.assertEqual(self.broken("sub/k.yaml"), [2])

    def test_with_nvrtc(self):
        self.check_from_any_folder("")

    @needs("nvcc")
    def test_with_nvcc(self):
        self.check_from_any_folder("compiler: nvcc")
