"""The report, also in a browser; selecting; and passing it on."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from urllib.parse import unquote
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

    def test_in_a_browser(self):
        if not shutil.which("chromium"):
            self.skipTest("no chromium")
        page = self.folder / "probed.html"
        probe = Path(__file__).with_name("probe.js").read_text()
        page.write_text(f"{(self.out / 'report.html').read_text()}<script>{{{probe}}}</script>")
        flags = [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
            "--dump-dom",
            "--disable-background-networking",
            "--disable-component-update",
            "--window-size=1280,900",
        ]
        flags += [f"--user-data-dir={self.folder / 'profile'}"] + ["--no-sandbox"] * (
            os.geteuid() == 0
        )
        done = subprocess.run(
            ["chromium", *flags, page], capture_output=True, timeout=120, check=True
        )
        seen = json.loads(unquote(re.search("<title>(.*?)<", done.stdout.decode())[1]))
        self.assertGreater(seen.pop("tooltips"), 200)
        self.assertEqual(len(set(seen.pop("papers"))), 2)
        runs = ["11", "11", "20", "20", "100", "100"]
        expected = {
            "hacked": False,
            "ascending": runs,
            "descending": runs[::-1],
            "filtered": ["app1_2001"],
            "times": ["2024-01-01 00:00", "2024-01-01 09:00"],
            "opened": True,
            "overflow": False,
        }
        self.assertEqual(seen, expected)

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


if __name__ == "__main__":
    unittest.main()
