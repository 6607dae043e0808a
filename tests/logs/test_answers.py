"""Slow-downs, incidents and findings."""

import csv
import json
import random
import unittest

import forge
from forge import DAY, GIB, MIB, START, Log
from support import Case, logs

TIMES = f"(epoch(start_time) - {START}) / {DAY}, (epoch(end_time) - {START}) / {DAY}"


def centre(slowness, apps=4):
    """Thirty days, in each of which every application runs 12 times."""
    chance = random.Random(2)
    for i in range(360 * apps):
        day, app = i / (12 * apps), i % apps
        seconds = 10 * slowness(app, day) * chance.lognormvariate(0, 0.1)
        yield forge.simple(i + 1, seconds, exe=f"/app{app}", start=START + int(day * DAY))


class Troubles(Case):
    def assert_near(self, found, expected):
        self.assertEqual(len(found), len(expected), found)
        for value, wanted in zip(found, expected):
            self.assertAlmostEqual(value, wanted, delta=0.3, msg=found)

    def test_a_calm_centre(self):
        self.analyze(centre(lambda app, day: 1))
        sql = "SELECT (SELECT count(*) FROM incidents), (SELECT count(*) FROM slowdowns)"
        self.assertEqual(self.query(sql), [(0, 0)])

    def test_a_slowdown_keeps_its_date_beside_an_incident(self):
        def slowness(app, day):
            return (1.6 if app == 0 and day >= 12 else 1) * (2.5 if 14 <= day < 15 else 1)

        self.analyze(centre(slowness))
        ((app, start, end, factor),) = self.query(
            f"SELECT DISTINCT app, {TIMES}, slowdown FROM slowdowns"
        )
        self.assertEqual((app, end), ("app0_1000", None))
        self.assert_near((start, factor), (12, 1.6))
        (incident,) = self.query(f"SELECT {TIMES}, apps, slowdown FROM incidents")
        self.assert_near(incident, (14, 15, 4, 2.5))
        shown = logs("explain", "--job", 48 * 14 + 25, self.out)
        self.assertIn("during an incident", shown)
        self.assertIn("during a lasting slow-down", shown)

    def test_an_incident_of_many_days(self):
        self.analyze(centre(lambda app, day: 2 if 10 <= day < 16 else 1))
        (incident,) = self.query(f"SELECT {TIMES}, slowdown FROM incidents")
        self.assert_near(incident, (10, 16, 2))

    def test_one_application_is_no_incident(self):
        self.analyze(centre(lambda app, day: 3 if app == 0 and 10 <= day < 16 else 1, apps=2))
        self.assertEqual(self.query("SELECT count(*) FROM incidents"), [(0,)])
        (slowdown,) = self.query(f"SELECT DISTINCT {TIMES} FROM slowdowns")
        self.assert_near(slowdown, (10, 16))

    def test_a_daily_cycle_is_no_slowdown(self):
        self.analyze(centre(lambda app, day: 1.5 if day % 1 > 0.5 else 1, apps=1))
        self.assertEqual(self.query("SELECT count(*) FROM slowdowns"), [(0,)])

    def test_one_slow_job_is_no_incident(self):
        one_job = [
            forge.simple(9999, 50 + i, exe=f"/app{i % 4}", start=START + 10 * DAY + 600 * i)
            for i in range(12)
        ]
        for number, log in enumerate(one_job):
            self.put(f"launch{number}", log)
        self.analyze(centre(lambda app, day: 1))
        self.assertEqual(self.query("SELECT count(*) FROM incidents"), [(0,)])

    def test_one_applications_report_keeps_the_incident(self):
        self.analyze(centre(lambda app, day: 2.5 if 14 <= day < 15 else 1))
        self.assertEqual(self.query("SELECT apps FROM incidents", "--app", "app1"), [(4,)])

    def test_the_demo_is_labelled_and_its_targets_are_named(self):
        self.assertIn("synthetic", logs("demo", "-o", self.out, "--runs", 8000, "--days", 21))
        with open(self.out / "planted.csv") as stream:
            planted = [row for row in csv.DictReader(stream) if row["kind"] == "incident"]
        found = self.query("SELECT mount, coalesce(target, -1) FROM incidents ORDER BY start_time")
        self.assertEqual(found, [(row["name"], int(row["target"])) for row in planted])
        for name in ("report.html", "figures/timeline.svg"):
            self.assertIn("(synthetic)", (self.out / name).read_text())
        advice = logs("advise", self.out)
        self.assertIn("synthetic runs", advice)
        self.assertIn("[seismic /scratch/seismic/data.#]", advice)
        self.assertRegex(advice, "weather: .*datatypes")
        self.assertNotIn("climate", advice)


def on_targets(slow_seconds):
    log = Log(nprocs=24)
    for rank in range(24):
        seconds = slow_seconds if rank % 6 == 5 else 10 + rank / 100
        log.posix(f"/{rank}", rank, write=(GIB, MIB, seconds)).layout(f"/{rank}", [rank % 6])
    return log


def on_ranks(sizes, times):
    log = Log()
    for rank, (size, seconds) in enumerate(zip(sizes, times)):
        log.posix(f"/{rank}", rank, write=(size * GIB, MIB, seconds))
    return log


class Findings(Case):
    def findings(self, log):
        return json.loads(logs("explain", "--json", self.put("log", log)))["findings"]

    def test_each_kind_is_found_alone(self):
        def serial(**fields):
            return Log(nprocs=1).posix(**fields)

        def shared(**fields):
            return Log(nprocs=64).posix(rank=-1, write=(64 * GIB, 4 * MIB, 64 * 200), **fields)

        bulk = (10 * GIB, MIB, 100)
        mpiio = {56: 100, 136: 64 * GIB, 496: 64 * 200.0}  # collective writes, bytes, seconds
        cases = {
            "small": serial(write=(GIB, 1000, 100)),
            "random": serial(read=bulk, seq_reads=0),
            "repeated": serial(read=bulk, top_read=GIB),
            "metadata": serial(write=bulk, meta_time=80.0),
            "stdio": Log(nprocs=1).stdio(10 * GIB, 100),
            "unaligned": shared(unaligned=16000),
            "striping": shared().layout("/scratch/f", [0]),
            "blocking": shared().add("MPI-IO", 3, "/scratch/f", -1, 560, mpiio),
            "straggler": on_ranks([1, 1, 1, 1], [10, 10, 10, 90]),
            "imbalance": on_ranks([1, 1, 1, 9], [10, 10, 10, 90]),
            "slow_target": on_targets(90),
        }
        for kind, log in cases.items():
            with self.subTest(kind):
                self.assertEqual([finding["kind"] for finding in self.findings(log)], [kind])
        self.assertIn("OST 5 ", self.findings(on_targets(90))[0]["evidence"])

    def test_one_rank_that_wrote_a_whole_shared_file_is_no_metadata_problem(self):
        fields = {"meta_time": 640.0, "slowest_time": 110.0, "slowest_bytes": 10 * GIB}
        self.put("log", Log(nprocs=64).posix(rank=-1, write=(10 * GIB, MIB, 100), **fields))
        self.collect()
        self.assertEqual(
            self.query("SELECT write_transfer_seconds, meta_seconds FROM runs"), [(100, 10)]
        )

    def test_they_are_ranked_by_cost(self):
        log = Log().posix(rank=-1, write=(GIB, 1000, 400), meta_time=130.0)
        kinds = [finding["kind"] for finding in self.findings(log)]
        self.assertEqual(kinds, ["small", "collectives", "metadata"])

    def test_no_fuss_over_what_costs_nothing(self):
        for log in (Log().stdio(30000, 0.01), Log().posix(write=(MIB, 100, 0.1)), on_targets(11)):
            self.assertEqual(self.findings(log), [])


if __name__ == "__main__":
    unittest.main()
