"""The diagnosis of real logs. The answers were read from their counters, and are model-labelled."""

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from support import PUBLIC, assert_accounted, logs, query


class Verdicts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not (PUBLIC / "week").is_dir():
            raise unittest.SkipTest(f"the public logs are not in {PUBLIC}; set DARSHAN_DATA")
        cls.out = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.out)
        paths = [
            PUBLIC / "week/binary.tar.xz",
            *PUBLIC.glob("week/mdtest/*"),
            *PUBLIC.glob("logs/*/*"),
        ]
        cls.runs = [json.loads(line) for line in logs("explain", "--json", *paths).splitlines()]
        logs("collect", *paths, "-o", cls.out)

    def run_of(self, part):
        return next(run for run in self.runs if part in run["file"])

    def job(self, jobid):
        return json.loads(logs("explain", "--json", "--job", jobid, self.out))

    def test_every_log_is_accounted_for(self):
        self.assertGreater(len(self.runs), 700)
        for run in self.runs:
            with self.subTest(run["file"]):
                assert_accounted(self, run)

    def test_the_files_of_every_run_add_up(self):
        sql = (
            "SELECT r.file FROM runs r JOIN (SELECT path, sum(waited_seconds) AS waited, "
            "sum(opens) AS opened FROM files GROUP BY path) USING (path) "
            "WHERE abs(waited - r.waited_seconds) > 0.006 * r.waited_seconds OR opened < r.opens"
        )
        self.assertEqual(query(self.out, sql), [])

    def test_top_findings(self):
        for part, kind, file, words in (
            ("id10751697", "reopen", "2062902187", "Rank 673 opened it 21,342 times"),
            ("id10754331_12-29-84039-148", "stall", "4039615329", "151 B by rank 0 took 8.46 s"),
            (
                "e3sm_io_heatmap_only",
                "fine_grained",
                "can_I_out_h0.nc",
                "305,008 of those are MPI-IO's",
            ),
            ("id10751423", "small", "1845659522", "Rank 0 made 1,186,969 writes"),
            ("imbalanced-io", "striping", "312046190", "1 stripe"),
            ("skew-app", "striping", "2934391481", "one aggregator for each stripe"),
            ("id10737136", "reopen", "3594104965", "Rank 0 opened it 12,001 times"),
            ("sample-badost", "slow_target", "", "OST 14 "),
        ):
            with self.subTest(part):
                top = self.run_of(part)["findings"][0]
                self.assertEqual(top["kind"], kind)
                self.assertIn(words, top["evidence"])
                self.assertTrue(any(name.endswith(file) for name in top["files"]))

    def test_what_is_not_to_blame(self):
        for part, kinds in (
            ("id10754331_12-29-84039-148", {"small"}),
            ("e3sm_io_heatmap_only", {"small", "repeated"}),
            ("id10751423", {"collectives"}),
            ("id10743721", {"imbalance", "straggler"}),
            ("id10751697", {"imbalance"}),
            ("sample-badost", {"stdio"}),
        ):
            self.assertFalse(kinds & {f["kind"] for f in self.run_of(part)["findings"]}, part)

    def test_causes_that_the_counters_rule_out(self):
        self.assertEqual(
            next(run for run in self.runs if run["file"] == "dxt.darshan")["findings"], []
        )
        self.assertIn("fills its datasets", self.run_of("8a_benchmark")["findings"][0]["fix"])
        self.assertIn("read back", self.run_of("id10745085")["findings"][0]["fix"])

    def test_times_and_statuses(self):
        self.assertAlmostEqual(self.run_of("skew-app")["waited_seconds"], 754, delta=1)
        self.assertAlmostEqual(self.run_of("e3sm_io_heatmap_only")["mpiio_seconds"], 699, delta=1)
        self.assertEqual(self.run_of("id10751697")["syncs"], 61440)
        sample = next(run for run in self.runs if run["file"] == "sample.darshan")
        self.assertAlmostEqual(sample["write_seconds"], 85.5, delta=0.1)
        self.assertEqual(self.run_of("partial_data_dxt")["status"], "used")

    def test_jobs(self):
        training = self.job(3116902)
        self.assertEqual(training["verdict"], "no_peers")
        self.assertEqual(training["totals"]["findings"][0]["kind"], "repeated")
        self.assertRegex(self.job(10741764)["summary"], "was slow.*fastest 3.78 s.*metadata")
        self.assertEqual(self.job(10754331)["verdict"], "usual")

    def test_aggregators_are_no_stragglers(self):
        logs(
            "explain", PUBLIC / "logs/cases/e3sm_io_heatmap_only.darshan", "-o", self.out / "e.html"
        )
        self.assertNotIn("after most", (self.out / "e.html").read_text())

    def test_real_traces_and_heat_maps_are_drawn(self):
        page = self.out / "job.html"
        for name, source in (
            ("e3sm_io_heatmap_only", "heat map"),
            ("sample-dxt-simple", "DXT trace"),
        ):
            logs("explain", next(PUBLIC.glob(f"logs/*/{name}.darshan")), "-o", page)
            self.assertTrue(
                re.search(f"Ranks against time <span>From [^<]*{source}", page.read_text())
            )


if __name__ == "__main__":
    unittest.main()
