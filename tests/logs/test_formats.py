"""Collections of earlier formats. format-2 was made by the release that wrote that format, with
weir logs analyze on released_logs()."""

import json
import os
import shutil
import subprocess
import unittest

import forge
from forge import DAY, GIB, MIB, START, Log
from support import SOURCE, Case, logs, tar

FORMAT_2 = SOURCE / "tests/logs/format-2"
NEW = "waited_seconds, mpiio_seconds, opens, syncs, packed_files, packed_findings, packed_mounts"


def released_logs():
    small = Log("/bin/small", jobid=2).posix(write=(GIB, 1000, 100))
    fine = Log("/bin/fine", jobid=3).mpiio(write=(GIB, 40, 200), views=40)
    fine.posix(rank=-1, write=(GIB, 1024, 700))
    python = forge.simple(4, exe="/usr/bin/python3 train.py")
    usual = [forge.simple(100 + day, 2 + day / 50, start=START + day * DAY) for day in range(12)]
    return {str(log.job["jobid"]): log.bytes() for log in (small, fine, python, *usual)}


class Formats(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FORMAT_2, self.out)

    def stored(self, path):
        return self.query(f"FROM '{path / 'runs.parquet'}' ORDER BY jobid")

    def test_it_opens_whole_with_its_logs_gone(self):
        self.assertEqual(
            self.query(f"SELECT * EXCLUDE ({NEW}) FROM runs ORDER BY jobid"), self.stored(FORMAT_2)
        )
        self.assertEqual(self.query(f"SELECT DISTINCT {NEW} FROM runs"), [(None,) * 7])
        self.assertEqual(self.query("SELECT count(*) FROM files"), [(0,)])
        self.assertEqual(self.query("SELECT runs FROM behaviours"), [(12,), (12,)])
        self.assertEqual(
            self.query("SELECT app, kind FROM findings ORDER BY 1"),
            [("fine_1000", "fine_grained"), ("small_1000", "small")],
        )
        self.assertEqual(self.query("SELECT sum(bytes) > 0 FROM run_mounts"), [(True,)])
        logs("report", self.out)
        self.assertIn("MPI-IO time", logs("compare", self.out, self.out))
        self.assertIn("romio_cb_write", logs("advise", self.out))
        shown = logs("explain", "--job", 2, self.out, "-o", self.folder / "job.html")
        self.assertIn("collect its log again", shown)
        self.assertIn("Small requests cost most", (self.folder / "job.html").read_text())
        for name in ("format", "runs.parquet"):
            self.assertEqual((self.out / name).read_bytes(), (FORMAT_2 / name).read_bytes())

    def test_collecting_into_it_keeps_every_value(self):
        self.analyze([forge.simple(1)])
        old = f"SELECT * EXCLUDE ({NEW}) FROM runs WHERE jobid > 1 ORDER BY jobid"
        self.assertEqual(self.query(old), self.stored(FORMAT_2))
        self.assertEqual(self.query("SELECT jobid, name FROM files"), [(1, "/scratch/f")])
        self.assertEqual((self.out / "format").read_text(), "weir-logs 3\n")

    def test_a_new_run_is_set_against_old_peers_by_what_both_have(self):
        log = forge.simple(200).dataset("/scratch/f", "/u", 100 * MIB, 100, 60)
        self.analyze([log])
        self.assertEqual(
            json.loads(logs("explain", "--json", "--job", 200, self.out))["verdict"], "usual"
        )

    def test_logs_that_have_moved_since_count_once_and_tell_more(self):
        self.put("moved.tar", tar(released_logs()))
        self.collect()
        sql = "SELECT status, count(*), count(opens) FROM runs GROUP BY 1 ORDER BY 1"
        self.assertEqual(self.query(sql), [("duplicate", 15, 0), ("used", 15, 15)])

    def test_its_own_logs_are_read_again(self):
        shutil.rmtree(self.out)  # a source is known by its path, and the fixture's are gone
        self.put("day.tar", tar(released_logs()))
        self.put("gone", forge.simple(5, size=3 * MIB))
        self.collect()
        whole = self.by_file("status, write_bytes, waited_seconds")
        older = [os.environ["KEEP_COLUMNS"], "runs.parquet", FORMAT_2 / "runs.parquet"]
        subprocess.run(older, cwd=self.out, check=True)
        shutil.copy(FORMAT_2 / "format", self.out)
        (self.inputs / "gone").unlink()

        self.assertEqual(self.collect(), 15)
        whole["gone"] = ("used", 3 * MIB, None)
        self.assertEqual(self.by_file("status, write_bytes, waited_seconds"), whole)
        self.assertEqual(self.collect(), 0)
        self.assertTrue(
            json.loads(logs("explain", "--json", "--job", 2, self.out))["runs"][0]["files"]
        )


if __name__ == "__main__":
    unittest.main()
