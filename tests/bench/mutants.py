"""The share of seeded mutants, of everyday kernels and of the built-ins, that the output check catches."""

import collections
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import report
from machine_code import digests_by_marker
from mutant_operators import CLASSES
from mutant_spaces import all_spaces, all_subjects, write_space
from verdicts import alarm, chosen_binaries, chosen_names, judge, option_parser, save_rows

EQUIVALENT = Path(__file__).with_name("mutants_equivalent.tsv")
CAUGHT = {"wrong", "crashed", "timed_out", "launch_failed"}
TARGET_SHARE = 0.99
TARGET_COUNT = 300

NOT_COMPILED = "does not compile"
SAME_CODE = "has the original's machine code"
LABELLED = "is labelled equivalent"


def equivalent_ids():
    return {line.split("\t")[0] for line in EQUIVALENT.read_text().splitlines() if not line.startswith("#")}


def results_of(label, space, verdict):
    """Gives the result for each value of MUTANT. If the original fails, its mutants' outcomes prove nothing."""
    variants = {variant["parameters"]["MUTANT"]: variant for variant in verdict.variants}
    original = variants.get(0, {"outcome": "missing", "reason": verdict.failure})
    if original["outcome"] != "ok":
        alarm(f"{label}: the ORIGINAL of {space.name} is {original['outcome']}: {original['reason']}")
    results = {}
    for number, mutant in space.numbered():
        variant = variants.get(number, {"outcome": "missing", "reason": verdict.failure})
        is_judged = original["outcome"] == "ok" and variant["outcome"] in {"ok", "compile_failed", *CAUGHT}
        if original["outcome"] == "ok" and not is_judged:
            alarm(f"{label}: {variant['outcome']}, so not judged: {mutant.id}")
        results[number] = {
            "outcome": variant["outcome"],
            "reason": variant["reason"],
            "error": variant.get("error"),
            "judged": is_judged,
            "original": original["outcome"],
            "warnings": verdict.warnings,
        }
    return results


def run_spaces(spaces, binaries, options, folder):
    """Gives the results by the binary's label and the space's name."""
    paths = {space.name: write_space(space, folder) for space in spaces}

    def run(label, space):
        problem = [part for entry in space.subject.problem.split() for part in ("--set", entry)]
        verdict = judge(binaries[label], folder / label, paths[space.name], problem, options.check)
        results = results_of(label, space, verdict)
        # Printed as it comes, so that a run that is cut short still tells something.
        outcomes = collections.Counter(result["outcome"] for result in results.values())
        sys.stderr.write(f"{label} {space.name}: {dict(outcomes)}\n")
        return results

    with ThreadPoolExecutor(options.parallel) as pool:
        pending = {(label, space.name): pool.submit(run, label, space) for label in binaries for space in spaces}
    return {key: future.result() for key, future in pending.items()}


def rows_of(spaces, labels, results, folder):
    markers = {space.marker(number) for space in spaces for number in range(len(space.mutants) + 1)}
    digests = digests_by_marker(folder / "after", markers)
    if not digests:
        alarm("the cache has no cubins, so mutants with the original's machine code are counted")
    labelled = equivalent_ids()
    for space in spaces:
        original_code = digests.get(space.marker(0))
        for number, mutant in space.numbered():
            row = {"id": mutant.id, "kernel": space.subject.kernel, "type": space.subject.type}
            row.update({"class": mutant.edit_class, "left_out": None})
            row.update({label: results[label, space.name][number] for label in labels})
            if row["after"]["outcome"] == "compile_failed":
                row["left_out"] = NOT_COMPILED
            elif original_code and not mutant.in_space_file and digests.get(space.marker(number)) == original_code:
                row["left_out"] = SAME_CODE
            elif mutant.id in labelled:
                row["left_out"] = LABELLED
            yield row


def is_caught(result):
    return result["judged"] and result["outcome"] in CAUGHT


def caught_and_judged(rows, label):
    return sum(is_caught(row[label]) for row in rows), sum(row[label]["judged"] for row in rows)


def groups_of(rows):
    yield "all", rows
    for edit_class in CLASSES:
        yield edit_class, [row for row in rows if row["class"] == edit_class]
    for real in sorted({row["type"] for row in rows}):
        yield real, [row for row in rows if row["type"] == real]


def print_shares(rows, labels):
    print(f"\n{'caught':<16}" + "".join(f"{label:>22}" for label in labels))
    for name, group in groups_of(rows):
        counts = [caught_and_judged(group, label) for label in labels]
        cells = [f"{caught} of {judged}, {caught / judged:6.1%}" if judged else "-" for caught, judged in counts]
        print(f"{name:<16}" + "".join(f"{cell:>22}" for cell in cells))


def print_surprises(rows, labels):
    for row in rows:
        if not row["left_out"] and row["after"]["judged"] and not is_caught(row["after"]):
            print(f"survivor ({row['class']})\t{row['id']}")
    for row in rows:
        for label in labels:
            if row["left_out"] in (SAME_CODE, LABELLED) and is_caught(row[label]):
                alarm(f"{label}: FALSE REJECTION OR WRONG LABEL. Caught, though it {row['left_out']}: {row['id']}")
                print(f"    {row[label]['outcome']}: {row[label]['reason']}")


def main():
    parser = option_parser(__doc__, parallel=6)
    parser.add_argument("--seed", type=int, default=1, help="chooses the mutants (default %(default)s)")
    parser.add_argument("--count", type=int, default=450, help="mutants of all kernels together (default %(default)s)")
    options = parser.parse_args()
    binaries = chosen_binaries(parser, options)
    kernels = chosen_names(parser, options, sorted({subject.kernel for subject in all_subjects()}))
    spaces = [space for space in all_spaces(options.seed, options.count) if space.subject.kernel in kernels]

    with tempfile.TemporaryDirectory() as name:
        results = run_spaces(spaces, binaries, options, Path(name))
        rows = list(rows_of(spaces, binaries, results, Path(name)))
    save_rows(options, rows)

    counted = [row for row in rows if not row["left_out"]]
    print(f"{len(rows)} mutants in {len(spaces)} spaces, of which {len(counted)} count")
    for why in (NOT_COMPILED, SAME_CODE, LABELLED):
        print(f"left out, as each {why}: {sum(row['left_out'] == why for row in rows)}")
    unjudged = sum(not row["after"]["judged"] for row in counted)
    if unjudged:
        alarm(f"{unjudged} mutants were not judged")
    if options.check:
        print(", ".join(f"{name} {len(group)}" for name, group in groups_of(counted)))
        return 1 if unjudged else 0

    print_surprises(rows, binaries)
    print_shares(counted, binaries)
    caught, judged = caught_and_judged(counted, "after")
    share = caught / max(judged, 1)
    report("mutants that change the function", str(judged), str(TARGET_COUNT), judged >= TARGET_COUNT)
    report("caught", f"{share:.1%}", f"{TARGET_SHARE:.0%}", share >= TARGET_SHARE and not unjudged)
    return 0


if __name__ == "__main__":
    sys.exit(main())
