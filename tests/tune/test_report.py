"""weir tune report, on logs with a planted gain."""

import gzip
import json
import random
import unittest
import xml.etree.ElementTree as ET

from commands import Case


def log_of(host, gains, pairs=40, filesystem="scratch", **more):
    """Clients differ by a thousand times, and all feel the same load on the servers."""
    own, lines = random.Random(host), []
    speed = 1e6 * 1000 ** own.random()
    for period in range(2 * pairs):
        tuned = random.Random(period // 2).randrange(2) == period % 2
        load = random.Random(f"load {period}").lognormvariate(0, 0.1)
        work = {}
        for kind, gain in gains.items():
            seconds = own.uniform(1, 300)
            amount = int(
                speed * load * seconds * own.lognormvariate(0, 0.1) * (gain if tuned else 1)
            )
            unit = "calls" if kind == "metadata" else "bytes"
            work[kind] = {
                "seconds": seconds,
                unit: amount,
                "rpcs": 10,
                "rpc_us": 1000 * (1 + tuned),
            }
        entry = {"action": "period", "host": host, "pid": 1, "filesystem": filesystem, **more}
        entry.update(period=period, period_ms=300000, tuned=tuned, work=work)
        lines += [json.dumps(entry), '{"action":"try"}']
    return "\n".join(lines) + "\n"


class Report(Case):
    def save(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def rows(self, *names):
        return {
            (row["filesystem"], row["work"]): row for row in self.json("report", *names)["gains"]
        }

    def test_each_kind_of_work_gets_its_own_gain(self):
        gains = {"small_reads": 1.5, "large_writes": 1, "metadata": 0.8}
        rows = self.rows(*(self.save(f"n{i}", log_of(f"n{i}", gains)) for i in range(10)))
        for (kind, gain), verdict in zip(gains.items(), ("gain", "no_clear_change", "loss")):
            row = rows["scratch", kind]
            self.assertLess(row["low"], gain - 1)
            self.assertLess(gain - 1, row["high"])
            self.assertLess(row["high"] - row["low"], 0.25)
            self.assertEqual((row["verdict"], row["clients"], row["pairs"]), (verdict, 10, 40))
            self.assertAlmostEqual(row["latency_change"], 1)
        self.assertEqual(len(rows), 4)
        self.assertRegex(
            self.tune("report", *(f"n{i}" for i in range(10))), "^.*It slowed metadata: -"
        )

    def test_a_period_in_which_nothing_finished_counts(self):
        entries = [json.loads(line) for line in log_of("n", {"metadata": 1.2}).splitlines()[::2]]
        for entry in [e for e in entries if e["tuned"]][::2]:
            entry["work"]["metadata"].update(calls=0, rpcs=0, rpc_us=0)
        self.assertIn(
            "lowered", self.tune("report", self.save("log", "\n".join(map(json.dumps, entries))))
        )

    def test_more_clients_do_not_average_out_what_they_share(self):
        widths = []
        for count in (10, 200):
            logs = "".join(log_of(f"n{i}", {"metadata": 1}, 20) for i in range(count))
            (row,) = self.rows(self.save("all", logs)).values()
            widths.append(row["high"] - row["low"])
        self.assertGreater(widths[1], widths[0] / 2)

    def test_periods_of_different_jobs_are_not_compared(self):
        entries = [json.loads(line) for line in log_of("n", {"metadata": 9}).splitlines()]
        self.save("log", "\n".join(json.dumps({**e, "job": str(e.get("period"))}) for e in entries))
        self.assertIn("Choose shorter periods", self.tune("report", "log"))
        self.assertEqual(self.rows("log")["scratch", "all"]["pairs"], 0)

    def test_few_pairs_and_dry_runs_give_no_false_verdict(self):
        self.save("few", log_of("a", {"metadata": 9}, 5))
        self.save("dry", log_of("b", {"metadata": 1}, dry_run=True))
        shown = self.tune("report", "few", "dry")
        self.assertIn("On scratch it is too early to tell: a verdict takes 7 pairs", shown)
        self.assertIn("On scratch (dry run) tuning made no clear difference", shown)

    def test_logs_as_sites_keep_them(self):
        text = log_of("n1", {"metadata": 2})
        expected = self.rows(self.save("plain", text))
        journal = "".join(f"Jan 02 03:04:05 n1 weir[7]: {line}\r\n" for line in text.splitlines())
        (self.folder / "old.gz").write_bytes(gzip.compress(journal.encode("utf-8-sig")))
        self.assertEqual(self.rows("old.gz"), expected)
        self.assertIn("raised", self.tune("report", "-", input=text))
        self.assertEqual(self.rows(self.save("cut", text + text[:90])), expected)
        self.assertIn("1 damaged entry", self.warnings)
        (self.folder / "cut.gz").write_bytes(gzip.compress(text.encode())[:-50])
        self.assertIn("raised", self.tune("report", "cut.gz"))
        self.assertIn("cut.gz: unexpected end", self.warnings)
        self.assertIn("--experiment", self.tune("report", self.save("none", "{}"), status=1))
        self.assertIn("Is a directory", self.tune("report", ".", status=1))
        self.assertIn("is no page", self.tune("report", "-o", "plain", "old.gz", status=1))

    def test_a_period_that_is_in_several_logs_counts_once(self):
        lines = log_of("n1", {"metadata": 2, "small_reads": 1}, 100).splitlines(keepends=True)[::2]
        self.save("other", log_of("n2", {"metadata": 1}, 100))
        expected = self.json("report", "other", self.save("whole", "".join(lines)))
        self.assertEqual(expected["periods"], 400)
        for name, entries in {
            "twice": lines + lines,
            "gathered earlier": lines[:71] + lines,
            "rotated and overlapping": lines[:40] + lines[150:] + lines[30:160],
            "overlapping by a pair": lines[:40] + lines[38:],
            "merged by time": [line for line in lines for _ in range(2)],
        }.items():
            with self.subTest(name):
                self.assertEqual(
                    self.json("report", "other", self.save("log", "".join(entries))), expected
                )

    def test_the_page_opens_with_its_verdict_and_keeps_text_as_text(self):
        shown = self.tune(
            "report", self.save("log", log_of("n", {"metadata": 2}, filesystem="<b>\x1b"))
        )
        page = (self.folder / "weir-tune-report.html").read_text()
        self.assertNotIn("\x1b", shown + page)
        self.assertRegex(page, r"<main>\s*<p class='banner'>On &#60;b&#62;\? tuning raised")
        figures = [
            ET.fromstring(f"<svg{part.split('</svg>')[0]}</svg>") for part in page.split("<svg")[1:]
        ]
        self.assertEqual([len(figure.findall(".//{*}circle")) for figure in figures], [1, 40])


if __name__ == "__main__":
    unittest.main()
