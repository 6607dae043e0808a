"""A job among its peers, and its page."""

import json
import re
import unittest

import forge
from forge import DAY, GIB, MIB, START, Log
from long_trace import long_trace
from support import Case, logs


def launches(jobid, *seconds):
    return [
        forge.simple(jobid, each, start=START + jobid * DAY + 1000 * n)
        for n, each in enumerate(seconds)
    ]


def two_checkpoints(traced=True):
    """Eight ranks write from 10 to 20 s and from 60 to 70 s. In the second, rank 5 takes to 90 s."""
    log = Log(nprocs=8, end=START + 100).posix("/scratch/<b>", -1, write=(16 * GIB, GIB, 180))
    for rank in range(8):
        end = 90 if rank == 5 else 70
        if traced:
            log.trace(
                "/scratch/<b>", rank, [(rank * GIB, GIB, 10, 20), ((8 + rank) * GIB, GIB, 60, end)]
            )
        else:
            log.heat_map(
                rank, 2, [GIB // 5 * (10 <= t < 20 or 60 <= t < end) for t in range(0, 100, 2)]
            )
    return log.layout("/scratch/<b>", [3, 7])


class Verdicts(Case):
    def verdict(self, jobid):
        return json.loads(logs("explain", "--json", "--job", jobid, self.out))

    def test_runs_weigh_by_their_time(self):
        jobs = {n: [2 + n / 10] * 40 for n in range(1, 7)} | {7: [2] * 39 + [20], 8: [5] * 40}
        for jobid, seconds in jobs.items():
            for number, log in enumerate(launches(jobid, *seconds)):
                self.put(f"{jobid}-{number}", log)
        self.put("alone", forge.simple(9, size=GIB))
        self.collect()
        self.assertEqual(
            [self.verdict(n)["verdict"] for n in (7, 8, 9)], ["usual", "slow", "no_peers"]
        )
        self.assertIn("1 of its 40 runs was slow", self.verdict(7)["summary"])

    def test_metadata_counts(self):
        self.analyze(
            Log(jobid=n).posix(write=(1000, 1000, 0.001), meta_time=12.0 if n == 1 else 4.0)
            for n in range(1, 9)
        )
        self.assertRegex(self.verdict(1)["summary"], "was slow.*metadata: 12 s against 4 s")

    def test_an_id_that_came_round_again(self):
        for name, uid, day in (("a", 1, 0), ("b", 1, 1), ("c", 1, 300), ("d", 2, 200)):
            self.put(name, forge.simple(7, uid=uid, start=START + day * DAY))
        self.collect()
        for options, files in (((), "c"), (("--user", 2), "d"), (("--until", "2024-02-01"), "ab")):
            job = json.loads(logs("explain", "--json", "--job", 7, self.out, *options))
            self.assertEqual(sorted(run["file"] for run in job["runs"]), list(files))

    def test_many_logs_get_totals(self):
        for n in range(4):
            self.put(
                str(n), Log(nprocs=1, start=START + n).posix("/scratch/data", read=(GIB, MIB, 10))
            )
        self.collect()
        totals = self.verdict(7)["totals"]
        self.assertEqual(
            (totals["runs"], totals["read_bytes"], totals["waited_seconds"]), (4, 4 * GIB, 40)
        )
        self.assertIn("4.0 times", totals["rereading"])
        self.assertIn("Job 7 in all: 4 runs", logs("explain", *self.inputs.iterdir()))


class ManyLogs(Case):
    def test_each_that_cannot_be_read_is_named(self):
        names = [self.folder / "gone", self.inputs, self.folder / "empty"]
        names[2].write_bytes(b"")
        errors = logs("explain", *names, status=1).splitlines()
        self.assertEqual([line.split(": ")[1] for line in errors], list(map(str, names)))


class Page(Case):
    def page(self, *words):
        logs("explain", *words, "-o", self.folder / "job.html")
        return (self.folder / "job.html").read_text()

    def test_phases_and_stragglers_from_a_trace_or_a_heat_map(self):
        for traced, source in ((True, "DXT trace"), (False, "heat map")):
            page = self.page(self.put("log", two_checkpoints(traced)))
            phases = page.split("id='phases'")[1].split("</table>")[0].split("\n")[1:]
            times = [
                [float(v) for v in re.findall("data-value='(.*?)'", row)[:2]] for row in phases
            ]
            self.assertEqual([[round(t, -1) for t in row] for row in times], [[10, 10], [60, 30]])
            self.assertEqual([re.findall("Rank (\\d+)", row) for row in phases], [[], ["5"]])
            self.assertRegex(page, f"Ranks against time <span>From [^<]*{source}")
            self.assertEqual("16 traced calls" in page, traced)
            self.assertIn("OST 3 has 50% of the bytes, and the job used 2.", page)
            self.assertNotIn("/scratch/<b>", page)

    def test_one_straggler_among_thousands(self):
        log = Log(nprocs=4096, end=START + 100).posix("/f", -1, write=(4096 * MIB, MIB, 41000))
        for rank in range(4096):
            log.trace("/f", rank, [(rank * MIB, MIB, 10, 80.2 if rank == 3210 else 20)])
        self.assertIn("Rank 3210 ended 60", self.page(self.put("log", log)))

    def test_a_rank_that_only_logs_is_no_straggler(self):
        page = self.page(self.put("log", two_checkpoints().trace("/out", 0, [(0, 80, 89.9, 90.1)])))
        self.assertEqual(re.findall("Rank (\\d+) ended", page), ["5"])

    def test_another_log_at_the_same_path_is_not_drawn(self):
        self.put("log", forge.simple(8))
        self.collect()
        self.put("log", two_checkpoints())
        self.assertIn("0 of 1 are there", self.page("--job", 8, self.out))

    def test_a_collections_job_is_drawn_while_its_log_is_there(self):
        self.analyze([two_checkpoints()])
        self.assertIn("Rank 5 ended", self.page("--job", 7, self.out))
        (self.inputs / "0.tar").unlink()
        page = self.page("--job", 7, self.out)
        self.assertIn("0 of 1 are there", page)
        self.assertIn("/scratch/&#60;b&#62;", page)

    def test_its_size_does_not_follow_the_trace(self):
        short, long = (len(self.page(self.put("log", long_trace(8, n)))) for n in (2000, 20_000))
        self.assertLess(long, 1.1 * short)

    def test_it_replaces_no_log_and_mixes_no_jobs(self):
        first, second = self.put("a", forge.simple(1)), self.put("b", forge.simple(2))
        self.assertIn("no page", logs("explain", first, "-o", second, status=1))
        self.assertEqual(second.read_bytes(), forge.simple(2).bytes())
        self.assertIn("several jobs", logs("explain", first, second, "-o", self.out, status=1))


if __name__ == "__main__":
    unittest.main()
