"""Packages, completion, the man page, and finding NVRTC."""

import os
import pty
import re
import shutil
import subprocess
import termios
import unittest

from support import BUILD, GPUTUNE, ROOT, StandInCase, needs

# `make test-tools` puts pip's NVRTC 12 here.
PIP_PREFIX = ROOT / ".deps/nvrtc12"


class Install(StandInCase):
    def make(self, *arguments, checkout=ROOT, build=BUILD):
        return self.execute(
            "make", "-s", "-C", checkout, f"BUILD={build}", *arguments, env={"MAKEFLAGS": ""}
        ).stdout.strip()

    def assert_works(self, prefix):
        gputune = self.folder / prefix / "bin/gputune"
        self.execute(gputune, "repack", "--set", "bytes=800", "--max-evals", 3, "--header", "repack.h", "--fresh")
        self.assertIn("REPACK_GRID_X", self.read("repack.h"))
        watched = self.execute(gputune, "jit", "--", "sh", "-c", "echo $CUDA_INJECTION64_PATH", status=None)
        if "no CUPTI" not in watched.stderr:
            self.assertEqual(watched.stdout, f"{self.folder / prefix}/lib/gputune/libgputune-inject.so\n")

    def test_install_and_uninstall(self):
        places = f"DESTDIR={self.folder}/a root", "PREFIX=/opt/x"
        self.make("-o", "all", "install", *places)
        self.assert_works("a root/opt/x")
        self.assertTrue((self.folder / "a root/opt/x/share/man/man1/gputune.1").stat().st_size)
        self.make("uninstall", *places)
        self.assertEqual([path for path in (self.folder / "a root").rglob("*") if path.is_file()], [])

    def test_the_tarball_can_be_moved(self):
        (self.folder / "moved").mkdir()
        self.execute("tar", "-xf", self.make("-o", "all", "dist"), "-C", "moved", "--strip-components=1")
        self.assert_works("moved")

    @needs("dpkg-deb", "objdump")
    def test_the_debian_package(self):
        package = self.make("-o", "all", "deb")
        self.assertRegex(self.execute("dpkg-deb", "--field", package, "Depends").stdout, r"libc6 \(>= 2\.\d+\)")
        self.execute("dpkg-deb", "--extract", package, "root")
        self.assert_works("root/usr")

    @needs("git")
    @unittest.skipUnless((ROOT / ".git").exists(), "not a git checkout")
    def test_a_clone_builds_and_can_then_go(self):
        self.execute("git", "clone", "-q", ROOT.as_uri(), "clone")
        self.make(
            f"-j{os.cpu_count()}",
            "install",
            "CFLAGS=-O0",
            "SANITIZE=",
            f"PREFIX={self.folder}/prefix",
            checkout="clone",
            build="build",
        )
        shutil.rmtree(self.folder / "clone")
        self.assert_works("prefix")


class Shells(StandInCase):
    def test_bash(self):
        self.write("mine.yaml", "")
        for line, offered in {
            "re": ["report", "replay", "reduce", "repack", "repack_ptx"],
            "tune m": ["matmul", "mine.yaml"],
            "repack --strategy m": ["model"],
            "export x --format t": ["t4"],
            "export x --e": ["--embed"],
            "export x -o mi": ["mine.yaml"],
        }.items():
            script = f'source <("$0" completion bash); COMP_WORDS=(gputune {line}); COMP_CWORD={len(line.split())}; _gputune; echo "${{COMPREPLY[@]}}"'
            self.assertEqual(self.execute("bash", "-c", script, GPUTUNE).stdout.split(), offered)

    @needs("zsh")
    def test_zsh(self):
        self.write("functions/_gputune", self.gputune("completion", "zsh").stdout)
        script = r"""
            zmodload zsh/zpty; zpty shell zsh -f
            zpty -w shell 'fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D; gputune() { echo "<$*>"; exit }'
            zpty -w shell $'gputune expo\teig\t--emb\t--format t\t'
            zpty -r shell"""
        self.assertIn("<export eigenvalues --embed --format t4>", self.execute("zsh", "-fc", script).stdout)

    @needs("groff")
    def test_the_man_page_has_every_option(self):
        done = self.execute("groff", "-man", "-Tascii", "-P-cbou", "-ww", input=self.gputune("manpage").stdout)
        self.assertEqual(done.stderr, "")
        self.assert_has(done.stdout, *set(re.findall(r"--[a-z-]+", self.gputune("completion", "bash").stdout)))

    def on_terminal(self, columns, *arguments, **environment):
        leader, follower = pty.openpty()
        termios.tcsetwinsize(follower, (24, columns)) if hasattr(termios, "tcsetwinsize") else self.skipTest(
            "needs Python 3.11"
        )
        environment = {**self.environment, "TERM": "xterm", "NO_COLOR": "", **environment}
        subprocess.run([GPUTUNE, *arguments], cwd=self.folder, env=environment, stdout=follower, check=True)
        text = os.read(leader, 1 << 16).decode()
        os.close(leader)
        os.close(follower)
        return text

    def test_long_text_is_cut_to_the_terminal(self):
        self.gputune(self.scripted("{A: [1]}"), env={"STANDIN_NAME": "A GPU with a name that goes on and on and on"})
        table = self.on_terminal(60, "show", NO_COLOR="1").splitlines()[:2]
        self.assertEqual((max(map(len, table)) <= 60, "..." in table[1]), (True, True), table)

    def test_colour_width_and_pipes(self):
        self.gputune(self.scripted("{ALPHA: [1, 2], BETA: [1]}", time="10 * ALPHA", more="work: {bytes: 8000}"))
        self.assertIn("\033[", self.on_terminal(100, "show", "k"))
        narrow = self.on_terminal(44, "show", "k", NO_COLOR="1")
        self.assertEqual(("\033" in narrow, max(map(len, narrow.splitlines())) <= 44), (False, True), narrow)
        self.assertNotIn("\033", self.gputune("show", "k").stdout)
        self.assertEqual(self.execute("sh", "-c", f"'{GPUTUNE}' manpage | true").stderr, "")


@unittest.skipUnless(PIP_PREFIX.exists(), "no NVRTC 12; make test-tools fetches it")
class Nvrtc12(StandInCase):
    def test_a_driver_for_cuda_12_finds_it_wherever_it_is(self):
        (folder,) = PIP_PREFIX.glob("lib/*/site-packages/nvidia/cuda_nvrtc/lib")
        self.environment["STANDIN_CUDA_VERSION"] = "12080"
        for variable, value in (
            ("CUDA_HOME", folder.parent), ("CONDA_PREFIX", folder.parent), ("VIRTUAL_ENV", PIP_PREFIX),
            ("LD_LIBRARY_PATH", f"{BUILD}/fake:{folder}"), ("GPUTUNE_NVRTC", folder),
        ):  # fmt: skip
            with self.subTest(variable):
                run = self.tune("repack", "--set", "bytes=800", "--max-evals", 4, "--fresh", env={variable: str(value)})
                self.assertRegex(run["compiler"], r"^NVRTC 12\.")
                self.assert_all_ok(run, 4)

    def test_the_built_ins_compile(self):
        for space in self.json("list")["spaces"]:
            if space["name"] != "repack_ptx":
                folder = next(PIP_PREFIX.glob("lib/*/site-packages/nvidia/cuda_nvrtc/lib"))
                self.assert_all_ok(
                    self.json("check", space["name"], "--max-evals", 3, env={"GPUTUNE_NVRTC": str(folder)}), 3
                )
