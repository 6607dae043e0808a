"""Running weir logs in a folder of its own. WEIR names the program."""

import io
import json
import os
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

WEIR = os.environ["WEIR"]
SOURCE = Path(__file__).resolve().parents[2]
PUBLIC = Path(os.environ.get("DARSHAN_DATA", SOURCE.parent / "shared" / "darshan"))


def logs(*arguments, status=0, launcher=(), **options):
    """Gives standard output, or standard error if the status is not 0."""
    done = subprocess.run(
        [*launcher, WEIR, "logs", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=200,
        check=False,
        **options,
    )
    assert done.returncode == status, f"{arguments}: status {done.returncode}: {done.stderr}"
    return done.stderr if status else done.stdout


def query(folder, sql, *options):
    """The rows, as tuples."""
    return [
        tuple(row.values()) for row in json.loads(logs("query", folder, sql, "--json", *options))
    ]


def tar(members, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def assert_accounted(case, run):
    """The rules that hold for any run of explain --json. It has findings to four digits, and files to three."""
    findings, waited = run["findings"], run["waited_seconds"]
    costs = [finding["seconds"] for finding in findings]
    if waited is None:
        case.assertEqual(findings, [])
        return
    case.assertEqual(costs, sorted(costs, reverse=True))
    case.assertLessEqual(waited, run["run_seconds"] or waited)
    case.assertAlmostEqual(sum(costs) + run["unexplained_seconds"], waited, delta=0.002 * waited)
    files = {file["name"]: file["seconds"] for file in run["files"]}
    alone = dict.fromkeys(files, 0)
    for finding in findings:
        case.assertLessEqual(finding["seconds"], 1.002 * finding["file_seconds"])
        case.assertTrue(finding["evidence"] and finding["fix"])
        case.assertLess(finding["rank"] or 0, run["nprocs"])
        if finding["file_count"] == 1 and finding["files"]:
            alone[finding["files"][0]] += finding["seconds"]
    for name, seconds in alone.items():
        case.assertLessEqual(seconds, 1.006 * files[name])


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.inputs, self.out = self.folder / "in", self.folder / "out"
        self.inputs.mkdir()

    def put(self, name, content):
        (self.inputs / name).write_bytes(content if isinstance(content, bytes) else content.bytes())
        return self.inputs / name

    def collect(self, *paths, **options):
        """Gives the number of inputs that it read."""
        arguments = ("collect", *(paths or [self.inputs]), "-o", self.out, "--json")
        return json.loads(logs(*arguments, **options))["read"]

    def analyze(self, runs, *options):
        """Adds the logs, which are named by their job ids."""
        members = {f"{log.job['jobid']}": log.bytes() for log in runs}
        self.put(f"{len(list(self.inputs.iterdir()))}.tar", tar(members))
        return logs("analyze", self.inputs, "-o", self.out, *options)

    def query(self, sql, *options):
        return query(self.out, sql, *options)

    def by_file(self, columns):
        return {row[0]: row[1:] for row in self.query(f"SELECT file, {columns} FROM runs")}
