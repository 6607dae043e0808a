"""What cost one run its time."""

import json
import unittest

import forge
from forge import GIB, MIB, Log
from support import Case, assert_accounted, logs

BULK = (10 * GIB, MIB, 100)


def on_targets(slow_seconds):
    log = Log(nprocs=24)
    for rank in range(24):
        seconds = slow_seconds if rank % 6 == 5 else 10 + rank / 100
        log.posix(f"/{rank}", rank, write=(GIB, MIB, seconds)).layout(f"/{rank}", [rank % 6])
    return log


def on_ranks(sizes, times):
    log = Log(nprocs=len(sizes))
    for rank, (size, seconds) in enumerate(zip(sizes, times)):
        log.posix(f"/{rank}", rank, write=(size * GIB, MIB, seconds) if size else None)
    return log


def serial(**fields):
    return Log(nprocs=1).posix(**fields)


def shared(**fields):
    return Log(nprocs=64).posix(rank=-1, write=(64 * GIB, 4 * MIB, 64 * 200), **fields)


class Diagnosis(Case):
    def explain(self, log):
        run = json.loads(logs("explain", "--json", self.put("log", log)))
        assert_accounted(self, run)
        return run

    def kinds(self, log):
        return [finding["kind"] for finding in self.explain(log)["findings"]]

    def test_each_kind_is_found_alone(self):
        fine = Log(nprocs=1).mpiio(rank=0, write=(GIB, 40, 200), views=40)
        cases = {
            "stall": serial(write=BULK, longest_write=60.0, longest_write_bytes=MIB),
            "dataset": serial(write=(GIB, MIB, 2)).dataset("/scratch/f", "/grid/u", GIB, 90000, 80),
            "reopen": serial(write=BULK, opens=5000, meta_time=80.0),
            "metadata": serial(write=BULK, meta_time=80.0),
            "sync": serial(write=BULK, syncs=10000),
            "slow_target": on_targets(90),
            "fine_grained": fine.posix(write=(GIB, 1024, 150)),
            "small": serial(write=(GIB, 1000, 100)),
            "collectives": Log().posix(rank=-1, write=(GIB, 1000, 400)),
            "stdio": Log(nprocs=1).stdio(10 * GIB, 100),
            "striping": shared().layout("/scratch/f", [0]),
            "repeated": serial(read=BULK, top_read=GIB),
            "random": serial(read=BULK, seq_reads=0),
            "imbalance": on_ranks([1, 1, 1, 9], [10, 10, 10, 90]),
            "straggler": on_ranks([1, 1, 1, 1], [10, 10, 10, 90]),
            "unaligned": shared(unaligned=16000),
        }
        for kind, log in cases.items():
            with self.subTest(kind):
                (finding,) = self.explain(log)["findings"]
                self.assertEqual(finding["kind"], kind)
                self.assertTrue(finding["files"])
        self.assertIn("OST 5 ", self.explain(on_targets(90))["findings"][0]["evidence"])
        self.assertEqual(self.explain(cases["dataset"])["findings"][0]["dataset"], "/grid/u")

    def test_a_finding_names_its_own_file_and_rank(self):
        log = on_ranks([8, 8, 8, 8], [20] * 4).posix(
            "/log", 2, write=(MIB, MIB, 0.01), opens=9000, meta_time=70.0
        )
        (finding,) = self.explain(log)["findings"]
        self.assertEqual(
            (finding["kind"], finding["files"], finding["rank"]), ("reopen", ["/log"], 2)
        )
        self.assertAlmostEqual(finding["seconds"], 70, delta=0.1)

    def test_a_stall_is_not_charged_to_small_requests(self):
        log = serial(write=(MIB, 100, 50), longest_write=49.9, longest_write_bytes=100)
        self.assertEqual(self.kinds(log), ["stall"])

    def test_a_stall_that_delayed_nobody_is_no_finding(self):
        log = Log(nprocs=2).posix(rank=0, write=BULK)
        log.posix(rank=1, write=(GIB // 10, MIB, 41), longest_write=40.0, longest_write_bytes=MIB)
        self.assertNotIn("stall", self.kinds(log))

    def test_subfiles_lie_within_their_files_time(self):
        log = Log(nprocs=1).mpiio(rank=0, write=(10 * GIB, 64, 100))
        self.assertEqual(
            self.explain(log.posix("/scratch/f.0", write=(10 * GIB, MIB, 99)))["waited_seconds"],
            100,
        )

    def test_a_wait_in_a_collective_open_is_metadata(self):
        log = Log().mpiio(write=(GIB, 64, 2), meta_time=400.0, slowest_time=102.0)
        (finding,) = self.explain(log.posix(rank=-1, write=(GIB, MIB, 8)))["findings"]
        self.assertIn("late ranks", finding["fix"])

    def test_shared_records_of_one_process(self):
        self.assertEqual(self.kinds(Log(nprocs=1).posix(rank=-1).posix("/g", -1, write=BULK)), [])

    def test_a_bad_wait_timer_of_pnetcdf(self):
        log = serial(write=(GIB, 1000, 200)).add(
            "PNETCDF_FILE", 3, "/scratch/g", 0, 152, {16: 1, 144: 1e9}
        )
        self.assertEqual(self.kinds(log), ["small"])

    def test_aggregators_are_no_imbalance(self):
        self.assertEqual(self.kinds(on_ranks([8, 0, 0, 0] * 4, [50, 0, 0, 0] * 4)), [])

    def test_the_wait_is_that_of_the_highest_layer(self):
        run = self.explain(Log().mpiio(write=(GIB, 64, 300)).posix(rank=-1, write=(GIB, MIB, 40)))
        self.assertEqual(
            (run["waited_seconds"], run["mpiio_seconds"], run["io_seconds"]), (300, 300, 10)
        )
        self.assertEqual(run["files"][0]["layer"], "MPI-IO")

    def test_one_rank_that_wrote_a_whole_shared_file_is_no_metadata_problem(self):
        fields = {"meta_time": 640.0, "slowest_time": 110.0, "slowest_bytes": 10 * GIB}
        self.put("log", Log(nprocs=64).posix(rank=-1, write=BULK, **fields))
        self.collect()
        self.assertEqual(
            self.query("SELECT write_transfer_seconds, meta_seconds FROM runs"), [(100, 10)]
        )

    def test_they_are_ranked_by_cost(self):
        for meta_seconds, kinds in ((50.0, ["small", "metadata"]), (200.0, ["metadata", "small"])):
            self.assertEqual(
                self.kinds(serial(write=(GIB, 1000, 100), meta_time=meta_seconds)), kinds
            )

    def test_no_fuss_over_what_costs_nothing(self):
        for log in (Log().stdio(30000, 0.01), Log().posix(write=(MIB, 100, 0.1)), on_targets(11)):
            self.assertEqual(self.kinds(log), [])

    def test_a_bad_timer_costs_its_record_alone(self):
        run = self.explain(serial(write=BULK).stdio(3000, -2662))
        self.assertEqual((run["status"], run["write_seconds"]), ("used", 100))
        self.assertIn("1 record", run["reason"])

    def test_a_cut_trace_leaves_a_run_whole(self):
        for module, status in (("DXT_POSIX", "used"), ("POSIX", "partial")):
            log = serial(write=BULK).trace("/scratch/f", 0, [(0, MIB, 0, 1)])
            log.partial.add(module)
            self.assertEqual(self.explain(log)["status"], status)

    def test_the_table_of_files_adds_up(self):
        log = Log(nprocs=1)
        for n in range(1, 10):
            log.posix(f"/scratch/{n}\t'", write=(n * GIB, MIB, n), opens=n, longest_write=0.25)
        self.put("log", log.layout("/scratch/9\t'", [3, 4]))
        self.collect()
        columns = "place, files, seconds, write_bytes >> 30, opens, stripes, longest_call_seconds"
        rows = self.query(f"SELECT {columns} FROM files ORDER BY place")
        self.assertEqual(rows[:2], [(1, 1, 9, 9, 9, 2, 0.25), (2, 1, 8, 8, 8, None, 0.25)])
        self.assertEqual(rows[5:], [(None, 4, 10, 10, 10, None, None)])
        self.assertEqual(logs("explain", self.inputs / "log").count("/scratch/"), 5)

    def test_python_programs_are_told_apart(self):
        cases = {
            "/env/bin/python3.11 -u -W ignore /home/a/train.py --lr 1": "python3.11:train.py",
            "python -m dlio_benchmark.main x": "python:dlio_benchmark.main",
            "python3 -m mpi4py solve.py": "python3:solve.py",
            "python3 -c from multiprocessing.spawn import spawn_main": "python3:multiprocessing.spawn",
            "python3": "python3",
            "pythonic script.py": "pythonic",
        }
        self.analyze([forge.simple(n + 1, exe=exe) for n, exe in enumerate(cases)])
        apps = self.query("SELECT app FROM runs ORDER BY jobid")
        self.assertEqual(apps, [(f"{app}_1000",) for app in cases.values()])
        for name in ("train.py", "python3.11"):
            self.assertEqual(self.query("SELECT jobid FROM runs", "--app", name), [(1,)])

    def test_a_dump_with_a_heat_map_reads_back_whole(self):
        log = self.put("log", forge.simple().heat_map(0, 0.1, [5, 6]))
        run = self.explain(logs("dump", "--all", log).encode())
        self.assertEqual((run["status"], run["write_bytes"]), ("used", 100 * MIB))

    def test_text_without_totals_stays_out_of_the_statistics(self):
        log = forge.simple()
        log.partial.add("POSIX")
        run = self.explain(logs("dump", "--base", self.put("log", log)).encode())
        self.assertEqual(run["status"], "damaged")
        self.assertIn("no totals", run["reason"])


if __name__ == "__main__":
    unittest.main()
