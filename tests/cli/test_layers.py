"""The layout that docs/internals.md describes, checked against what the compiler really includes."""

import graphlib
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from support import BUILD, ROOT, Case, needs

# A folder includes only folders before it.
LAYERS = (
    "base core expr source rewrite search space cuda compile worker store formats measure tune report export "
    "inject jit capture explain optimize api python cli"
).split()

# Only these may reach a private folder's headers, even by way of a header that they may include.
PRIVATE = {
    "cuda/": ("cuda/", "compile/", "worker/gpu/", "worker/serve.c", "inject/library/", "inject/run/", "api/"),
    "worker/gpu/": ("worker/gpu/", "worker/serve.c", "api/rival.c"),
    "inject/library/": ("inject/library/",),
    "inject/run/": ("inject/run/",),
}


def compiler_flags(src):
    folders = re.findall(r"INCLUDE := (.*)", (ROOT / ".deps/config.mk").read_text())
    folders.append(sysconfig.get_path("include"))
    return ["-std=c11", "-D_GNU_SOURCE", f"-I{src}", *(f"-isystem{ROOT / folder}" for folder in folders)]


def includes(src):
    """Maps each C file and header under src to all that it includes there, directly or not."""
    files = sorted(str(path.relative_to(src)) for path in src.rglob("*.[ch]"))
    rules = subprocess.check_output(["cc", "-MM", *compiler_flags("."), *files], cwd=src, text=True)
    reached = {}
    for rule in rules.replace("\\\n", " ").splitlines():
        file, *headers = (os.path.normpath(word) for word in rule.split()[1:])
        reached[file] = headers
    assert sorted(reached) == files
    return reached


def may_include(file, header):
    if LAYERS.index(Path(header).parts[0]) > LAYERS.index(Path(file).parts[0]):
        return False
    if header == "cuda/demangle.h":  # it loads the C++ library, and nothing of CUDA
        return True
    return all(file.startswith(users) for folder, users in PRIVATE.items() if header.startswith(folder))


def violations(src):
    return {
        (file, header) for file, headers in includes(src).items() for header in headers if not may_include(file, header)
    }


def sources_with(pattern):
    src = ROOT / "src"
    return {str(path.relative_to(src)) for path in src.rglob("*.[ch]") if re.search(pattern, path.read_text())}


@needs("cc")
class Layers(Case):
    def setUp(self):
        if not (ROOT / ".deps/config.mk").exists():
            self.skipTest("no build environment")
        super().setUp()

    def test_includes_flow_one_way(self):
        self.assertEqual({path.name for path in (ROOT / "src").iterdir()}, set(LAYERS))
        self.assertEqual(violations(ROOT / "src"), set())

    def test_planted_includes_are_found_however_they_hide(self):
        src = shutil.copytree(ROOT / "src", self.folder / "src")
        # Each file here includes only what it may, or is no C file.
        self.write("src/compile/leak.h", '#include "cuda/library.h"\n')
        self.write("src/tune/by_a_header.c", '#include "compile/leak.h"\n')
        self.write("src/base/rows.inc", '#include "core/target.h"\n')
        self.write("src/base/by_a_fragment.c", '#include "rows.inc"\n')
        self.write("src/base/deep/down/by_a_path.c", '#include "../../../core/target.h"\n')
        self.write("src/base/by_a_macro.c", "#define HEADER <core/target.h>\n#include HEADER\n")
        self.assertEqual(
            violations(src),
            {
                ("tune/by_a_header.c", "cuda/library.h"),
                ("base/by_a_fragment.c", "core/target.h"),
                ("base/deep/down/by_a_path.c", "core/target.h"),
                ("base/by_a_macro.c", "core/target.h"),
            },
        )

    def test_every_header_compiles_alone(self):
        self.execute("cc", "-fsyntax-only", "-Werror", *compiler_flags(ROOT / "src"), *(ROOT / "src").rglob("*.h"))

    def test_only_the_cuda_folder_opens_libraries(self):
        self.assertEqual({Path(file).parts[0] for file in sources_with(r"dlopen\(")}, {"cuda"})

    def test_only_the_command_line_knows_the_running_binary_and_its_signals(self):
        # The injected library names the user's program so, and a helper process watches its parent.
        self.assertEqual(
            sources_with("/proc/self/exe"), {"cli/main.c", "inject/library/audit.c", "inject/library/inject.c"}
        )
        self.assertEqual(
            sources_with(r"\b(sigaction|signal)\("),
            {"cli/signals.c", "base/process.c", "base/supervisor.c", "base/handover.c"},
        )

    def test_only_the_session_measures(self):
        measuring = sources_with(r"\bworker_(new|open|load|trial|race|probe|count)\(")
        self.assertEqual(measuring, {"worker/worker.h", "worker/worker.c", "measure/session.c"})

    @needs("nm")
    def test_calls_between_files_go_in_no_circle(self):
        defined_in, used_by = {}, {}
        for source in (ROOT / "src").rglob("*.c"):
            built = BUILD / source.relative_to(ROOT).with_suffix(".o")
            if source.parent.name in ("library", "run"):  # each is linked in one step, so it has no objects
                built = self.folder / f"{source.stem}.o"
                self.execute("cc", "-c", *compiler_flags(ROOT / "src"), source, "-o", built)
            rows = [line.split()[-2:] for line in self.execute("nm", "-g", built).stdout.splitlines()]
            defined_in |= {name: source for kind, name in rows if kind != "U"}
            used_by[source] = [name for kind, name in rows if kind == "U"]
        calls = {
            source: {defined_in[name] for name in names if name in defined_in} for source, names in used_by.items()
        }
        self.assertIn(ROOT / "src/tune/proposer.c", calls[ROOT / "src/tune/search.c"])
        graphlib.TopologicalSorter(calls).prepare()  # raises an error that names any circle
