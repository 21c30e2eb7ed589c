import shutil
from concurrent.futures import ThreadPoolExecutor

import classics
from support import GPUTUNE, GpuCase, needs


@needs("nvcc")
class Classics(GpuCase):
    def winners_are_right(self, space, sets, evaluations):
        """Tunes a sample of the space, and holds each winner, built from its header, to the host's answer."""
        options = [word for entry in sets for word in ("--set", entry)]
        runs = self.json("tune", space, *options, "--strategy", "random", "--max-evals", evaluations)["runs"]

        def check(run):
            self.assert_all_ok(run, evaluations)
            chosen = [word for name, value in run["problem"].items() for word in ("--set", f"{name}={value}")]
            program = classics.build(GPUTUNE, self.folder, space, chosen, self.arch)
            self.assertEqual(self.execute(program, *classics.AWKWARD_SIZES[space]).stdout, "right\n")
            return program

        with ThreadPoolExecutor() as pool:
            programs = list(pool.map(check, runs))
        for tool in ("memcheck", "racecheck"):
            with self.subTest(tool):
                if not shutil.which("compute-sanitizer"):
                    self.skipTest("compute-sanitizer not installed")
                status, output = classics.sanitize(programs[-1], space, tool)
                if "Device not supported" in output:
                    self.skipTest("compute-sanitizer does not support this machine")
                self.assertEqual(status, 0, output)

    def test_scan(self):
        self.winners_are_right("scan", ["n=4000000"], 32)

    def test_reduce(self):
        self.winners_are_right("reduce", ["n=4000000", "real=float32,float64", "op=sum,min"], 16)

    def test_matmul(self):
        self.winners_are_right("matmul", ["m=2048", "n=2048", "k=256"], 16)

    def test_fft(self):
        sizes = "points=64,128,256,512,1024,2048,4096"
        self.winners_are_right("fft", ["batch=256", sizes, "real=float32,float64"], 8)

    def test_eigenvalues(self):
        self.winners_are_right("eigenvalues", ["n=512"], 16)
