"""The first program of docs/library.md, built as the page says."""

import re

from support import BUILD, ROOT, sanitizer_flags

BLOCKS = re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs/library.md").read_text())


def block(language):
    return next(text for kind, text in BLOCKS if kind == language)


def install(case):
    case.execute("env", "-C", ROOT, ".tools/package", "install", BUILD, case.folder / "installed")
    return (case.folder / "installed").rename(case.folder / "moved prefix")


def write_files(case):
    for name, language in ("scale.cu", "cuda"), ("scale.yaml", "yaml"), ("main.c", "c"), ("CMakeLists.txt", "cmake"):
        case.write(name, block(language))


def build(case, prefix):
    flags = " ".join(["-Wall", "-Werror", *sanitizer_flags()])
    case.execute("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags}")
    case.execute("cmake", "--build", "build")
