"""Clustering, and the figures of a behaviour."""

import itertools
import math
import random
import statistics
import unittest

import forge
from forge import MIB, Log
from support import Case, logs


def ward(rows):
    """The plain way: always merge the closest pair."""
    columns = [(statistics.fmean(c), statistics.pstdev(c) or 1) for c in zip(*rows)]
    clusters = {
        frozenset([i]): [(x - mean) / spread for x, (mean, spread) in zip(row, columns)]
        for i, row in enumerate(rows)
    }

    def linkage(pair):
        a, b = map(len, pair)
        return math.sqrt(2 * a * b / (a + b)) * math.dist(clusters[pair[0]], clusters[pair[1]])

    while linkage(pair := min(itertools.combinations(clusters, 2), key=linkage)) < 0.1:
        (a, b), centres = map(len, pair), zip(*map(clusters.pop, pair))
        clusters[pair[0] | pair[1]] = [(a * x + b * y) / (a + b) for x, y in centres]
    return set(clusters)


class Clusters(Case):
    def ids(self):
        return dict(self.query("SELECT jobid, cluster FROM members WHERE op = 'write'"))

    def groups(self):
        ids = self.ids()
        return {frozenset(job for job in ids if ids[job] == cluster) for cluster in ids.values()}

    def test_lions_method_is_exact_ward(self):
        chance = random.Random(1)
        rows = [
            (int(1e9 * chance.random() ** 3), int(1e6 * chance.random() ** 3)) for _ in range(150)
        ]
        rows += rows[:15]
        runs = [
            Log(jobid=i).posix(read=(1, 1, 1), write_time=1.0, bytes_written=size, write_bins=calls)
            for i, (size, calls) in enumerate(rows)
        ]
        self.analyze(runs, "--method", "lion")
        self.assertEqual(self.groups(), ward(rows))
        self.assertEqual(self.query("SELECT DISTINCT app FROM members"), [("b_1000",)])

    def test_noise_is_no_behaviour_and_every_feature_is_one(self):
        def two_files(jobid):
            half = (50 * MIB, MIB, 1)
            return Log(jobid=jobid).posix("/a", write=half).posix("/b", write=half)

        makers = (
            lambda jobid: forge.simple(jobid, size=100 * MIB + 9000 * jobid),
            lambda jobid: forge.simple(jobid, size=125 * MIB),
            lambda jobid: forge.simple(jobid, nprocs=8),
            lambda jobid: Log(jobid=jobid).posix(write=(100 * MIB, 4096, 1)),
            lambda jobid: Log(jobid=jobid).posix(rank=-1, write=(100 * MIB, MIB, 1)),
            two_files,
        )
        self.analyze(makers[jobid // 12](jobid) for jobid in range(72))
        self.assertEqual(self.groups(), {frozenset(range(i, i + 12)) for i in range(0, 72, 12)})

    def test_ids_outlast_new_runs_and_an_outlier(self):
        self.analyze(forge.simple(i, size=(100 + i % 2 * 50) * MIB) for i in range(24))
        before = self.ids()
        later = [forge.simple(i, size=(102 if i % 3 else 300) * MIB) for i in range(24, 200)]
        self.analyze([*later, forge.simple(200, size=1 << 50)])
        after = self.ids()
        self.assertEqual({job: after[job] for job in before}, before)
        self.assertEqual(after[25], before[0])
        self.assertEqual(len(set(after.values())), 4)

    def test_clustering_again_changes_no_id(self):
        chance = random.Random(3)
        self.analyze(forge.simple(i, size=int(chance.uniform(100, 140) * MIB)) for i in range(60))
        before = self.ids()
        logs("cluster", self.out)
        self.assertEqual(self.ids(), before)

    def test_stdio_only_and_read_only_runs_count(self):
        runs = [Log("/a", jobid=i).stdio(MIB, 1) for i in range(10)]
        runs += [Log("/b", jobid=i).posix(read=(MIB, MIB, 1)) for i in range(10, 20)]
        self.analyze(runs)
        self.assertEqual(
            self.query("SELECT app, op, runs FROM behaviours ORDER BY 1"),
            [("a_1000", "write", 10), ("b_1000", "read", 10)],
        )

    def test_too_few_runs_are_still_reported(self):
        self.assertIn("No behaviour has 10 runs", self.analyze([forge.simple(4242)]))
        self.assertIn("4242", (self.out / "report.html").read_text())
        logs("cluster", self.out, "--min-runs", 1)
        self.assertEqual(self.query("SELECT count(*) FROM behaviours"), [(2,)])


class Figures(Case):
    def test_cov_and_z(self):
        seconds = [2 + 0.1 * i for i in range(14)] + [30]
        self.analyze(forge.simple(i + 1, s) for i, s in enumerate(seconds))
        speeds = [100 * MIB / s for s in seconds]
        ((low, cov, high),) = self.query("SELECT DISTINCT cov_low, cov, cov_high FROM behaviours")
        self.assertAlmostEqual(cov, 100 * statistics.pstdev(speeds) / statistics.fmean(speeds))
        self.assertTrue(low < cov < high)
        logged = list(map(math.log, speeds))
        middle = statistics.median(logged)
        deviation = 1.4826 * statistics.median(abs(x - middle) for x in logged)
        ((jobid, z),) = self.query("SELECT DISTINCT jobid, z FROM members WHERE slow")
        self.assertEqual(jobid, 15)
        self.assertAlmostEqual(z, (logged[-1] - middle) / deviation)

    def test_launches_of_one_job_are_not_independent(self):
        for exe, jobs in (("/one", 1), ("/few", 4), ("/many", 40)):
            for i in range(40):
                run = forge.simple(1 + i % jobs, 2 + i % 4 / 4 + i / 1000, exe=exe)
                self.put(f"{jobs}-{i}", run)
        self.collect()
        widths = dict(self.query("SELECT jobs, cov_high - cov_low FROM behaviours"))
        self.assertIsNone(widths[1])
        self.assertGreater(widths[4], 3 * widths[40])

    def test_two_jobs_give_a_wide_interval(self):
        for i in range(20):
            self.put(str(i), forge.simple(1 + i % 2, 2 + i % 2 / 4 + i / 1000))
        self.collect()
        ((ratio,),) = self.query("SELECT DISTINCT cov_high / cov FROM behaviours")
        self.assertGreater(ratio, 10)


if __name__ == "__main__":
    unittest.main()
