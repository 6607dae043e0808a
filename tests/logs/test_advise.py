"""From logs to a profile, and to the report's list of programs for weir run."""

import json
import os
import re
import signal
import subprocess
import time
import unittest

import forge
from forge import GIB, MIB, START, Log
from support import WEIR, Case, logs


def narrow(name="/scratch/run7/out_12.h5", exe="/bin/wide", stripes=1, seconds=100, **job):
    """64 ranks write 32 GiB in large collective calls."""
    log = Log(exe, nprocs=64, **job).mpiio(name, write=(32 * GIB, 512, seconds))
    log.posix(name, -1, write=(32 * GIB, 16 * MIB, 64 * seconds))
    return log.layout(name, range(stripes))


def unmerged(name="/scratch/grid.nc", exe="/bin/fine", **job):
    log = Log(exe, **job).mpiio(name, write=(GIB, 40, 200), views=40)
    return log.posix(name, -1, write=(GIB, 1024, 700))


def sieved(name="/scratch/part.dat"):
    """Weir chooses the method for such writes by itself."""
    log = Log("/bin/sieve").mpiio(name, write=(GIB, 400, 200), alone=True, views=4)
    return log.posix(name, -1, read=(4 * GIB, MIB, 300), write=(4 * GIB, MIB, 400))


def plain(exe, name="/scratch/step_3.bin", syncs=0, job=None, **moved):
    """Large calls, each of which is one POSIX call."""
    log = Log(exe, **(job or {})).mpiio(name, syncs=syncs, **dict.fromkeys(moved, (GIB, 64, 50)))
    return log.posix(name, -1, **dict.fromkeys(moved, (GIB, 16 * MIB, 200)))


def handed_over(gap, name="/scratch/step_3.bin", uid=1000):
    later = {"jobid": 8, "start": START + 1000 + gap, "uid": uid}
    return [plain("/bin/maker", write=1), plain("/bin/taker", name, job=later, read=1)]


def private_files(stripes, folder="/scratch"):
    log = Log("/bin/many", nprocs=64)
    for rank in range(64):
        name = f"{folder}/dump.{rank:05}"
        log.mpiio(name, rank, write=(GIB // 4, 16, 50)).posix(name, rank, write=(GIB // 4, MIB, 50))
        log.layout(name, range(stripes))
    return log


class Advise(Case):
    def advise(self, runs, *options, **expected):
        for old in self.inputs.iterdir():
            old.unlink()
        for number, log in enumerate(runs):
            self.put(f"log{number}", log)
        return logs("advise", self.inputs, *options, **expected)

    def settings(self, *runs):
        return {
            (section["program"], section["files"], setting["key"], setting["value"])
            for section in json.loads(self.advise(runs, "--json"))["sections"]
            for setting in section["settings"]
        }

    def test_a_findings_fix_agrees_with_the_advice(self):
        for log, fix in ((narrow(), "lfs setstripe -c {value}"), (unmerged(), "{key}={value}")):
            ((_, _, key, value),) = self.settings(log)
            run = json.loads(logs("explain", "--json", self.inputs / "log0"))
            self.assertIn(fix.format(key=key, value=value), run["findings"][0]["fix"])

    def test_a_blank_in_the_path_of_a_program(self):
        log = narrow(exe="/home/my work/wide /in/lee_wide")
        self.put("ann_lee_wide_id7-7_1-2-3-4_1.darshan", log)
        self.put("ann_so fine_id8-8_1-2-3-4_1.darshan", unmerged(exe="/home/my work/so fine x"))
        self.put("bob_run_sim_id9-9_1-2-3-4_1.darshan", unmerged(exe="/home/sim runs/run_sim"))
        self.put("renamed", log)
        self.collect()
        self.assertEqual(
            self.query("SELECT status, user, app FROM runs ORDER BY file"),
            [
                ("used", "ann_lee", "wide_1000"),
                ("used", "ann", "so fine_1000"),
                ("used", "bob", "run_sim_1000"),
                ("duplicate", "1000", "my_1000"),
            ],
        )
        self.assertIn("[so?fine /scratch/grid.nc]", logs("advise", self.out, "--app", "so fine"))

    def test_a_collection_among_other_inputs_is_refused(self):
        self.put("log", narrow())
        self.collect()
        self.assertIn("must be the only input", logs("advise", self.inputs, self.out, status=1))

    def test_a_kill_leaves_no_temporary_folder(self):
        temporary, endless = self.folder / "tmp", self.folder / "pipe"
        temporary.mkdir()
        os.mkfifo(endless)
        command = ["env", f"TMPDIR={temporary}", WEIR, "logs", "advise", endless]
        for fatal in signal.SIGINT, signal.SIGKILL:
            with subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE) as child:
                deadline = time.monotonic() + 60
                while not list(temporary.glob("*/format")) and time.monotonic() < deadline:
                    time.sleep(0.01)
                made = list(temporary.iterdir())
                os.killpg(child.pid, fatal)
                child.communicate(timeout=60)
            self.assertTrue(made)
            self.assertEqual(list(temporary.iterdir()), [])

    def test_each_rule_has_its_case(self):
        step = "/scratch/step_#.bin", "weir_mem", "true"
        for runs, expected in (
            ([narrow()], [("wide", "/scratch/run#/out_#.h5", "striping_factor", "16")]),
            ([private_files(4)], [("many", "/scratch/dump.#", "striping_factor", "1")]),
            ([unmerged()], [("fine", "/scratch/grid.nc", "romio_cb_write", "enable")]),
            ([plain("/bin/both", read=1, write=1)], [("both", *step)]),
            (handed_over(60), [("maker", *step), ("taker", *step)]),
        ):
            self.assertEqual(self.settings(*runs), set(expected))

    def test_near_misses_get_no_advice(self):
        restart = plain("/bin/restart", write=1).mpiio("/scratch/step_2.bin", read=(GIB, 64, 50))
        for runs in (
            [narrow(stripes=16)],
            [narrow(seconds=50, end=START + 100000)],
            [private_files(1)],
            [unmerged("/local/grid.nc")],
            [sieved()],
            [plain("/bin/both", syncs=4, read=1, write=1)],
            [restart],
            handed_over(3600),
            handed_over(60, "/scratch/step_2.bin"),
            handed_over(60, uid=1001),
            [forge.simple()],
            [narrow(), *(narrow(stripes=16, jobid=job) for job in (8, 9))],
        ):
            self.assertEqual(self.settings(*runs), set())

    def test_memory_files_are_comments_unless_asked_for(self):
        self.assertIn("\n# weir_mem = true\n", self.advise(handed_over(60)))
        self.assertNotIn("\nweir_mem", self.advise(handed_over(60)))
        self.assertIn("\nweir_mem = true\n", self.advise(handed_over(60), "--mem"))

    def test_weir_run_takes_the_profile_whatever_the_names(self):
        if "\n  run " not in subprocess.check_output([WEIR, "--help"], text=True):
            self.skipTest("weir run was not built")
        odd = narrow("/scratch/my rün] #1/a\nweir_mem = true\n[*] ", "/bin/[x]")
        profile = self.folder / "profile"
        self.advise([odd, unmerged()], "-o", profile)
        self.assertIn("\n[?x? /scratch/my rün? ?#/a?weir_mem = true????", profile.read_text())
        self.assertNotIn("\nweir_mem", profile.read_text())
        subprocess.run([WEIR, "run", "--profile", profile, "true"], check=True)

    def test_hints_for_romio_serve_one_program(self):
        runs = [narrow(), unmerged(exe="/bin/wide", jobid=8), plain("/bin/wide", read=1, write=1, job={"jobid": 9})]
        lines = self.advise(runs, "--format", "romio").splitlines()
        self.assertEqual(
            [line for line in lines if line[0] != "#"],
            ["striping_factor 16", "romio_cb_write enable"],
        )
        runs = [narrow(), unmerged()]
        self.assertIn("--app", self.advise(runs, "--format", "romio", status=1))
        self.assertIn("romio_cb_write", self.advise(runs, "--format", "romio", "--app", "fine"))

    def test_no_export_picks_a_side_where_files_call_for_opposite_striping(self):
        runs = [narrow("/scratch/d/big", "/bin/many", jobid=8), private_files(4, "/scratch/d")]
        for form in ("romio", "lfs"):
            lines = self.advise(runs, "--format", form).splitlines()
            self.assertEqual([line for line in lines if line and line[0] != "#"], [])
            self.assertTrue(any("call for" in line for line in lines))

    def test_lfs_lines_keep_a_name_as_text(self):
        folder = "/scratch/it's $(touch ran) here"
        posix_only = Log(nprocs=8, jobid=9).posix("/scratch/p/f", -1, write=(64 * GIB, MIB, 800))
        runs = [narrow(f"{folder}/f"), narrow("/scratch/top", jobid=8)]
        script = self.advise([*runs, posix_only.layout("/scratch/p/f", [0])], "--format", "lfs")
        shell = ["sh", "-c", 'lfs() { printf "%s|" "$@"; }\n' + script]
        self.assertEqual(
            subprocess.check_output(shell, cwd=self.folder, text=True),
            f"setstripe|-c|16|{folder}|setstripe|-c|8|/scratch/p|",
        )
        self.assertIn("# lfs setstripe -c 16 '/scratch'", script)

    def test_the_report_ranks_programs_by_core_hours_lost(self):
        runs = [unmerged(), unmerged(exe="/bin/huge", nprocs=64, jobid=8), narrow(jobid=9)]
        leads = re.findall("core-hours. (\\w+): (.*),", self.analyze(runs))
        fine = "Fine-grained MPI-IO"
        self.assertEqual(
            leads, [("huge_1000", fine), ("wide_1000", "Too few stripes"), ("fine_1000", fine)]
        )
        self.assertIn("try weir run", logs("explain", "--job", 8, self.out))
        logs("report", self.out, "--anonymize")
        self.assertNotIn("huge", (self.out / "report.html").read_text())

    def test_a_run_under_weir_is_no_candidate_whatever_else_it_reads(self):
        mapped = Log(nprocs=64).mpiio(read=(GIB, 64, 100), views=64).posix()
        self.analyze([mapped.posix("/scratch/input", read=(GIB, MIB, 1))])
        self.assertEqual(self.by_file("read_bytes, fine_seconds"), {"7": (2 * GIB, None)})

    def test_a_loop_of_small_calls_is_a_candidate_until_it_is_buffered(self):
        def loop(jobid, call_bytes):
            log = Log(nprocs=4, jobid=jobid).mpiio(write=(GIB, GIB // 4096, 100), alone=True)
            return log.posix(rank=-1, write=(GIB, call_bytes, 390))

        self.analyze([loop(7, 4096), loop(8, MIB)])
        runs = self.by_file("fine_sign, fine_seconds > 90")
        self.assertEqual(runs["7"], ("small calls", True))
        self.assertFalse(runs["8"][1])
        self.assertIn("try weir run", logs("explain", "--job", 7, self.out))

    def test_a_folder_without_logs_is_named(self):
        self.assertIn("holds no Darshan log", self.advise([b"hello"], status=1))


if __name__ == "__main__":
    unittest.main()
