"""Captures from real clients, in the folder that LUSTRE_DATA names."""

import csv
import gzip
import json
import os
import subprocess
import unittest
from pathlib import Path

from commands import BUILD, SOURCE, Case

DATA = Path(os.environ.get("LUSTRE_DATA", SOURCE.parent / "shared/lustre"))


class Captures(Case):
    def status(self, tree):
        root = DATA / "trees" / tree
        if root.is_file():
            subprocess.run(["tar", "xzf", root, "-C", self.folder], check=True)
            root = self.folder
        self.assertIn("MOUNT", self.tune("status", "--root", root))
        self.assertEqual(self.warnings, "")
        return self.json("status", "--root", root)

    def test_2_10_beside_an_mds(self):
        oscs = self.status("2.10.1/loaded.tar.gz")["oscs"]
        self.assertEqual(len(oscs), 7)
        self.assertEqual((oscs[0]["read_bytes"], oscs[0]["write_bytes"]), (0, 65298098221056))

    def test_2_17(self):
        for tree, in_flight in (("idle", 0), ("loaded", 9)):
            shown = self.status(f"2.17.57/{tree}.tar.gz")
            self.assertEqual([osc["max_pages_per_rpc"] for osc in shown["oscs"]], [1024, 1024])
            self.assertEqual(
                (shown["oscs"][0]["write_in_flight"], shown["page_bytes"]), (in_flight, 4096)
            )
        (mdc,) = shown["mdcs"]
        self.assertEqual((mdc["max_mod_rpcs_in_flight"], mdc["max_mod_rpcs"]), (7, 8))
        self.assertNotIn(
            "try", self.tune("run", "--root", self.folder, "--duration", "1s", "--interval", "50ms")
        )

    def test_vendors_listings(self):
        self.assertEqual(self.status("2.16.0_ddn56b")["oscs"][0]["write_bytes"], 37172654672)
        self.assertEqual(self.status("2.14.0_ddn259")["oscs"][0]["cur_grant_bytes"], 8437760)
        self.assertEqual(len(self.status("2.14.0_ddn")["mounts"]), 1)

    def test_every_interval_of_the_traces(self):
        with open(DATA / "traces/intervals.csv") as stream:
            expected = list(csv.reader(stream))[1:]
        for name in {row[0] for row in expected}:
            trace = gzip.decompress((DATA / f"traces/{name}.trace.gz").read_bytes())
            shown = subprocess.check_output(BUILD / "tests/tune/replay", input=trace).decode()
            self.assertEqual(
                shown.split(), [",".join(row[3:]) for row in expected if row[0] == name]
            )
        self.assertGreater(len(expected), 1000)

    def test_the_simulator_matches_the_sweep(self):
        shown = subprocess.check_output([BUILD / "bench/calibrate", DATA / "sweep.csv"])
        held_out = json.loads(shown)["held_out"]
        self.assertEqual(len(held_out["worst"]), 5)
        self.assertLess(held_out["median"], 0.1)
        shown = subprocess.check_output([BUILD / "bench/calibrate", SOURCE / "bench/queues.csv"])
        worst = json.loads(shown)["all"]["worst"]
        self.assertEqual(len(worst), 5)
        self.assertLess(max(worst.values()), 0.12)


def setUpModule():
    if not DATA.is_dir():
        raise unittest.SkipTest(f"the captures are not in {DATA}; set LUSTRE_DATA")


if __name__ == "__main__":
    unittest.main()
