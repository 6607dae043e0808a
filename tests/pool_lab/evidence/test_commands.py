"""weir pool evaluate and weir pool experiments, as a user runs them."""

import gzip
import json
import math
import os
import re
import statistics
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

WEIR = Path(os.environ["BUILD_DIR"]).resolve() / "bin/weir"
QUICK_PAIR = "--channels=4", "--segments=32", "--warm-up=6s", "--duration=6s", "--slack=1.15"


def pool(*words, status=0):
    done = subprocess.run(
        [WEIR, "pool", *words], capture_output=True, text=True, timeout=200, check=False
    )
    assert done.returncode == status and not (done.stdout if status else done.stderr), done
    return done.stderr if status else done.stdout


def tables(*words):
    shown = json.loads(pool(*words, "--quick", "--json"))
    assert shown["simulated"] is True
    return {title: table["rows"] for title, table in shown["tables"].items()}


class Commands(unittest.TestCase):
    def test_figures_are_those_of_the_simulator(self):
        def simulated(lender, seed):
            words = "terasort", lender, "--policy=rule", f"--seed={seed}", "--json", *QUICK_PAIR
            return json.loads(pool("sim", *words))["policies"]["rule"]

        only = "--only=terasort+@(vdi|ycsb)"
        shown = tables("evaluate", only, "--policy=rule", "--seeds=3", "--jobs=3")
        runs = [[simulated(lender, seed) for seed in (1, 2, 3)] for lender in ("vdi", "ycsb")]
        for row, (title, key) in enumerate(
            [("Utilisation", "utilization_ratio"), ("P99", "worst_p99_ratio")]
        ):
            vdi, ycsb = ([run[key] for run in seeds] for seeds in runs)
            for name, value in zip(("least", "median", "most"), sorted(vdi)):
                self.assertAlmostEqual(shown[title][0]["rule"][name], value, 6)
            mean = statistics.median(math.sqrt(a * b) for a, b in zip(vdi, ycsb))
            goal = shown["Goals"][row]["rule"]
            self.assertAlmostEqual(goal["median"], mean, 6)
            self.assertNotIn("verdict", goal)

    def test_threads_change_nothing_but_the_time_of_a_decision(self):
        words = "evaluate", "--quick", "--only=mlprep+vdi", "--policy=rule,weir"
        one, many = (re.sub(".*Decision, .*", "", pool(*words, jobs)) for jobs in ("-j1", "-j4"))
        self.assertEqual(one, many)
        self.assertIn("### At equal P99\n\nSimulated.", one)
        self.assertIn("traces are left out", one)
        self.assertIn("--only 'mlprep+vdi'", one)

    def test_traces_come_from_their_folder(self):
        words = "evaluate", "--only=*msr-write*", "--policy=adaptive"
        with tempfile.TemporaryDirectory() as folder:
            name = "msr-write-heavy.trace.gz"
            self.assertIn(name, pool(*words, "--traces", folder, status=1))
            lines = "".join(f"{i * 2.5} 0 {i * 40960} 8192 {i % 2}\n" for i in range(100))
            Path(folder, name).write_bytes(gzip.compress(lines.encode()))
            (row,) = tables(*words, "--traces", folder)["Utilisation"]
        self.assertEqual(row["Tenants"], "terasort+msr-write-heavy")
        self.assertGreater(row["adaptive"]["median"], 1.05)

    def test_all_experiments_draw_one_page(self):
        only = "--only=@(terasort+vdi|crowd-16|flapping|terasort+journal|flush-storm)"
        with tempfile.TemporaryDirectory() as folder:
            shown = tables("experiments", only, "-o", f"{folder}/page.html")
            sections = Path(folder, "page.html").read_text().split("<section>")[1:]
        self.assertEqual(len(shown["α and β"]), 30)
        self.assertEqual(len(sections), len(shown))
        charts = {re.search("<h2>(.*?)<", s)[1]: re.findall("<svg.*?</svg>", s) for s in sections}
        for title in (
            "α and β",
            "Scale",
            "Write amplification",
            "Cold start",
            "Wear",
            "What a parasite gains",
            "Are ghost superblocks and learning needed?",
        ):
            self.assertTrue(ET.fromstring(charts[title][0]).findall(".//{*}circle"), title)
        moved = {r["Policy"]: r["Homecoming"]["median"] for r in shown["Write amplification"]}
        self.assertEqual(moved["hardware"], 0)
        self.assertGreater(moved["software"], 0)

    def test_an_experiment_says_which_policy_it_leaves_out(self):
        # --only leaves parasites no tenants, so it has nothing to say.
        words = "wear", "parasites", "necessity", "--only=terasort+vdi", "-pssdkeeper,rule"
        command = WEIR, "pool", "experiments", *words, "--quick"
        done = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True)
        (warning,) = done.stderr.splitlines()
        self.assertRegex(warning, "wear has no rows for policy ssdkeeper.*rule.* necessity$")
        self.assertIn("| ssdkeeper |", done.stdout)

    def test_mistakes_are_named_before_any_run(self):
        for words, status, complaint in (
            (("experiments", "waer"), 2, "did you mean wear?"),
            (("evaluate", "--policy=rule,wier"), 2, "did you mean weir?"),
            (("evaluate", "--only=nobody", "-prule"), 2, "no tenants match 'nobody'"),
            (("evaluate", "--only=*msr*"), 2, "such as terasort+msr-write-heavy; give the folder"),
            (("evaluate", "--models=/nonexistent"), 1, "/nonexistent/fleetio.json"),
            (("experiments", "-o", "/nonexistent/page.html"), 1, "/nonexistent"),
        ):
            self.assertIn(complaint, pool(*words, status=status))


if __name__ == "__main__":
    unittest.main()
