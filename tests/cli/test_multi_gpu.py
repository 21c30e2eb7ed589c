"""Several GPUs at once, and shards by hand and under real launchers."""

import getpass
import json
import os
import signal
import socket
import subprocess
import time
from collections import Counter

from support import BUILD, GPUTUNE, ROOT, StandInCase, needs

COUNT = 24


class MultiGpuCase(StandInCase):
    def setUp(self):
        super().setUp()
        for name in [name for name in self.environment if name.startswith(("SLURM_", "OMPI_", "PMI_"))]:
            del self.environment[name]
        self.environment["STANDIN_LOG"] = str(self.write("log", ""))
        self.file = self.scripted(f"{{A: range({COUNT})}}", time="100 + 10 * abs(A - 17) + A / 8")

    def launches(self):
        """For each scripted launch: its time, which names the variant, the device, and the tuner's process."""
        return [
            (float(words[1]), int(words[2]), int(words[3]))
            for words in map(str.split, self.read("log").splitlines())
            if words[3:]
        ]

    def shards(self):
        return sorted(path.name for path in self.folder.glob("gputune.shard-*.db"))

    def tried(self, store):
        return [variant["parameters"]["A"] for variant in self.json("show", "k", "--db", store)["runs"][0]["variants"]]

    def assert_shared_out(self, sizes):
        shares = [self.tried(store) for store in self.shards()]
        self.assertEqual(([len(share) for share in shares], sorted(sum(shares, []))), (sizes, list(range(COUNT))))

    def merge(self, *options):
        self.gputune("import", *self.shards())
        run = self.tune(self.file, *options)
        self.assertEqual(run["best"]["parameters"], {"A": 17})
        return run


class Devices(MultiGpuCase):
    def test_identical_gpus_share_the_variants_and_one_runs_the_final_round(self):
        self.use_empty_cache()
        run = self.tune(self.file, "--device", "all", env={"STANDIN_DEVICES": "3"})
        self.assertEqual(
            (run["measured"], run["valid"], run["strategy"], run["compiled"]), (COUNT, COUNT, "exhaustive", 1)
        )
        self.assertEqual((run["best"]["parameters"], run["shard"], run["baseline"]["outcome"]), ({"A": 17}, None, "ok"))
        launches = self.launches()
        self.assertEqual({device for _, device, _ in launches}, {0, 1, 2})
        self.assertEqual({device for _, device, _ in launches[-100:]}, {0})
        self.assertEqual(self.tune(self.file, "--device", "2,1", env={"STANDIN_DEVICES": "3"})["measured"], 0)
        self.assertEqual(len(self.tried("gputune.db")), COUNT)

    def test_each_model_gets_its_own_winner_at_each_size(self):
        machine = {"STANDIN_DEVICES": "3", "STANDIN_NAME_1": "Other", "STANDIN_ARCH_1": "80"}
        self.scripted("{A: range(4)}", time="50 + 10 * abs(A - (3 if device.arch == 80 else 1))")
        runs = self.json("tune", self.file, "-d", "all", "--set", "n=8,16", "--header", "k.h", env=machine)["runs"]
        winners = [(run["problem"]["n"], run["device"]["arch"], run["best"]["parameters"]["A"]) for run in runs]
        self.assertEqual(winners, [(8, 90, 1), (8, 80, 3), (16, 90, 1), (16, 80, 3)])
        self.assertIn("K_CONFIG_COUNT 4", self.read("k.h"))

    def test_a_crash_on_one_gpu_costs_one_variant(self):
        self.scripted("{A: range(8)}", f"{self.NULL_STORE} if A % 2 else 0", "10 + A")
        run = self.tune(self.file, "--device", "0,1", env={"STANDIN_DEVICES": "2"})
        self.assertEqual(Counter(variant["outcome"] for variant in run["variants"]), {"ok": 4, "crashed": 4})

    def test_mistakes(self):
        self.refused(self.file, "--device", "0,1", status=3, says="no device 1")
        self.refused(self.file, "--device", "0,0", says="0 is given twice")
        self.refused("explain", self.file, "--device", "all", says="takes one --device")


class Shards(MultiGpuCase):
    def test_by_hand_from_zero_or_from_one(self):
        for number in range(5):
            self.assertIsNone(self.tune(self.file, "--shard", f"{number}/5")["best"])
        self.assert_shared_out([5, 5, 5, 5, 4])
        self.assertEqual(self.merge()["measured"], 0)

    def test_shards_that_ran_under_other_conditions_are_named(self):
        self.gputune(self.file, "--shard", "1/3")
        self.gputune(self.file, "--shard", "2/3", "--seed", 2)
        self.gputune(self.file, "--shard", "3/3", "--l2", "warm")
        run = self.merge()
        self.assertEqual((run["measured"], len(run["warnings"])), (2 * COUNT // 3, 1))
        self.assert_has(run["warnings"][0], "2 imported shards", "--seed", "--l2")
        self.assertEqual(self.tune(self.file, "--seed", 3)["warnings"], [])

    def test_a_shard_that_was_run_again_is_not_named(self):
        self.gputune(self.file, "--shard", "1/1", "--seed", 2)
        self.gputune(self.file, "--shard", "1/1")
        run = self.merge()
        self.assertEqual((run["measured"], run["warnings"]), (0, []))

    def test_later_measurements_replace_earlier_ones(self):
        self.gputune(self.file, "--shard", "1/1", env={"STANDIN_COLD_LAUNCHES": "100000"})
        slow = self.merge()
        time.sleep(1)  # runs are dated to the second
        self.gputune(self.file, "--shard", "1/1", "--fresh")
        self.assertIn(f"{COUNT} results", self.gputune("import", *self.shards()).stdout)
        self.assertEqual(self.json("show", "k")["runs"][0]["best"], slow["best"])
        self.write("log", "")
        self.assertAlmostEqual(self.merge()["best"]["search_time_us"], 104, delta=2)
        self.assertTrue(self.launches(), "the final round was not run again")

    def test_a_dead_ranks_store_does_not_keep_the_others_out(self):
        for number in (1, 4):
            self.gputune(self.file, "--shard", f"{number}/4")
        self.write("gputune.shard-2-of-4.db", b"")
        self.write("gputune.shard-2-of-4.db-shm", bytes(100))
        self.write("gputune.shard-3-of-4.db", (self.folder / self.shards()[0]).read_bytes()[:5000])
        self.refused("import", *sorted(self.folder.glob("gputune.shard-*")), says="shard-3-of-4.db")
        self.assertEqual(self.tune(self.file)["measured"], COUNT // 2)

    def test_the_model_stays_within_its_shard_and_its_finds_are_kept(self):
        self.scripted("{A: range(1000), B: range(2000)}", time="100 + abs(A - 17) + abs(B - 5) / 2")
        runs = [self.tune(self.file, "--shard", f"{number}/2", "--max-evals", 60) for number in (1, 2)]
        first, second = ({tuple(variant["parameters"].values()) for variant in run["variants"]} for run in runs)
        self.assertEqual((len(first), len(second), first & second, runs[0]["strategy"]), (60, 60, set(), "model"))
        self.gputune("import", *self.shards())
        merged = self.tune(self.file, "--max-evals", 10)
        fastest = min(variant["time_us"] for run in runs for variant in run["variants"])
        self.assertEqual((merged["measured"], merged["best"]["time_us"] < 1.01 * fastest), (0, True))

    def test_each_launchers_local_rank_chooses_the_gpu(self):
        for rank, size, local in (
            ("PMI_RANK", "PMI_SIZE", "PMI_LOCAL_RANK"),
            ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
            ("PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID"),
            ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK"),
            ("FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"),
        ):
            with self.subTest(local):
                self.write("log", "")
                launcher = {rank: "6", size: "8", local: "2", "STANDIN_DEVICES": "4"}
                self.gputune(self.file, "--shard", "auto", "--fresh", env=launcher)
                self.assertEqual({device for _, device, _ in self.launches()}, {2})
                self.assertEqual(self.shards(), ["gputune.shard-7-of-8.db"])

    def test_mistakes(self):
        for shard in ("9/8", "1/0", "2", "a/b"):
            self.refused(self.file, "--shard", shard, says="such as 2/8")
        self.refused(self.file, "--shard", "auto", env={"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, says="no launcher")
        array = {f"SLURM_ARRAY_TASK_{name}": value for name, value in (("COUNT", "3"), ("MIN", "1"), ("MAX", "8"))}
        self.refused(self.file, "--shard", "auto", env=array, says="not evenly spaced")
        self.refused(self.file, "--shard", "1/2", "--header", "k.h", says="no winner to export")


@needs("mpirun")
class Mpi(MultiGpuCase):
    def mpirun(self):
        local = ["--mca", "oob_tcp_if_include", "lo", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        return ["mpirun", *local, "-n", "3", str(GPUTUNE), self.file, "--shard", "auto"]

    def test_each_rank_takes_a_gpu_and_a_share(self):
        self.execute(*self.mpirun(), env={"STANDIN_DEVICES": "2"})
        self.assert_shared_out([8, 8, 8])
        self.assertEqual(sorted(device for device, _ in {launch[1:] for launch in self.launches()}), [0, 0, 1])
        self.assertEqual(self.merge()["measured"], 0)

    def test_a_killed_rank_loses_only_its_unfinished_variant(self):
        environment = {**self.environment, "STANDIN_SLEEP_US": "30000"}
        with subprocess.Popen(
            self.mpirun(), cwd=self.folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as job:
            while len({launch[0] for launch in self.launches() if launch[2] == self.launches()[0][2]}) < 5:
                self.assertIsNone(job.poll())
                time.sleep(0.01)
            victim = self.launches()[0][2]
            os.kill(victim, signal.SIGKILL)
        # The baseline also runs in every rank, as the reference.
        begun = {launch[0] for launch in self.launches()} - {270}
        shown = [self.gputune("show", "--json", "--db", store, status=None).stdout for store in self.shards()]
        stored = [variant for text in shown if text for variant in json.loads(text)["runs"][0]["variants"]]
        self.assertLessEqual(len(begun) - len(stored), 3)  # mpirun ends the other two ranks as well
        self.assertGreaterEqual(len(stored), 3)
        self.assertEqual(self.merge()["measured"], COUNT - sum(not variant["disturbed"] for variant in stored))


@needs("slurmctld", "slurmd", "munged", "sbatch")
class Slurm(MultiGpuCase):
    def start(self, *command):
        daemon = subprocess.Popen(command, env=self.environment, stdout=self.journal, stderr=self.journal)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.read("journal"))
            time.sleep(0.2)

    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.journal = self.write("journal", "").open("w")
        self.addCleanup(self.journal.close)
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            ports = first.getsockname()[1], second.getsockname()[1]
        here, user = self.folder, getpass.getuser()
        settings = f"""
            ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmctldPort={ports[0]} SlurmdPort={ports[1]}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny SlurmUser={user} SlurmdUser={user}
            AuthInfo=socket={here}/munge StateSaveLocation={here}/state SlurmdSpoolDir={here}/spool
            SlurmctldPidFile={here}/ctld.pid SlurmdPidFile={here}/d.pid ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none MpiDefault=none SelectType=select/cons_tres SelectTypeParameters=CR_CPU
            SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
            """.split()
        node = ["NodeName=localhost NodeAddr=127.0.0.1 CPUs=32", "PartitionName=all Nodes=localhost Default=YES"]
        self.environment["SLURM_CONF"] = str(self.write("slurm.conf", "\n".join(settings + node) + "\n"))
        self.environment["PATH"] = f"{BUILD}:{self.environment['PATH']}"
        self.write("key", os.urandom(64)).chmod(0o600)
        files = [f"--{name}-file={here}/{name}" for name in ("key", "pid", "seed")]
        self.start("munged", "--foreground", "--force", f"--socket={here}/munge", *files)
        self.wait_until((here / "munge").exists)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D", "-N", "localhost")
        self.wait_until(lambda: "idle\n" in self.execute("sinfo", "-h", "-o", "%t", status=None).stdout)

    def test_the_example_and_a_job_array(self):
        self.write("bin/gputune", f'#!/bin/sh\necho $SLURM_CPUS_PER_TASK >>cores\nexec {GPUTUNE} "$@"').chmod(0o755)
        path = {"PATH": f"{self.folder}/bin:{self.environment['PATH']}"}
        self.execute("sbatch", "--wait", ROOT / "docs/tune.sbatch", self.file, env=path)
        self.assertEqual(set(self.read("cores").split()), {"8"})
        self.assert_shared_out([6, 6, 6, 6])
        self.assertIn("#define K_PARAM_A 17", self.read("tuned.h"))
        self.assertEqual(self.json("show", "k")["runs"][0]["measured"], 0)

        for store in self.folder.glob("gputune*.db"):
            store.unlink()
        self.execute("sbatch", "--wait", "--array=10-30:10", "--wrap", f"gputune {self.file} --shard auto")
        self.assert_shared_out([8, 8, 8])
        self.assertEqual(self.merge()["measured"], 0)
