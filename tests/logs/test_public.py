"""Real logs against darshan-parser's output and LION's. DARSHAN_DATA names their folder."""

import csv
import gzip
import os
import re
import tarfile
import unittest
from collections import defaultdict

from support import PUBLIC, Case, logs, query

# darshan-parser's explanations are no data.
DATA_COMMENT = re.compile(
    r"# (darshan log version|compression method|exe|uid|jobid|(start|end)_time\w*|nprocs|run time"
    r"|metadata|header|job data|record table|\S+ module|mount entry|size of \w+ statistics"
    r"|total\w*|read_only|write_only|read_write|unique( files)?|shared( files)?|agg_\w+):"
    r"|# DXT,|# Module|#\t\[Comp|# no (module data|files opened)|# \*WARNING\*"
)
OPTIONS = {
    ".total.txt": ("--total", "--perf", "--file"),
    ".base.txt.gz": ("--base",),
    ".dxt.txt.gz": ("--dxt",),
}


def data_lines(text):
    lines = text.split("\n")
    return [line for line in lines if line and (line[0] != "#" or DATA_COMMENT.match(line))]


def corrected(line, fixes):
    cells = line.split("\t")
    for fix in fixes:
        key = fix["key"]
        if cells[:4] == [fix["module"], fix["rank"], fix["record_id"], key]:
            return "\t".join([*cells[:4], fix["right_value"], *cells[5:]])
        if line.startswith(f"{key}: {fix['reference_prints']}"):
            rest = line[len(f"{key}: {fix['reference_prints']}") :]
            return f"{key}: {fix['right_value']}{rest}"
    return line


def table(name, **options):
    with open(PUBLIC / "expected" / name, encoding="utf-8") as stream:
        return list(csv.DictReader(stream, **options))


def partition(rows):
    groups = defaultdict(set)
    for app, op, cluster, file in rows:
        groups[app, op.lower(), cluster].add(file.removesuffix("-parsed"))
    return {(key[:2], frozenset(files)) for key, files in groups.items()}


class Public(Case):
    def test_dump_matches_every_golden_file(self):
        fixes = table("corrections.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)
        checked = 0
        for suffix, options in OPTIONS.items():
            for golden in sorted(PUBLIC.glob(f"expected/*/*{suffix}")):
                log = PUBLIC / "logs" / golden.parent.name / golden.name.removesuffix(suffix)
                stored = golden.read_bytes()
                stored = gzip.decompress(stored) if suffix.endswith("gz") else stored
                # The list mends the command line in the log's other golden files only.
                own = [
                    fix
                    for fix in fixes
                    if PUBLIC / fix["golden_file"] == golden
                    or (fix["key"] == "# exe" and f"/{log.name}." in fix["golden_file"])
                ]
                lines = data_lines(stored.decode(errors="surrogateescape"))
                found = data_lines(logs("dump", *options, log, env={**os.environ, "TZ": "UTC"}))
                with self.subTest(golden.name):
                    for expected, line in zip(lines, found):
                        self.assertEqual(corrected(expected, own), line)
                    self.assertEqual(len(lines), len(found))
                checked += 1
        self.assertGreater(checked, 150)

    def test_dump_matches_the_weeks_totals(self):
        with tarfile.open(PUBLIC / "week/binary.tar.xz") as archive:
            names = [os.path.basename(m.name) for m in archive if m.isfile()]
        with tarfile.open(PUBLIC / "expected/week/total.tar.xz") as archive:
            texts = {
                os.path.basename(m.name): archive.extractfile(m).read().decode()
                for m in archive
                if m.isfile()
            }
        expected = data_lines("".join(texts[f"{name}.total.txt"] for name in names))
        options = (*OPTIONS[".total.txt"], PUBLIC / "week/binary.tar.xz")
        found = data_lines(logs("dump", *options, env={**os.environ, "TZ": "UTC"}))
        self.assertEqual(len(expected), len(found))
        for line, own in zip(expected, found):
            self.assertEqual(line, own)

    def test_lions_method_gives_lions_partition(self):
        keys = ("Application", "Operation", "Cluster Number", "Filename")
        expected = partition([row[k] for k in keys] for row in table("week/ward_all_clusters.csv"))
        for name in ("binary", "parsed"):
            out = self.folder / name
            logs("analyze", PUBLIC / f"week/{name}.tar.xz", "-o", out, "--method", "lion")
            members = query(out, "SELECT app, op, cluster, file FROM members")
            self.assertEqual(partition(members), expected)

    def test_noise_is_no_behaviour(self):
        logs("analyze", PUBLIC / "week/binary.tar.xz", "-o", self.out)
        sql = "SELECT runs, jobs FROM behaviours WHERE app LIKE 'mosst%410575' AND op = 'read'"
        self.assertEqual(query(self.out, sql), [(512, 2)])

    def test_text_is_a_duplicate_of_its_log(self):
        logs(
            "collect", PUBLIC / "week/binary.tar.xz", PUBLIC / "week/parsed.tar.xz", "-o", self.out
        )
        sql = "SELECT DISTINCT from_text FROM runs WHERE status = 'used'"
        self.assertEqual(self.query(sql), [(False,)])
        self.assertEqual(self.query("SELECT count(*) FROM runs"), [(1258,)])

    def test_no_real_log_is_called_damaged(self):
        logs("analyze", PUBLIC / "logs", PUBLIC / "week/mdtest", "-o", self.out)
        sql = "SELECT file FROM runs WHERE status IN ('damaged', 'not_log')"
        self.assertEqual(query(self.out, sql), [("INDEX.tsv",)])



def setUpModule():
    if not (PUBLIC / "expected").is_dir():
        raise unittest.SkipTest(f"the public logs are not in {PUBLIC}; set DARSHAN_DATA")


if __name__ == "__main__":
    unittest.main()
