"""What the machine lacks gets one clear message."""

import re
from pathlib import Path

from support import ROOT, Case, StandInCase, real_gpu


class Machine(StandInCase):
    def test_no_gpu(self):
        self.refused("repack", status=3, says="no GPU", env={"STANDIN_DEVICES": "0"})
        self.refused("devices", status=3, says="CUDA_VISIBLE_DEVICES", env={"CUDA_VISIBLE_DEVICES": "5"})

    def test_a_wrong_device(self):
        self.refused("repack", "--device", 3, status=3, says="no device 3: there is 1 GPU")

    def test_no_nvrtc(self):
        for command in ("tune", "check"):
            self.refused(command, "repack", status=3, says="no NVRTC", env={"GPUTUNE_NVRTC": "/no/libnvrtc.so"})

    def nvrtc(self):
        return self.json("devices")["nvrtc"]

    def test_missing_builtins_are_one_error(self):
        nvrtc = self.nvrtc()
        # The system may have this version's builtins on its path, so the copy asks for a name that nobody has.
        self.write("lib/stub.c", "int nvrtcVersion(int *a, int *b) { *a = 13; *b = 77; return 0; }")
        link = ["-Wl,--no-as-needed", nvrtc["path"], f"-Wl,-rpath,{Path(nvrtc['path']).parent}"]
        self.execute("cc", "-shared", "-fPIC", "lib/stub.c", *link, "-o", "lib/libnvrtc.so")
        says = "libnvrtc-builtins.so.13.77 is missing"
        self.refused("repack", status=3, says=says, env={"GPUTUNE_NVRTC": "lib/libnvrtc.so"})

    def test_a_gpu_newer_than_nvrtc_falls_back_to_ptx_openly(self):
        run = self.tune(self.scripted("{SALT: [0, 1]}"), env={"STANDIN_ARCH": "990"})
        self.assert_all_ok(run, 2)
        self.assert_has(run["warnings"][0], f"NVRTC {self.nvrtc()['version']} at /", "does not know sm_990", "PTX")

    def test_a_gpu_older_than_nvrtc(self):
        self.refused("repack", status=3, says=["cannot compile for sm_35", "NVRTC 12"], env={"STANDIN_ARCH": "35"})

    def test_a_driver_older_than_nvrtc(self):
        space = self.scripted("{SALT: [0]}")
        self.assert_all_ok(self.tune(space, env={"STANDIN_CUDA_VERSION": "12000"}), 1)
        says = ["is newer than the driver, which runs CUDA 11.8", "GPUTUNE_NVRTC"]
        self.refused(space, status=3, says=says, env={"STANDIN_CUDA_VERSION": "11080"})

    def test_out_of_gpu_memory(self):
        says = ["out of GPU memory: 1.008 GiB is needed", "MiB is free"]
        self.refused(
            self.scripted("{SALT: [0]}"), "--set", "n=64MiB", status=3, says=says, env={"STANDIN_MEMORY": str(64 << 20)}
        )

    def test_scratch_that_does_not_fit_skips_its_variant(self):
        space = self.scripted("{SIZE: [1, 1TiB]}")
        text = self.read(space).replace(
            "launch: {", "steps:\n- {kernel: scripted, arguments: [y, x, n, behaviour, microseconds], "
        )
        self.write(
            space, text.replace("kernel: scripted\n", "") + "  - {name: work, type: uint8, count: SIZE, role: scratch}"
        )
        small, large = self.tune(space)["variants"]
        self.assertEqual((small["outcome"], large["outcome"]), ("ok", "skipped"))
        self.assertRegex(large["reason"], r"work needs 1 TiB, and .* is free")

    def test_devices(self):
        self.assertEqual([d["arch"] for d in self.json("devices", env={"STANDIN_DEVICES": "2"})["devices"]], [90, 90])
        self.assert_has(self.gputune("devices").stdout, "Stand-in GPU", "sm_90", "NVRTC")


class WithoutDriver(Case):
    def test_no_driver(self):
        if real_gpu():
            self.skipTest("this machine has a driver")
        self.refused("repack", status=3, says="no NVIDIA driver")


class Usage(Case):
    def commands(self):
        return re.findall(r"(?m)^  ([a-z]+)  ", self.gputune("--help").stdout.split("Commands")[1])

    def test_the_manual_lists_each_commands_options(self):
        sections = re.split(r"(?m)^## ", (ROOT / "docs/commands.md").read_text())
        manual = {section.split()[0]: section for section in sections}
        self.assertLessEqual({"tune", "export", "check", "init", "list", "show", "devices"}, set(self.commands()))
        for command in self.commands():
            options = self.gputune(command, "--help").stdout.split("\nOptions\n")[1]
            offered = set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", options)) - {"--help"}
            listed = re.search(r"(?s)\nOptions: (.*?)(\n\n|$)", manual[command]).group(1)
            self.assertEqual(set(re.findall(r"--[\w-]+", listed)), offered, command)
            for option in offered:
                self.assertRegex(manual["Options"], rf"\| `(-\w, )?{option}[ `]")

    def test_version_and_list(self):
        self.assertRegex(self.gputune("--version").stdout, r"^gputune \d+\.\d+\.\d+\n$")
        self.assertIn("repack", [space["name"] for space in self.json("list")["spaces"]])

    def test_mistakes(self):
        for arguments, says in {
            "": "name a space or a command",
            "exprot repack": "did you mean export?",
            "repak": "did you mean repack?",
            "missing.yaml": "cannot read missing.yaml",
            "kernel.cu": "gputune init kernel.cu",
            "repack --budgt 5": "did you mean --budget?",
            "repack --budget": "needs a value",
            "repack --budget soon": "expected a time",
            "repack --device -1": "whole number",
            "repack --strategy best": "exhaustive",
            "repack --set byte=8": "did you mean bytes?",
            "repack --set bytes=1,000": "starts with a zero",
            "repack --header no/such/x.h": "cannot write no/such/x.h",
            "repack extra": "unexpected extra",
            "check repack --set bytes=12": "bytes % 8 == 0",
            "check repack --arch hopper": "such as sm_90",
            "export repack --format xml": "header, source, flags",
        }.items():
            with self.subTest(arguments):
                self.refused(*arguments.split(), says=says)
        self.refused("export", "repack", status=1, says="no finished results for repack")
        self.assertEqual(list(self.folder.iterdir()), [])
