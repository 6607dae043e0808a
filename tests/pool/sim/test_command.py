"""weir pool sim, as a user runs it."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

WEIR = Path(os.environ["BUILD_DIR"]).resolve() / "bin/weir"
SMALL = "--channels=2", "--segments=64", "--duration=3s", "--warm-up=1s"
TRACE = "".join(f"{i * 2.5} 0 {i * 40960} 8192 {int(i % 4 > 0)}\n" for i in range(100))


class Command(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def sim(self, *words, status=0):
        command = [WEIR, "pool", "sim", *words]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=200, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stdout if status else done.stderr, "")
        return done.stderr if status else done.stdout

    def json(self, *words):
        return json.loads(self.sim(*words, "--json"))

    def test_json_follows_the_formulas(self):
        shown = self.json("-t", "terasort", "-t", "YCSB", "--policy", "Rule,hardware", *SMALL)
        self.assertIs(shown["simulated"], True)
        self.assertEqual(list(shown["policies"]), ["rule", "hardware"])
        for policy in shown["policies"].values():
            moved = sum(t["read_bytes"] + t["write_bytes"] for t in policy["tenants"])
            possible = 2 * 3 * shown["channel_bandwidth"]
            self.assertAlmostEqual(policy["utilization"], moved / possible)
            self.assertEqual(len(policy["erases"]), 2)
            for tenant in policy["tenants"]:
                causes = tenant["write_amplification_by_cause"]
                self.assertAlmostEqual(sum(causes.values()), tenant["write_amplification"], 6)
                self.assertGreaterEqual(tenant["p999_us"], tenant["p99_us"])

    def test_the_presets_are_as_intense_as_the_papers(self):
        def alone(*presets):
            words = "--policy=hardware", f"--channels={8 * len(presets)}", "--segments=32"
            return self.json(*presets, *words)["policies"]["hardware"]["tenants"]

        for tenant in alone("terasort", "mlprep", "pagerank"):
            self.assertTrue(172e6 <= tenant["bandwidth"] <= 277e6, tenant)
        for tenant in alone("vdi", "ycsb"):
            self.assertTrue(800 <= tenant["p99_us"] <= 1100, tenant)

    def test_a_compressed_trace_loops_at_the_speed_asked_for(self):
        (self.folder / "db,v=2").write_bytes(gzip.compress(TRACE.encode()))
        shown = self.json("--tenant=db,v=2,speed=2", "--policy=hardware", *SMALL)
        self.assertEqual(shown["tenants"][0]["format"], "trace")
        self.assertIn("open loop, at 2 times", shown["tenants"][0]["replay"])
        (tenant,) = shown["policies"]["hardware"]["tenants"]
        self.assertAlmostEqual(tenant["bandwidth"] / (800 * 8192), 1, 2)

    def test_tenants_keep_their_order_and_share_what_is_left(self):
        words = "--tenant", "vdi,channels=1", "tpce,count=2", "-tsearch", "--policy=hardware"
        shown = self.json(*words, "--channels=2", "--duration=1s")
        self.assertEqual(
            [(t["name"], round(t["channels"], 2)) for t in shown["tenants"]],
            [("vdi", 1), ("tpce", 0.33), ("tpce", 0.33), ("search", 0.33)],
        )

    def test_tables_and_page_say_simulated_and_keep_names_as_text(self):
        name = "<b>\x1b[2J&.trace"
        (self.folder / name).write_text(TRACE)
        text = self.sim("-t", "mlprep", "-t", name, "-o", "page.html", *SMALL)
        self.assertTrue(text.startswith("Simulated"))
        self.assertIn("<b>?[2J&.trace", text)
        page = (self.folder / "page.html").read_text()
        self.assertIn("Simulated.", page)
        self.assertIn("&#60;b&#62;?[2J&#38;.trace", page)
        policies = self.sim("--list").split("Policies:")[1].split()
        figure = ET.fromstring("<svg" + page.split("<svg")[1].split("</svg>")[0] + "</svg>")
        labels = [e for e in figure.findall(".//{*}text") if e.text in policies]
        self.assertEqual([e.text for e in labels], policies)
        self.assertEqual(len({(e.get("x"), e.get("y")) for e in labels}), len(policies))

    def test_mistakes_are_named(self):
        (self.folder / "bad.trace").write_text(TRACE + "oops\n")
        (self.folder / "cut.trace.gz").write_bytes(gzip.compress(TRACE.encode())[:-20])
        for status, words, message in (
            (2, "", "no tenant"),
            (2, "-t terrasort", "the nearest is 'terasort'"),
            (2, "-t terasort,ycsb", "its own --tenant"),
            (2, "-t ycsb,sped=2", "the nearest is 'speed'"),
            (2, "-t ycsb,speed=0", "speed: '0' is not a number"),
            (2, "-t ycsb,channels=1.5", "neither whole nor a fraction"),
            (2, "-t ycsb,channels=16 -t vdi", "raise --channels"),
            (2, "-t ycsb,count=64 -t vdi", "more than 64 tenants"),
            (2, "-t ycsb --policy hardware,rul", "did you mean rule"),
            (2, "-t ycsb --fill 50", "--fill: '50'"),
            (1, "-t gone.csv", "gone.csv: cannot open it"),
            (1, "-t .", "Is a directory"),
            (1, "-t bad.trace", "bad.trace:101: 1 of 5 columns"),
            (1, "-t cut.trace.gz", "cut.trace.gz: the gzip data is cut short"),
            (1, "-t ycsb -o gone/page.html", "gone/"),
        ):
            with self.subTest(words):
                self.assertIn(message, self.sim(*words.split(), status=status))


if __name__ == "__main__":
    unittest.main()
