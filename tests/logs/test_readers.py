"""Every form of log, sound and damaged."""

import bz2
import gzip
import itertools
import struct
import unittest

import forge
from forge import MIB, Log
from support import Case, logs


class Sound(Case):
    def fields(self, content, *options):
        lines = logs("dump", *options, self.put("log", content)).splitlines()
        rows = [line.split("\t") for line in lines if line and line[0] != "#"]
        return {row[-5]: row[-4] for row in rows}

    def test_every_version_order_and_compression(self):
        forms = itertools.product(("3.00", "3.10", "3.20", "3.21", "3.41"), "<>", range(3))
        for jobid, (version, order, compression) in enumerate(forms):
            log = forge.simple(jobid, version=version, order=order, compression=compression)
            log.streams = 3
            log.partial.add("STDIO")
            self.put(str(jobid), log.stdio(50, 1))
        self.assertEqual(self.collect(), 30)
        sql = "SELECT DISTINCT app, write_bytes, read_seconds, mount, modules, reason FROM runs"
        ((*figures, reason),) = self.query(sql)
        self.assertEqual(figures, ["app_1000", 100 * MIB + 50, 2, "/scratch", "POSIX,STDIO"])
        self.assertIn("room for STDIO", reason)

    def test_every_module(self):
        expected = {
            "POSIX_BYTES_WRITTEN": str(MIB),
            "STDIO_F_WRITE_TIME": "0.500000",
            "MPIIO_INDEP_READS": "5",
            "H5F_USE_MPIIO": "5",
            "H5D_READS": "5",
            "PNETCDF_FILE_REDEFS": "5",
            "PNETCDF_VAR_INDEP_READS": "5",
            "BGQ_RANKSPERNODE": "5",
            "DFS_LOOKUPS": "5",
            "DAOS_OBJ_UPDATES": "5",
            "LUSTRE_COMP1_POOL_NAME": "flash",
            "LUSTRE_COMP1_OST_ID_1": "9",
            "HEATMAP_WRITE_BIN_1": "12",
            "HEATMAP_READ_BIN_0": "21",
        }
        for order in "<>":
            found = self.fields(forge.with_every_module(order=order))
            self.assertEqual({key: found.get(key) for key in expected}, expected)

    def test_older_records(self):
        for module, version, size, offset, key in (
            ("POSIX", 1, 680, 120, "POSIX_BYTES_READ"),
            ("POSIX", 2, 648, 88, "POSIX_BYTES_READ"),
            ("POSIX", 3, 664, 512, "POSIX_SLOWEST_RANK"),
            ("MPI-IO", 1, 544, 408, "MPIIO_SLOWEST_RANK"),
            ("STDIO", 1, 240, 56, "STDIO_BYTES_WRITTEN"),
            ("H5F", 1, 40, 16, "H5F_OPENS"),
            ("H5D", 1, 904, 48, "H5D_BYTES_READ"),
            ("PNETCDF_FILE", 1, 48, 24, "PNETCDF_FILE_OPENS"),
            ("BG/Q", 1, 120, 32, "BGQ_NNODES"),
        ):
            log = (
                Log()
                .add(module, version, "a", 0, size)
                .add(module, version, "b", 0, size, {offset: 77})
            )
            self.assertEqual(self.fields(log)[key], "77", (module, version))

    def test_traces(self):
        text = " ".join(logs("dump", "--dxt", self.put("log", forge.with_every_module())).split())
        self.assertIn("X_POSIX 0 write 0 4096 512 0.2500 0.7500", text)
        self.assertIn("X_MPIIO 1 read 0 64 32 1.0000 2.0000", text)

    def test_totals(self):
        log = Log().posix("/a", 0, read=(MIB, MIB, 1)).posix("/b", 1, read=(3 * MIB, MIB, 2))
        lines = logs("dump", "--total", "--perf", "--file", self.put("log", log)).splitlines()
        self.assertIn(f"total_POSIX_BYTES_READ: {4 * MIB}", lines)
        self.assertIn("# agg_perf_by_slowest: 2.000000 # MiB/s", lines)
        self.assertIn(f"# unique: 2 {4 * MIB} {3 * MIB - 1}", lines)

    def test_a_stream_larger_than_the_buffer(self):
        log = Log(nprocs=80000)
        for rank in range(80000):
            log.add("POSIX", 4, "/f", rank, 704, {136: rank, 640: 1 / (1 + rank)})
        self.put("log", log)
        self.collect()
        self.assertEqual(self.by_file("status, write_bytes")["log"], ("used", sum(range(80000))))

    def test_before_version_3(self):
        for version, order, pack in (("2.00", ">", gzip), ("2.03", "<", bz2), ("2.06", "<", gzip)):
            stored = pack.compress(forge.legacy(version, order))
            self.assertEqual(self.fields(stored)["CP_BYTES_WRITTEN"], "5000")
            self.put(version, stored)
        self.collect()
        sql = "SELECT DISTINCT app, write_bytes, write_seconds, mount FROM runs"
        self.assertEqual(self.query(sql), [("old_1000", 5000, 2, "/gpfs")])

    def test_text_as_people_save_it(self):
        clean = forge.text()
        forms = {
            "clean": clean.encode(),
            "old": forge.text("F_OPEN_TIMESTAMP").encode(),
            "crlf": clean.replace("\n", "\r\n").encode(),
            "marked": clean.encode("utf-8-sig"),
            "spaced": ("# a warning\n" + clean.replace("\n", " \n\n").rstrip()).encode(),
            "dumped": logs("dump", "--total", self.put("log", forge.simple())).encode(),
        }
        for name, content in forms.items():
            self.put(name, content)
        self.collect()
        rows = self.by_file("status, app, read_bytes, write_posix_summed_seconds")
        self.assertEqual(rows.pop("log")[0], "used")
        self.assertEqual(rows, dict.fromkeys(forms, ("duplicate", "app_1000", 100 * MIB, 2)))

    def test_the_speed_is_the_slowest_ranks(self):
        log = Log().posix("/a", 0, write=(MIB, MIB, 1)).posix("/b", 1, write=(MIB, MIB, 3))
        self.put("log", log.posix("/c", -1, write=(MIB, MIB, 8), slowest_time=5.0))
        self.collect()
        columns = "write_seconds, write_shared_files, write_unique_files"
        self.assertEqual(self.by_file(columns)["log"], (8, 1, 2))


class Damaged(Case):
    def test_each_gets_its_status_and_reason(self):
        sound = forge.simple().bytes()
        bomb = Log().add("POSIX", 4, "/f", 0, 704 * 200000)
        wide = (
            Log()
            .posix(rank=-1, write=(8 << 30, MIB, 1))
            .add("LUSTRE", 1, "/scratch/f", 0, 56, {48: 1 << 60})
        )
        cases = {
            "sound": (sound, "used", ""),
            "idle": (Log().posix(), "no_io", "no bytes"),
            "killed": (forge.simple(end=0, compression=2), "partial", "no end"),
            "x.darshan_partial": (b"", "damaged", "unfinished"),
            "zeros": (bytes(1328) + sound[1328:], "damaged", "unfinished"),
            "head": (sound[:100], "damaged", "cut short"),
            "tail": (sound[:-5], "damaged", "past the end"),
            "magic": (sound[:8] + bytes(8) + sound[16:], "damaged", "magic"),
            "newer": (b"3.99" + sound[4:], "damaged", "newer Weir"),
            "size": (sound[:72] + struct.pack("<q", -1) + sound[80:], "damaged", "past the end"),
            "ranks": (forge.simple(nprocs=1 << 40), "damaged", "processes"),
            "rank": (Log().posix(rank=4), "damaged", "rank"),
            "module": (Log().add("POSIX", 9, "/f", 0, 704), "damaged", "version"),
            "stripes": (wide, "damaged", "stripes"),
            "bomb": (bomb, "damaged", "inflates"),
            "bomb.gz": (gzip.compress(sound + bytes(120 * MIB)), "damaged", "inflates"),
            "old": (gzip.compress(forge.legacy()[:-8]), "damaged", "middle of a record"),
            "text": (forge.text()[:-60].encode(), "damaged", ""),
            "number": (forge.text().replace("1000", "x").encode(), "damaged", "line 3"),
            "notes": (b"hello", "not_log", "no Darshan log"),
        }
        for name, (content, _, _) in cases.items():
            self.put(name, content)
        self.collect()
        rows = self.by_file("status, coalesce(reason, '')")
        self.assertEqual(len(rows), len(cases))
        for name, (_, status, reason) in cases.items():
            with self.subTest(name):
                self.assertEqual(rows[name][0], status)
                self.assertIn(reason, rows[name][1])

    def test_sound_regions_are_kept(self):
        log = forge.simple().stdio(50, 1)
        content = bytearray(log.bytes())
        content[log.extents["POSIX"][0] + 20] ^= 0xFF
        path = self.put("log", bytes(content))
        self.collect()
        self.assertEqual(self.by_file("status, write_bytes")["log"], ("damaged", 50))
        self.assertIn("POSIX", logs("dump", path, status=1))

    def test_unsound_timers_stay_out_of_the_statistics(self):
        odd = [forge.simple(20, -5), forge.simple(21, 1e6), forge.simple(22, float("nan"))]
        self.analyze([forge.simple(jobid) for jobid in range(1, 12)] + odd)
        flagged = self.query("SELECT file FROM runs WHERE bad_timers IS NOT NULL ORDER BY 1")
        self.assertEqual(flagged, [("20",), ("21",), ("22",)])
        sql = "SELECT DISTINCT runs, cov, mean_perf FROM behaviours"
        self.assertEqual(self.query(sql), [(14, 0, 50 * MIB)])


if __name__ == "__main__":
    unittest.main()
