"""The command line and the manuals."""

import re
import shlex
import unittest

import forge
from support import SOURCE, Case, logs

MANUAL = (SOURCE / "man/weir-logs.1").read_text().replace("\\-", "-")


class Usage(Case):
    def test_wrong_usage(self):
        for words, message in (
            ("", "no command"),
            ("analyse x -o y", "the nearest is 'analyze'"),
            ("analyze x", "-o DIR"),
            ("analyze x -o y --minruns 3", "the nearest is --min-runs"),
            ("analyze x -o y --min-runs 0", "not a number"),
            ("cluster x --method loin", "the nearest is 'lion'"),
            ("report x --since 2024-02-30", "not a date"),
            ("report x --timezone Mars", "not a zone"),
            ("dump x --csv", "does not go with dump"),
            ("advise x --format romeo", "the nearest is 'romio'"),
            ("compare x", "BEFORE AFTER"),
            ("compare x y --change 2024-01-01", "--change DATE DIR"),
        ):
            self.assertIn(message, logs(*words.split(), status=2, cwd=self.folder))

    def test_failures_name_their_cause(self):
        self.put("log", forge.simple())
        self.put("notes", b"hello")
        self.collect()
        for words, message in (
            ("collect missing -o out", "missing"),
            ("report in", "holds no collection"),
            ("query out 'SELECT nonsense FROM runs'", "nonsense"),
            ("query out 'SELECT nproc FROM runs'", 'nprocs"'),
            ("explain --job 5 out", "no run of job 5"),
            ("explain in/notes", "no Darshan log"),
            ("dump in/notes", "no Darshan log"),
        ):
            self.assertIn(message, logs(*shlex.split(words), status=1, cwd=self.folder))

    def test_a_list_in_utf16_is_refused(self):
        names = self.put("names", "a.darshan\r\n".encode("utf-16"))
        with names.open() as stream:
            refusal = logs("collect", "-", "-o", self.out, stdin=stream, status=1, cwd=self.folder)
        self.assertIn("UTF-16", refusal)

    def test_an_abbreviation_is_among_the_commands_own_options(self):
        log = self.put("log", forge.simple())
        self.assertEqual(logs("dump", "--f", log), logs("dump", "--file", log))
        self.collect()
        count = logs("query", self.out, "SELECT count(*) AS n FROM runs", "--c", "--user", "")
        self.assertEqual(count.split(), ["n", "1"])

    def test_the_manual_has_every_option(self):
        commands = re.findall("^  ([a-z]+)  ", logs("--help"), re.MULTILINE)
        self.assertIn("advise", commands)
        for command in commands:
            self.assertIn(f"weir logs {command}", MANUAL)
            for option in re.findall("--[a-z-]+", logs(command, "--help")):
                self.assertIn(option, MANUAL)

    def test_the_manuals_examples_run(self):
        examples = re.findall("^weir logs (.*)", MANUAL, re.MULTILINE)
        self.assertEqual(len(examples), 5)
        for example in examples:
            self.assertTrue(logs(*shlex.split(example), cwd=self.folder))

    def test_every_column_is_documented(self):
        self.analyze([forge.simple()])
        words = set(re.findall("`(\\w+)`", (SOURCE / "docs/logs-tables.md").read_text()))
        for table in [
            "runs",
            "members",
            "behaviours",
            "slowdowns",
            "incidents",
            "findings",
            "analysis",
            "file_groups",
            "files",
            "run_findings",
            "run_mounts",
            "costliest_runs",
            "victims",
            "suspects",
        ]:
            for name, *_ in self.query(f"DESCRIBE {table}"):
                name = re.sub("size_.*", "size_0_100", re.sub("^(read|write)_", "", name))
                self.assertIn(name, words)


if __name__ == "__main__":
    unittest.main()
