"""Whether a change helped."""

import json
import os
import random
import subprocess
import unittest

from forge import DAY, GIB, MIB, START, Log
from support import WEIR, Case, logs, tar


def run(seconds, jobid, wall=1000, size=GIB, exe="/bin/app", start=START, seen=True, **job):
    log = Log(exe, jobid=jobid, start=start, end=start + wall, **job)
    log.mpiio(write=(size, 64, seconds))
    return log.posix(rank=-1, write=(size, MIB, seconds)) if seen else log


def jobs(*seconds, **options):
    return [run(each, 100 + number, **options) for number, each in enumerate(seconds)]


class Compare(Case):
    def compare(self, before, after, *options):
        paths = [
            self.put(name, tar({str(number): log.bytes() for number, log in enumerate(runs)}))
            for name, runs in (("before", before), ("after", after))
        ]
        return logs("compare", *paths, *options, env={**os.environ, "TMPDIR": str(self.folder)})

    def cases(self, before, after):
        return json.loads(self.compare(before, after, "--json"))["cases"]

    def test_the_interval_is_welchs(self):
        """Logarithms 1, 2, 3 against 0, 1, 2 in base 2: a ratio of 2 with t(4) = 2.776."""
        (case,) = self.cases(jobs(2, 4, 8), jobs(1, 2, 4))
        factor = 2 ** (2.776 * (2 / 3) ** 0.5)
        for key, value in (("speedup", 2), ("low", 2 / factor), ("high", 2 * factor)):
            self.assertAlmostEqual(case["io"][key], value, places=3)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["in"])

    def test_it_names_what_it_left_out_and_what_is_new(self):
        before = [*jobs(9, 10, 11), run(5, 1, exe="/bin/gone")]
        after = [*jobs(4, 5, 6), run(5, 2, exe="/bin/fresh"), run(5, 3, size=9 * GIB)]
        shown = self.compare(before, after)
        for line in ("Only before: gone (1 run)", "New: fresh (1 run)", "New sizes: app (1 run)"):
            self.assertIn(line, shown)
        answer = json.loads(self.compare(before, after, "--json"))
        self.assertEqual([entry["program"] for entry in answer["left_out"]], ["gone"])
        self.assertEqual({entry["program"] for entry in answer["new"]}, {"fresh", "app"})

    def test_each_verdict(self):
        slow, fast = (100, 101, 103), (50, 51, 52)
        for before, after, verdict in (
            (jobs(*slow), jobs(*fast, seen=False), "helped"),
            (jobs(*fast), jobs(*slow), "hurt"),
            (jobs(*slow), jobs(*fast, wall=1500), "mixed"),
            (jobs(*slow), jobs(99, 101, 104), "unclear"),
            (jobs(100, 100, 100), jobs(99.9, 99.9, 99.9), "unclear"),
            (jobs(1, 2, 3, wall=5), jobs(1, 2, 3, wall=4), "unclear"),
            (jobs(*slow), jobs(50, 51), "too_few_runs"),
        ):
            self.assertEqual([case["verdict"] for case in self.cases(before, after)], [verdict])
        self.assertIn("The change helped.", self.compare(jobs(*slow), jobs(*fast)))
        self.assertIn("Too few runs to tell", self.compare(jobs(100), jobs(1)))

    def test_the_runs_of_a_job_are_one_observation_unless_it_holds_both_sides(self):
        before = [run(100 + number, 7) for number in range(5)]
        for jobid, verdict in ((8, "too_few_runs"), (7, "helped")):
            (case,) = self.cases(before, [run(50 + number, jobid) for number in range(5)])
            self.assertEqual(case["verdict"], verdict)

    def test_only_like_runs_are_compared(self):
        for other in ({"size": GIB // 2}, {"nprocs": 8}, {"exe": "/bin/other"}):
            text = self.compare(jobs(100, 101, 102), jobs(50, 51, 52, **other))
            self.assertIn("none has a counterpart", text)
            self.assertIn("3 before and 3 after", text)

    def test_readers_are_not_set_against_writers(self):
        readers = [Log(jobid=job).mpiio(read=(GIB, 64, job)) for job in (1, 2, 3)]
        self.assertEqual(self.cases(jobs(100, 101, 102), readers), [])

    def test_it_warns_of_damaged_logs_and_of_runs_on_both_sides(self):
        self.put("sound", run(1, 1))
        self.put("cut", run(1, 2).bytes()[:-9])
        command = [WEIR, "logs", "compare", self.inputs, self.inputs]
        warnings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        self.assertIn("leaving out 1 damaged log", warnings)
        self.assertIn("on both sides", warnings)

    def test_an_odd_run_does_not_part_the_others(self):
        before = [*jobs(100, 101, 102, size=1000 * MIB), run(9, 1, size=910 * MIB)]
        (case,) = self.cases(before, jobs(50, 51, 52, size=1002 * MIB))
        self.assertEqual(case["runs"], [3, 3])

    def test_mpiio_counts_only_where_it_matters(self):
        def posix(seconds, header):
            runs = [Log(jobid=job).posix(write=(GIB, MIB, seconds + job)) for job in (1, 2, 3)]
            return [log.mpiio("/scratch/header", write=(4096, 1, header)) for log in runs]

        for after in (posix(100, 0.02), jobs(100, 101, 102)):
            (case,) = self.cases(posix(400, 0.01), after)
            self.assertEqual((case["verdict"], case["mpiio"]), ("helped", False))

    def test_intervals_hold_the_true_ratio_19_times_in_20(self):
        noise = random.Random(1)

        def side(median, count):
            return [
                run(median * noise.lognormvariate(0, 0.2), job, exe=f"/bin/app{program}")
                for program in range(400)
                for job in range(1, count + 1)
            ]

        cases = self.cases(side(30, 4), side(20, 6))
        held = sum(case["io"]["low"] <= 1.5 <= case["io"]["high"] for case in cases)
        self.assertIn(held, range(370, 395))

    def test_a_collection_can_be_cut_at_a_date(self):
        later = [run(50 + job, job, start=START + 2 * DAY) for job in (1, 2, 3)]
        self.analyze(jobs(100, 101, 102) + later)
        self.assertIn("helped", logs("compare", self.out, "--change", "2024-01-02"))

    def test_a_run_that_posix_did_not_see_has_its_mpiio_figures(self):
        together = Log(jobid=2).mpiio(read=(4 * GIB, 4, 9)).posix(read=(GIB, MIB, 8))
        self.analyze([run(10, 1, seen=False), together])
        self.assertEqual(
            self.by_file("status, write_bytes, write_seconds, read_bytes, unseen_bytes"),
            {"1": ("used", GIB, 10, 0, GIB), "2": ("used", 0, 0, GIB, 0)},
        )

    def test_a_memory_file_and_its_write_back_count_once(self):
        def written(jobid, name):
            log = run(10, jobid, seen=False).posix("/scratch/f")
            return log.posix(name, write=(GIB, MIB, 5))

        staging = "/scratch/.weir-0123456789abcdef-1"
        cut_short = run(10, 3, size=4 * GIB, seen=False).posix(staging, write=(GIB, MIB, 5))
        self.analyze([written(1, staging), written(2, "/scratch/g"), cut_short])
        self.assertEqual(
            self.by_file("write_bytes"), {"1": (GIB,), "2": (2 * GIB,), "3": (4 * GIB,)}
        )


if __name__ == "__main__":
    unittest.main()
