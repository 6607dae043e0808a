"""Slow-downs and incidents."""

import csv
import random
import unittest

import forge
from forge import DAY, GIB, START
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

    def test_an_incident_names_whom_it_hit_and_its_suspects(self):
        def heavy(jobid, first_day, days):
            job = {
                "start": START + int(first_day * DAY),
                "end": START + int((first_day + days) * DAY),
            }
            return forge.simple(jobid, size=int(days * 100 * GIB), exe=f"/heavy{jobid}", **job)

        runs = centre(lambda app, day: 2.5 if 14 <= day < 15 and app < 3 else 1)
        shown = self.analyze([*runs, heavy(9001, 14, 1), heavy(9002, 1, 28), heavy(9003, 20, 1)])
        self.assertEqual(
            self.query("SELECT app FROM victims ORDER BY 1"), [(f"app{n}_1000",) for n in range(3)]
        )
        self.assertEqual(self.query("SELECT jobid FROM suspects"), [(9001,)])
        self.assertIn("The first suspect is job 9001 of heavy9001_1000.", shown)


if __name__ == "__main__":
    unittest.main()
