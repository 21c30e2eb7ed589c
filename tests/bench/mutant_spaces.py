"""The kernels to mutate, the seeded choice of their mutants, and the spaces that have those as variants."""

import hashlib
import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

from common import ROOT
from mutant_operators import CLASSES, code_of, mutations

EVERYDAY = ROOT / "tests/bench/everyday"
EVERYDAY_TYPES = ["float32", "float16", "bfloat16"]
BUILT_IN_WEIGHT = 3  # a built-in has one type, and gets as many mutants as an everyday kernel in all three
MUTANTS_PER_SPACE = 24  # the size of the final round
SOURCE_KEY = re.compile(r"(?<=source: )[^\s,}]+")


@dataclass
class Subject:
    """A kernel in one type. `problem` and `configuration` are words of the form NAME=VALUE."""

    kernel: str
    type: str
    problem: str
    configuration: str = ""
    left_alone: tuple = ()  # functions that are not mutated
    folder: Path = ROOT / "tune_spaces"
    weight: int = BUILT_IN_WEIGHT

    def parameters(self):
        return dict(word.split("=") for word in self.configuration.split())

    def space_lines(self):
        return (self.folder / f"{self.kernel}.yaml").read_text().splitlines()

    def source_path(self):
        line = next(line for line in self.space_lines() if line.startswith("source:"))
        return (self.folder / SOURCE_KEY.search(line)[0]).resolve()

    def source_lines(self):
        """The source's own headers are written out, so that they are mutated too."""
        path = self.source_path()
        text = re.sub(r'#include "(.+)"', lambda match: (path.parent / match[1]).read_text(), path.read_text())
        return text.splitlines()


BUILT_INS = [
    Subject(
        "repack",
        "integer",
        "bytes=8388600",  # a tail that nearly fills a tile
        "BLOCK=256 UNROLL=2 GROUPS=4 WIDTH=16 METHOD=permute STAGING=padded LOAD=plain",
    ),
    Subject(
        "scan",
        "integer",
        "n=2097152",
        "BLOCK=256 ITEMS=16 WIDTH=4 METHOD=shuffle LAYOUT=none PASSES=1 CARRY=look_back WINDOW=32 STREAMING=0 AHEAD=0",
        left_alone=("look_back", "scan_at_once", "fetch_ahead"),  # the first two wait on other blocks; the last is idle
    ),
    Subject("reduce", "float32", "n=4194304", "BLOCK=256 BLOCKS_PER_SM=4 UNROLL=4 WIDTH=16 METHOD=shuffle LOAD=plain"),
    Subject(
        "matmul",
        "float32",
        "m=512 n=512 k=1024",
        "BM=64 BN=64 BK=16 WM=16 WN=32 TM=4 TN=4 UNROLL=16 WIDTH=4 LAYOUT=transposed STAGES=2 ASYNC=0 PREFETCH=0 ORDER=rows "
        "PRESSURE=5",
    ),
    Subject("fft", "float32", "batch=256", "RADIX=8 PER_BLOCK=2 TWIDDLES=powers LAYOUT=padded FAST=0"),
    Subject(
        "eigenvalues", "float32", "n=512", "BLOCK=128 THREADS=16 BLOCKS=enough STAGING=none DIVISION=fast UNROLL=4"
    ),
]


@dataclass
class Mutant:
    id: str
    edit_class: str
    line: int  # counted from 0, in the source or in the space file
    after: str
    in_space_file: bool = False


@dataclass
class Space:
    name: str
    subject: Subject
    mutants: list = field(default_factory=list)

    def numbered(self):
        """Gives each mutant with its value of MUTANT."""
        return enumerate(self.mutants, start=1)

    def marker(self, number):
        """The name of an empty kernel, by which a variant's cubin can be found in the cache."""
        return f"marker_{self.name}_{number}"


def all_subjects():
    everyday = [
        Subject(path.stem, real, f"real={real}", folder=EVERYDAY, weight=1)
        for path in sorted(EVERYDAY.glob("*.yaml"))
        for real in EVERYDAY_TYPES
    ]
    return everyday + BUILT_INS


def is_true(condition, parameters):
    """Evaluates the condition of an #if, in which an unknown macro is 0."""

    def value(match):
        name, _, word = match[0].partition("_IS_")
        return str(int(parameters.get(name) == word)) if word else parameters.get(name, "0")

    numbers = re.sub(r"\b[A-Za-z_]\w*", value, condition)
    return bool(eval(re.sub(r"!(?!=)", " not ", numbers).replace("&&", " and ").replace("||", " or ")))


def live_lines(subject, lines):
    """Gives the numbers of the lines that the preprocessor keeps, outside the functions that are left alone."""
    branches = []  # for each open #if, whether each of its branches so far was taken
    is_left_alone = False
    for number, line in enumerate(lines):
        directive, _, condition = code_of(line).partition(" ")
        if directive == "#if":
            branches.append([is_true(condition, subject.parameters())])
        elif directive in ("#elif", "#else"):
            branches[-1].append(not any(branches[-1]) and is_true(condition or "1", subject.parameters()))
        elif directive == "#endif":
            branches.pop()
        elif any(re.search(rf"\b{name}\([^;]*$", line) for name in subject.left_alone):
            is_left_alone = True
        elif line == "}":
            is_left_alone = False
        elif not is_left_alone and all(taken[-1] for taken in branches):
            yield number


def mutant_id(subject, lines, number, after):
    """Holds no line number, so that it outlasts edits elsewhere in the file."""
    before = code_of(lines[number])
    earlier = sum(code_of(line) == before for line in lines[:number])
    which = f" (occurrence {earlier + 1})" if earlier else ""
    return f"{subject.kernel} {subject.type}: {before}{which} => {after}"


def all_mutants(subject):
    lines = subject.source_lines()
    for number in live_lines(subject, lines):
        for after, edit_class in mutations(lines, number).items():
            yield Mutant(mutant_id(subject, lines, number, after), edit_class, number, after)
    lines = subject.space_lines()
    for number, line in enumerate(lines):
        step = re.match(r"\s*- \{.*(memset: \w+)", line)
        if step:
            name = f"{subject.kernel} {subject.type}: {step[1]} => nothing"
            yield Mutant(name, "missing clears", number, "", in_space_file=True)


def chosen_mutants(subject, seed, count):
    """Takes from each class in turn. Shuffling by a hash keeps most choices the same when a source is edited."""
    shuffled = sorted(all_mutants(subject), key=lambda mutant: hashlib.sha256(f"{seed} {mutant.id}".encode()).digest())
    by_class = [[mutant for mutant in shuffled if mutant.edit_class == edit_class] for edit_class in CLASSES]
    turns = [sorted(filter(None, turn), key=shuffled.index) for turn in itertools.zip_longest(*by_class)]
    return list(itertools.chain(*turns))[:count]


def all_spaces(seed, count):
    """Shares `count` mutants among the subjects, by weight."""
    subjects = all_subjects()
    total_weight = sum(subject.weight for subject in subjects)
    weight_so_far = shared_so_far = 0
    for subject in subjects:
        weight_so_far += subject.weight
        share = count * weight_so_far // total_weight - shared_so_far
        shared_so_far += share
        mutants = chosen_mutants(subject, seed, share)
        for part, first in enumerate(range(0, len(mutants), MUTANTS_PER_SPACE)):
            yield Space(f"{subject.kernel}_{subject.type}_{part}", subject, mutants[first : first + MUTANTS_PER_SPACE])


def mutated_source(space):
    lines = space.subject.source_lines()
    for number, mutant in space.numbered():
        if not mutant.in_space_file:
            lines[mutant.line] = f"#if MUTANT == {number}\n{mutant.after}\n#else\n{lines[mutant.line]}\n#endif"
    for number in range(len(space.mutants) + 1):
        lines.append(f'#if MUTANT == {number}\nextern "C" __global__ void {space.marker(number)}() {{}}\n#endif')
    return "\n".join(lines) + "\n"


def skipping(step, number):
    if "when: " in step:
        return step.replace("when: ", f"when: MUTANT != {number} and ")
    return step.replace("}", f", when: MUTANT != {number}}}")


def with_first_items(text, key, items):
    """Adds lines at the start of a top-level block."""
    added = "".join(f"  {item}\n" for item in items)
    return re.sub(rf"^{key}:.*\n", lambda match: match[0] + added, text, flags=re.MULTILINE)


def mutated_space_file(space, source):
    subject = space.subject
    lines = subject.space_lines()
    for number, mutant in space.numbered():
        if mutant.in_space_file:
            lines[mutant.line] = skipping(lines[mutant.line], number)

    def relocated(match):
        path = (subject.folder / match[0]).resolve()
        return f'"{source if path == subject.source_path() else path}"'

    text = SOURCE_KEY.sub(relocated, "\n".join(lines) + "\n")
    text = with_first_items(text, "parameters", [f"MUTANT: range({len(space.mutants) + 1})"])
    # Constraints fix the configuration, so that it is also the baseline, and every word keeps its macro.
    fixed = [f"- {name} == {value if value.isdigit() else repr(value)}" for name, value in subject.parameters().items()]
    return with_first_items(text, "constraints", fixed)


def write_space(space, folder):
    """Gives the path of the space file."""
    source, path = folder / f"{space.name}.cu", folder / f"{space.name}.yaml"
    source.write_text(mutated_source(space))
    path.write_text(mutated_space_file(space, source))
    return path
