from support import StandInCase


class Explain(StandInCase):
    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(self.folder / "absent")
        self.file = self.scripted("{A: [1, 2, 3], B: [1, 2]}", "1 if A == 3 and B == 2 else 0", "600 / A + 10 * B")

    def roles(self, *arguments):
        return [
            (each["role"], *each["parameters"].values())
            for each in self.json("explain", self.file, *arguments)["variants"]
        ]

    def test_which_variants_it_takes(self):
        self.assertEqual(self.roles(), [("baseline", 1, 1)])
        self.assertFalse((self.folder / "gputune.db").exists())
        self.gputune(self.file)
        self.assertEqual(self.roles(), [("winner", 3, 1), ("baseline", 1, 1)])
        self.assertEqual(self.roles("--baseline"), [("baseline", 1, 1)])
        self.assertEqual(self.roles("--set", "A=2", "--set", "B=2"), [("chosen", 2, 2), ("baseline", 1, 1)])
        self.refused("explain", self.file, "--set", "B=2", status=1, says="the chosen variant failed (wrong)")
        self.refused("explain", self.file, "--set", "A=1,2", says="--set A takes one value")
        self.refused("explain", self.file, "--set", "n=8,16", says="one size at a time")

    def test_a_variant_that_needs_other_changes_says_so(self):
        self.scripted("{A: [1, 2], B: [1, 2]}", more="constraints: [A == B]")
        self.assertIn("constraints do not allow", self.gputune("explain", self.file, "--set", "A=2").stderr)

    def test_effects_come_from_the_store(self):
        self.gputune(self.file)
        first, second = self.json("explain", self.file)["effects"]
        self.assertEqual((first["parameter"], [level["value"] for level in first["values"]]), ("A", [3, 2, 1]))
        self.assertAlmostEqual(first["at_best"], 612 / 212, delta=0.02)
        self.assertAlmostEqual(second["alone"], (622 / 612 + 322 / 312) / 2, delta=0.01)

    def test_without_counters_it_says_so_and_gives_the_rest(self):
        text = self.gputune("explain", self.file, env={"STANDIN_PROCESSES": "2", "STANDIN_THROTTLE": "4"}).stdout
        self.assert_has(text, "hardware counters cannot be read", "CUPTI", "its power cap", "try: ")
        self.assertLess(text.index("shared_gpu"), text.index("throttled"))

    def test_probe(self):
        machine = {"STANDIN_MEMORY": str(64 << 20), "STANDIN_BYTES_PER_US": "1000", "STANDIN_DEVICES": "2"}
        devices = self.json("devices", "--probe", env=machine)["devices"]
        self.assertEqual([round(device["probe"]["copy_gb_per_s"], 2) for device in devices], [2, 2])
        self.assert_has(self.gputune("devices", "--probe", "-d", 1, env=machine).stdout, "Device 1", "ECC off", "FP64")
        self.refused("devices", "--probe", "-d", 2, env=machine, status=3, says="no device 2")
