"""Runs the unit, command-line and GPU tests, and ends with one line of counts."""

import argparse
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent


def run_unit_tests(build):
    passed = failed = skipped = 0
    for source in sorted((TESTS / "unit").glob("test_*.c")):
        environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
        done = subprocess.run(
            [build / "tests/unit" / source.stem], env=environment, capture_output=True, text=True, check=False
        )
        passes = len(re.findall(r"^ok (?!.*SKIP)", done.stdout, re.MULTILINE))
        skipped += done.stdout.count("# SKIP")
        failures = max(len(re.findall(r"^not ok (?!.*SKIP)", done.stdout, re.MULTILINE)), done.returncode != 0)
        print(f"unit/{source.stem}: {passes} ok" + (f"\n{done.stdout}{done.stderr}" if failures else ""), flush=True)
        passed += passes
        failed += failures
    return passed, failed, skipped


def load(name):
    if (TESTS / name).is_dir():
        return unittest.defaultTestLoader.discover(str(TESTS / name), top_level_dir=str(TESTS))
    return unittest.defaultTestLoader.loadTestsFromName(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("names", nargs="*", default=["unit", "cli", "gpu"], help="such as gpu or cli.test_export")
    arguments = parser.parse_args()
    os.environ["GPUTUNE_TEST_BUILD"] = str(arguments.build.resolve())

    passed, failed, unit_skips = run_unit_tests(arguments.build) if "unit" in arguments.names else (0, 0, 0)
    suite = unittest.TestSuite(load(name) for name in arguments.names if name != "unit")
    result = unittest.TextTestRunner(stream=sys.stdout).run(suite)
    broken = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    skipped = {getattr(test, "test_case", test).id() for test, _ in result.skipped} - broken
    for reason in sorted({reason for _, reason in result.skipped}):
        print(f"skipped: {reason}")
    passed += result.testsRun - len(broken) - len(skipped)
    failed += len(broken)
    print(f"{passed} passed, {failed} failed, {len(skipped) + unit_skips} skipped")
    return 1 if failed or not passed + len(skipped) else 0


if __name__ == "__main__":
    sys.exit(main())
