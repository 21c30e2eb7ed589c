"""Packages, completion, the man page, and finding NVRTC."""

import os
import re
import shutil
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
