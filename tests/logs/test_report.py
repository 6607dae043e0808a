"""The report; selecting; and passing it on."""

import csv
import io
import json
import re
import unittest
from xml.etree import ElementTree

import forge
from forge import DAY, GIB, START, Log
from support import Case, logs

HOSTILE = "=<img>'\"&\x1b[2J\udcff"
LIONS = [
    "cluster_characteristics",
    "time_periods_freq",
    "time_period_v_temp_cov",
    "covs_cluster",
    "info_amount",
    "time_period_v_perf_cov",
    "no_runs_v_perf_cov",
    "performance_cov_percentile_features_DOW",
]


def centre():
    """Application n is user 2000 + n's, and runs on `days`[n] days."""
    for app, (exe, days) in enumerate((("app0", 11), ("app1", 100), (HOSTILE, 20))):
        for day in range(days):
            job = {"exe": exe, "uid": 2000 + app, "start": START + day * DAY}
            yield forge.simple(7654000 + 100 * app + day, 2 + day % 5 / 10, **job)


class Figures(Case):
    def test_a_report_removes_only_its_own_old_figures(self):
        self.analyze([forge.simple()])
        own, foreign = (self.out / "figures" / name for name in ("history_9.svg", "history_a.png"))
        own.touch()
        foreign.touch()
        logs("report", self.out)
        self.assertEqual((own.exists(), foreign.exists()), (False, True))


class Report(Case):
    def setUp(self):
        super().setUp()
        self.put("<img src=x onerror=window.hacked=1>", b"no log")
        self.shown = self.analyze(centre())

    def test_it_stands_alone_and_is_private(self):
        page = (self.out / "report.html").read_text()
        self.assertEqual(re.findall("(?:href|src)=['\"][^#]|url\\(", page), [])
        for path in (self.out, *self.out.rglob("*")):
            self.assertEqual(path.stat().st_mode & 0o77, 0, path)

    def test_each_figure_is_a_file(self):
        figures = {path.stem: ElementTree.parse(path) for path in self.out.glob("figures/*.svg")}
        self.assertEqual(sum(name.startswith("history_") for name in figures), 6)
        for name in LIONS:
            self.assertTrue(figures[name].findall(".//{*}title"), f"{name} has no marks")

    def test_a_selection_leaves_the_centres_report_alone(self):
        files = [self.out / "report.html", *self.out.glob("figures/*")]
        before = [path.read_bytes() for path in files]
        self.assertIn("report-2000.html", logs("report", self.out, "--user", 2000))
        logs("report", self.out, "--user", 2000, "-o", self.folder / "own.html")
        self.assertEqual([path.read_bytes() for path in files], before)
        for path in (self.out / "report-2000.html", self.folder / "own.html"):
            self.assertIn("app0_2000", path.read_text())
            self.assertNotIn("app1_2001", path.read_text())
        self.assertIn(
            "no page", logs("report", self.out, "-o", self.out / "runs.parquet", status=1)
        )

    def test_users_text_stays_text(self):
        self.assertNotIn("<img", (self.out / "report.html").read_text())
        sql = "SELECT DISTINCT app FROM runs WHERE uid = 2002"
        self.assertNotIn("\x1b", self.shown + logs("query", self.out, sql))
        header, (cell,) = csv.reader(io.StringIO(logs("query", self.out, sql, "--csv")))
        self.assertEqual((header, cell[:6]), (["app"], "'=<img"))
        self.assertEqual(self.query("SELECT count(*) FROM runs", "--app", "' OR ''='"), [(0,)])

    def test_selecting(self):
        for options, count in (
            (("--user", 2000), 11),
            (("--app", "app1"), 100),
            (("--app", "app1_2001", "--since", "2024-01-11", "--until", "2024-01-12"), 2),
            (("--until", "2024-01-01", "--timezone", "America/Chicago"), 6),
        ):
            self.assertEqual(self.query("SELECT count(*) FROM members", *options), [(2 * count,)])
        logs("cluster", self.out, "--app", "app0")
        self.assertEqual(self.query("SELECT count(*) FROM members"), [(262,)])

    def test_a_mistyped_name_gets_the_nearest(self):
        self.assertIn("nearest is 'app1'", logs("report", self.out, "--app", "apq1", status=1))

    def test_a_pivot_is_a_query(self):
        self.assertEqual(
            self.query("PIVOT members ON op USING count(*) GROUP BY mount")[0][1:], (131, 131)
        )

    def test_anonymize(self):
        log = Log("/bin/tool", nprocs=64).posix("/scratch/thesis", -1, write=(64 * GIB, GIB, 9000))
        self.put("alice_tool_id7_x", log.layout("/scratch/thesis", [0]))
        self.put("alice_copy", log)
        self.put("alice_notes", b"hello")
        secrets = ("app1", "alice", "thesis", "/scratch", "7654101", "_2001", "tool_")

        def revealed(*options):
            logs("analyze", self.inputs, "-o", self.out, "--min-runs", 101, *options)
            files = (self.out / "report.html", *self.out.glob("figures/*"))
            return [word for word in secrets if any(word in path.read_text() for path in files)]

        self.assertEqual(revealed(), list(secrets))
        self.assertEqual(revealed("--anonymize"), [])
        page = (self.out / "report.html").read_text()
        self.assertIn("<b>Anonymised.</b>", page)
        self.assertRegex(page, "<td>anon-\\d+<")


class Load(Case):
    def test_a_runs_load_is_spread_over_its_time_and_its_mounts(self):
        long = Log("/long", end=START + 10 * DAY - 1).posix(write=(864 * GIB, GIB, 9))
        short = forge.simple(8, size=GIB, start=START + DAY)
        self.analyze([long.posix("/home/notes", write=(GIB, GIB, 1)), short])
        self.assertEqual(
            self.query("SELECT mount, app, bytes >> 30 FROM run_mounts ORDER BY ALL"),
            [("/home", "long_1000", 1), ("/scratch", "app_1000", 2), ("/scratch", "long_1000", 864)],
        )
        page = (self.out / "report.html").read_text()
        panel = json.loads(re.search("id='load_1'.*?json'>(.*?)</script>", page, re.DOTALL)[1])[0]
        rates = [row[3] for row in panel["rows"]]
        self.assertAlmostEqual(sum(rates) * panel["step"] / GIB, 866, delta=0.5)
        self.assertAlmostEqual(sorted(rates)[len(rates) // 2], GIB / 1000, delta=1000)


class SlowRuns(Case):
    def test_each_behaviour_keeps_some_however_many_there_are(self):
        def runs(exe, count, seconds):
            for i in range(count):
                slowness = 4 if i % 5 == 0 else 1 + i % 7 / 100
                yield forge.simple(
                    len(exe) * 10000 + i, seconds * slowness, exe=exe, start=START + 600 * i
                )

        self.analyze([*runs("/costly", 3000, 100), *runs("/cheap", 50, 1)])
        table = (self.out / "report.html").read_text().split("id='slow'")[1].split("</section>")[0]
        self.assertIn("These are 1,000 of 1,220", table)
        self.assertEqual(table.count(">cheap_1000<"), 20)


if __name__ == "__main__":
    unittest.main()
