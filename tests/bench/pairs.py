"""Pairs of right kernels that differ in order, precision or fast math: the output check must reject none."""

import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import ROOT, report
from verdicts import alarm, chosen_binaries, chosen_names, judge, option_parser, save_rows

PAIRS = ROOT / "tests/bench/pairs"


def write_space(sources, pair, seed):
    """Copies a pair's space file, with the baseline that this seed takes. Gives the path and the baseline."""
    text = (sources / f"{pair}.yaml").read_text()
    ways = re.search(r"WAY: \[(\w+), (\w+)\]", text).groups()
    baseline = ways[(seed - 1) % 2]
    path = sources / f"{pair}_seed{seed}.yaml"
    path.write_text(f"{text}baseline: {{WAY: {baseline}}}\n")
    return path, baseline


def rejections_in(verdict):
    if len(verdict.variants) != 2:
        return [verdict.failure or f"{len(verdict.variants)} variants were tried, and not 2"]
    return [
        f"{variant['parameters']['WAY']} is {variant['outcome']}: {variant['reason']}"
        for variant in verdict.variants
        if variant["outcome"] != "ok"
    ]


def run_pairs(pairs, seeds, binaries, options, folder):
    """Gives a row for each binary, seed and pair."""
    sources = shutil.copytree(PAIRS, folder / "sources")
    spaces = {(pair, seed): write_space(sources, pair, seed) for seed in seeds for pair in pairs}

    def run(label, pair, seed):
        path, baseline = spaces[pair, seed]
        verdict = judge(binaries[label], folder / label, path, ["--seed", str(seed)], options.check)
        rejections = rejections_in(verdict)
        for rejection in rejections:
            alarm(f"{label}: {pair}, seed {seed}, baseline {baseline}: {rejection}")
        return {
            "binary": label,
            "pair": pair,
            "seed": seed,
            "baseline": baseline,
            "rejections": rejections,
            "errors": [variant["error"] for variant in verdict.variants if variant.get("error") is not None],
            "warnings": verdict.warnings,
        }

    # Seed by seed, so that the first fills the compile cache for the rest.
    with ThreadPoolExecutor(options.parallel) as pool:
        pending = [pool.submit(run, label, pair, seed) for label in binaries for pair, seed in spaces]
    return [future.result() for future in pending]


def print_pair(pair, rows):
    rejected = sum(bool(row["rejections"]) for row in rows)
    errors = [error for row in rows for error in row["errors"]]
    largest = f"{max(errors):.3g}" if errors else "-"
    print(f"{pair:<36} rejected in {rejected:>2} of {len(rows)}   largest error over tolerance {largest}")
    # Warnings that differ only in their figures are shown once.
    distinct = {re.sub(r"\d[\d.e+-]*", "", str(warning)): warning for row in rows for warning in row["warnings"]}
    for warning in distinct.values():
        print(f"    warning: {warning}")


def main():
    parser = option_parser(__doc__, parallel=8)
    parser.add_argument("--seed", type=int, default=1, help="the first seed (default %(default)s)")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds (default %(default)s)")
    options = parser.parse_args()
    binaries = chosen_binaries(parser, options)
    pairs = chosen_names(parser, options, sorted(path.stem for path in PAIRS.glob("*.yaml")))
    seeds = range(options.seed, options.seed + (1 if options.check else options.seeds))

    with tempfile.TemporaryDirectory() as name:
        rows = run_pairs(pairs, seeds, binaries, options, Path(name))
    save_rows(options, rows)

    for label in binaries:
        own = [row for row in rows if row["binary"] == label]
        rejected = {row["pair"] for row in own if row["rejections"]}
        print(f"\n{label}")
        for pair in pairs:
            print_pair(pair, [row for row in own if row["pair"] == pair])
        what = "that do not compile" if options.check else f"rejected over {len(seeds)} seeds"
        report(f"{label}: pairs {what}", f"{len(rejected)} of {len(pairs)}", "0", not rejected)
    return 1 if options.check and any(row["rejections"] for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
