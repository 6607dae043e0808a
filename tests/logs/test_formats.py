"""Collections of earlier formats. format-1 was made by the release that wrote that format, from
forge.simple(jobid=1), a log of job 2 that has only MPI-IO, and half_seen()."""

import os
import shutil
import subprocess
import unittest

import forge
from support import SOURCE, WEIR, Case, logs, tar

FORMAT_1 = SOURCE / "tests/logs/format-1"
OLD = "SELECT * FROM runs WHERE jobid <> 3 ORDER BY jobid"


def half_seen():
    log = forge.Log(jobid=9).mpiio(write=(forge.GIB, 4, 2))
    return log.posix(write=(forge.GIB // 2, forge.MIB, 1))


class Formats(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(FORMAT_1, self.out)

    def test_format_1_is_read_as_it_is(self):
        stored = (self.out / "runs.parquet").read_bytes()
        self.assertEqual(
            self.query("SELECT status, write_bytes, packed_groups FROM runs ORDER BY jobid"),
            [("used", 100 * forge.MIB, None), ("no_io", 0, None), ("used", forge.GIB // 2, None)],
        )
        logs("report", self.out)
        self.assertIn("MPI-IO time", logs("compare", self.out, self.out))
        done = subprocess.run([WEIR, "logs", "advise", self.out], capture_output=True, check=True)
        self.assertIn(b"an earlier Weir collected 2 of these runs", done.stderr)
        self.assertEqual((self.out / "format").read_text(), "weir-logs 1\n")
        self.assertEqual((self.out / "runs.parquet").read_bytes(), stored)

    def test_collecting_into_it_keeps_every_value(self):
        before = self.query(OLD)
        self.analyze([forge.Log(jobid=3).mpiio(write=(forge.GIB, 4, 1))])
        self.assertEqual(self.query(OLD), before)
        self.assertEqual(self.query("SELECT jobid, pattern FROM file_groups"), [(3, "/scratch/f")])
        self.assertEqual((self.out / "format").read_text(), "weir-logs 2\n")

    def test_a_log_that_has_moved_since_counts_once(self):
        self.analyze([half_seen()])
        statuses = self.query("SELECT status FROM runs WHERE jobid = 9 ORDER BY 1")
        self.assertEqual(statuses, [("duplicate",), ("used",)])

    def test_its_own_logs_are_read_again_if_they_used_mpiio(self):
        shutil.rmtree(self.out)  # a source is known by its path, and the fixture's are gone
        self.put("plain", forge.simple(jobid=1))
        self.put("day.tar", tar({"half": half_seen().bytes(), "other": forge.simple(jobid=4).bytes()}))
        self.put("gone", forge.Log(jobid=5).mpiio(write=(forge.GIB, 4, 1)))
        self.collect()
        whole = self.by_file("status, write_bytes, unseen_bytes")
        older = [os.environ["KEEP_COLUMNS"], "runs.parquet", FORMAT_1 / "runs.parquet"]
        subprocess.run(older, cwd=self.out, check=True)
        shutil.copy(FORMAT_1 / "format", self.out)
        (self.inputs / "gone").unlink()

        self.assertEqual(self.collect(), 2)
        self.assertEqual(self.query("SELECT count(*) FROM runs"), [(4,)])
        for unread in "plain", "gone":
            whole[unread] = (*whole[unread][:2], None)
        self.assertEqual(self.by_file("status, write_bytes, unseen_bytes"), whole)
        self.assertEqual(self.collect(), 0)


if __name__ == "__main__":
    unittest.main()
