"""Finding the inputs, and keeping their rows through kills, new days and several ranks."""

import gzip
import io
import os
import shutil
import subprocess
import time
import unittest
import zipfile

import forge
from support import WEIR, Case, logs, query, tar

ROWS = "SELECT * EXCLUDE (collected) FROM runs ORDER BY path"


def archive_of(jobids, mode="w"):
    return tar({f"{jobid}.darshan": forge.simple(jobid).bytes() for jobid in jobids}, mode)


class Finding(Case):
    def test_nested_archives(self):
        inner = {"a.tgz": archive_of([1], "w:gz"), "b": gzip.compress(forge.simple(2).bytes())}
        self.put("outer.txt", tar({"day/inner": tar(inner, "w:bz2"), "notes": b"hi"}, "w:xz"))
        self.collect()
        self.assertEqual(
            self.query("SELECT split_part(path, '/in/', 2), status FROM runs ORDER BY 1"),
            [
                ("outer.txt/day/inner/a.tgz/1.darshan", "used"),
                ("outer.txt/day/inner/b", "used"),
                ("outer.txt/notes", "not_log"),
            ],
        )

    def test_an_archive_that_is_cut_short_or_too_deep(self):
        self.put("cut", archive_of([1, 2, 3])[:3500])
        nested = archive_of([4])
        for _ in range(9):
            nested = tar({"in": nested})
        self.put("deep", nested)
        self.collect()
        statuses = self.by_file("status")
        self.assertEqual(statuses.pop("1.darshan"), ("used",))
        self.assertEqual(set(statuses.values()), {("damaged",)})

    def test_a_bad_member_hides_no_other(self):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for jobid in (1, 2, 3):
                archive.writestr(str(jobid), forge.simple(jobid).bytes())
        second = forge.simple(2).bytes()
        self.put("zip", packed.getvalue().replace(second, second[:-9] + bytes(9)))
        self.collect()
        expected = {"1": ("used",), "2": ("damaged",), "3": ("used",)}
        self.assertEqual(self.by_file("status"), expected)

    def test_texts_in_one_file_are_several_runs(self):
        self.put("all", (forge.text() + forge.text().replace("jobid: 7", "jobid: 8")).encode())
        self.collect()
        self.assertEqual(self.query("SELECT jobid FROM runs ORDER BY 1"), [(7,), (8,)])

    def test_a_list_from_find_print0(self):
        paths = [self.put(f"log {jobid}", forge.simple(jobid)) for jobid in (1, 2)]
        self.collect("-", input="".join(f"{path}\0" for path in paths))
        self.assertEqual(self.query("SELECT status, count(*) FROM runs GROUP BY 1"), [("used", 2)])

    def test_lists_as_people_save_them(self):
        first = self.put("a b é", forge.simple(1))
        self.put("second", forge.simple(2))
        content = f"\ufeff{first}\r\n\r\n# a note\r\n  second \r\ngone"
        self.collect(self.put("list", content.encode()))
        expected = {"a b é": ("used",), "second": ("used",), "gone": ("damaged",)}
        self.assertEqual(self.by_file("status"), expected)
        self.assertEqual(self.collect("-", input=f"{self.put('third', forge.simple(3))}\n"), 1)

    def test_odd_entries_stop_nothing(self):
        self.put("log", forge.simple())
        (self.inputs / "loop").symlink_to(self.inputs)
        (self.inputs / "dangling").symlink_to("nowhere")
        os.mkfifo(self.inputs / "pipe")
        self.out = self.inputs / "out *'s"
        self.collect()
        self.collect()
        expected = {"log": ("used",), "dangling": ("damaged",), "pipe": ("not_log",)}
        self.assertEqual(self.by_file("status"), expected)

    def test_duplicates(self):
        self.put("b", forge.simple())
        self.put("c", forge.simple(compression=1))
        self.put("other process", forge.simple(seconds=2.001))
        self.put("a", forge.text().encode())
        self.collect()
        used = [name for name, row in self.by_file("status").items() if row == ("used",)]
        self.assertEqual(sorted(used), ["b", "other process"])


class Keeping(Case):
    def test_only_what_is_missing_is_read(self):
        old = self.put("monday", archive_of(range(5)))
        growing = self.put("growing", forge.simple(9).bytes()[:-9])
        self.assertEqual([self.collect(), self.collect()], [6, 0])
        old.unlink()
        growing.write_bytes(forge.simple(9).bytes())
        self.put("tuesday", archive_of([5, 6]))
        self.assertEqual(self.collect(), 3)
        self.assertEqual(self.query("SELECT status, count(*) FROM runs GROUP BY 1"), [("used", 8)])

    def test_an_outage_leaves_no_row_behind(self):
        (self.inputs / "log").symlink_to(self.folder / "mounted later")
        self.collect()
        self.assertEqual(self.by_file("status"), {"log": ("damaged",)})
        forge.simple().save(self.folder / "mounted later")
        self.collect()
        self.assertEqual(self.query("SELECT file, status FROM runs"), [("log", "used")])

    def test_an_archive_that_grew(self):
        self.put("day", archive_of([1, 2]))
        self.collect()
        self.put("day", archive_of([2, 3, 4, 5, 6, 7, 8]))
        self.collect()
        self.assertEqual(self.query("SELECT status, count(*) FROM runs GROUP BY 1"), [("used", 8)])

    def test_a_kill_loses_nothing(self):
        total = 12000
        logs("demo", "-o", self.folder / "demo", "--runs", total, "--days", 3)
        inputs, chunks = self.folder / "demo/synthetic-logs", self.out / "chunks"
        for _ in range(3):
            before = set(chunks.glob("*.parquet"))
            with subprocess.Popen([WEIR, "logs", "collect", inputs, "-o", self.out]) as child:
                deadline = time.monotonic() + 60
                while not set(chunks.glob("*.parquet")) - before and child.poll() is None:
                    self.assertLess(time.monotonic(), deadline)
                child.kill()
        shutil.copytree(chunks, self.folder / "saved")
        self.assertLess(self.collect(inputs), total)
        expected = query(self.folder / "demo", ROWS)
        self.assertEqual(self.query(ROWS), expected)
        # As if it was killed after merging, before it removed the chunks.
        shutil.copytree(self.folder / "saved", chunks)
        self.assertEqual(self.collect(inputs), 0)
        self.assertEqual(self.query(ROWS), expected)

    def test_collections_at_once_lose_no_row(self):
        env = {**os.environ, "LD_PRELOAD": os.environ["NO_LOCKS"]}
        env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        days = [
            self.put(f"day{n}", archive_of(range(100 * n + 1, 100 * n + 101))) for n in range(4)
        ]
        children = [
            subprocess.Popen(
                [WEIR, "logs", "collect", day, "-o", self.out],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=env,
                text=True,
            )
            for day in days
        ]
        refusals = [child.communicate(timeout=120)[1] for child in children]
        done = {str(day) for day, child in zip(days, children) if child.returncode == 0}
        sql = "SELECT parse_dirpath(path), count(*) FROM runs GROUP BY 1"
        self.assertTrue(done)
        self.assertLessEqual({(day, 100) for day in done}, set(self.query(sql)))
        for child, refusal in zip(children, refusals):
            self.assertTrue(child.returncode == 0 or "is collecting into it" in refusal, refusal)
        self.collect()
        self.assertEqual(
            self.query("SELECT status, count(*) FROM runs GROUP BY 1"), [("used", 400)]
        )

    def test_a_second_collection_is_refused_only_while_the_first_lives(self):
        self.put("log", forge.simple())
        os.mkfifo(endless := self.folder / "pipe")
        with subprocess.Popen([WEIR, "logs", "collect", endless, "-o", self.out]) as first:
            deadline = time.monotonic() + 60
            while not (self.out / "collecting").exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            try:
                refusal = logs("collect", self.inputs, "-o", self.out, status=1)
            finally:
                first.kill()
        self.assertIn(f"process {first.pid} on", refusal)
        self.assertEqual(self.collect(), 1)
        self.assertFalse((self.out / "collecting").exists())

    def test_without_file_locks(self):
        self.put("log", forge.simple())
        env = {**os.environ, "LD_PRELOAD": os.environ["NO_LOCKS"]}
        env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        for _ in range(2):
            logs("analyze", self.inputs, "-o", self.out, env=env)
        self.assertEqual(self.by_file("status"), {"log": ("used",)})

    def test_a_newer_format_is_refused(self):
        self.collect()
        (self.out / "format").write_text("weir-logs 4\n")
        self.assertIn("newer Weir", logs("collect", self.inputs, "-o", self.out, status=1))

    def test_ranks_give_the_same_rows(self):
        launchers = os.environ["LAUNCHERS"].split()
        if not launchers:
            self.skipTest("no MPI")
        for jobid in range(40):
            self.put(str(jobid), forge.simple(jobid % 30))
        self.collect()
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # the MPI's own
        for number, mpiexec in enumerate(launchers):
            out, launcher = self.folder / str(number), (mpiexec, "-n", "3")
            shown = logs("analyze", self.inputs, "-o", out, launcher=launcher, env=env)
            self.assertEqual(shown.count("Read 40 inputs"), 1)
            self.assertEqual(query(out, ROWS), self.query(ROWS))
        refusal = logs("collect", "-", "-o", out, launcher=launcher, env=env, input="", status=1)
        self.assertIn("only one rank", refusal)


if __name__ == "__main__":
    unittest.main()
