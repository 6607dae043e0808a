"""What a site needs to try the daemon: scope, pauses, metrics and an experiment."""

import json
import shutil
import signal
import unittest

from daemon_case import DaemonCase
from tune_driver.client import KNOBS, Osc


class Rollout(DaemonCase):
    def configure(self, text):
        path = self.root / "etc/weir/tune.conf"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def reload(self, text, action="configure"):
        count = len(self.entries(action)) + 1
        self.configure(text)
        self.daemon.send_signal(signal.SIGHUP)
        return self.await_action(action, count=count)

    def add_home(self):
        home = Osc(self.root, 0, mount="ff01", fs="home")
        home.busy = True
        self.load.oscs.append(home)
        return home

    def highest(self, osc):
        entries = map(json.loads, self.log.read_text().split("\n")[:-1])
        mine = [e["to"]["max_rpcs_in_flight"] for e in entries if e.get("device") == osc.name]
        return max(mine, default=None)

    def test_each_file_system_has_its_bounds_and_sighup_changes_them(self):
        home = self.add_home()
        self.configure("\ufeff# ours\r\n[ my-fs ]\r\n max_rpcs_in_flight = : 20 ; for now\r\n")
        self.start()
        self.wait_for(lambda: self.highest(self.osc) == 20)
        self.assertEqual((self.highest(home), home.knobs()), (None, KNOBS))
        home["max_rpcs_in_flight"] = 6
        self.reload("[my-*]\ntune = no\n[*]\nosc.max_rpcs_in_flight = :12\n")
        self.wait_for(lambda: self.highest(home) == 12)
        self.assertEqual((self.osc.knobs(), self.highest(self.osc)), (KNOBS, 20))
        self.assertIn("tune.conf:2: ", self.reload("[home]\nnonsense", "keep_config")["reason"])
        self.reload("[hmo?]\n[hmo*]\n[xmoe]")
        (self.root / "etc/weir/tune.conf").unlink()
        self.daemon.send_signal(signal.SIGHUP)
        self.assertIn("is gone", self.await_action("keep_config", count=2)["reason"])
        warnings = self.stop()
        self.assertIn("the old configuration stays", warnings)
        self.assertIn("[xmoe] matches no file system", warnings)
        self.assertIn("no mounted file system is tuned", warnings)
        self.assertEqual((home["max_rpcs_in_flight"], self.entries("yield")), (6, []))

    def test_the_command_line_wins(self):
        self.configure("rpcs = 0\n[*]\nmax_rpcs_in_flight = off\n")
        self.start("--rpcs", "5", "--bound", "max_rpcs_in_flight=:")
        self.wait_for(lambda: self.highest(self.osc) == 13)

    def test_an_end_that_is_left_out_stays(self):
        self.configure(
            "experiment = off\nmax_rpcs_in_flight = :12\n[*]\nmax_rpcs_in_flight = 10:\n"
        )
        self.start()
        self.await_action("try")
        self.assertEqual(self.highest(self.osc), 12)

    def test_a_latecomer_gets_its_share_of_the_budget(self):
        self.start("--rpcs", "24")
        self.wait_for(lambda: self.highest(self.osc) == 32)
        self.idle.busy = True
        self.load.oscs.append(self.idle)
        self.assertEqual(self.await_action("share")["to"]["max_rpcs_in_flight"], 20)
        self.wait_for(lambda: (self.highest(self.idle) or 0) > 8)
        self.stop()
        held = {}
        for entry in map(json.loads, self.log.read_text().splitlines()):
            held[entry.get("device")] = entry.get("to", {}).get("max_rpcs_in_flight", 8) - 8
            self.assertLessEqual(sum(held.values()), 24)

    def test_mistakes_in_the_file_are_named(self):
        for text, message in (
            ("latency_limt = 1s", ":1: unknown key 'latency_limt'; the nearest is 'latency-limit'"),
            (
                "\n[a]\nstatahead_mx = off",
                ":3: unknown knob 'statahead_mx'; the nearest is 'statahead_max'",
            ),
            ("mdc.max_rpcs_in_flight = 1:4", "within 2:256"),
            ("max_dirty_mb = 64", "LOW:HIGH"),
            ("[a]\nmemory = 1G", "before the first"),
            ("memory = 512", "give a unit"),
            ("experiment = 1s", "at least 20 intervals"),
            ("log = /x", "command line"),
            ("tune = off", "belongs under"),
            ("[/mnt/scratch]", "lfs getname"),
            ("[*]\n[home]", "no effect after [*]"),
            ("[a", "lacks its ]"),
            ("".join(f"[fs{i}]\n" for i in range(33)), "limit of 32"),
        ):
            self.configure(text)
            self.assertIn(message, self.on_root("run", status=1))
        self.assertIn("cannot read", self.on_root("run", "--config", "none", status=1))

    def test_a_busy_osc_is_brought_within_its_bounds(self):
        self.start(
            "--bound", "max_rpcs_in_flight=2:4", "--bound", "max_dirty_mb=2000:", "--memory", "36M"
        )
        self.await_action("bound", count=2)
        self.assertEqual(self.osc.knobs(), {**KNOBS, "max_rpcs_in_flight": 4, "max_dirty_mb": 100})
        self.assertIn("max_dirty_mb lies outside its bounds, and a budget", self.stop())
        self.assertEqual((self.osc.knobs(), self.idle.knobs()), (KNOBS, KNOBS))

    def test_a_pause_returns_with_the_originals_in_place(self):
        self.start()
        self.on_root("job", "start", "7")
        self.wait_for(lambda: [e for e in self.entries("keep") if e.get("job") == "7"])
        self.assertEqual(
            self.on_root("pause", "--job", "12.a[3]"), "Tuning is paused for job 12.a[3].\n"
        )
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.assertEqual(self.await_action("paused")["job"], "7,12.a[3]")
        self.on_root("pause", "--job", "8")
        self.assertIn("paused for job 8.", self.on_root("resume", "--job", "12.a[3]"))
        self.assertIn("paused for job 8.", self.on_root("status"))
        self.stop(signal.SIGKILL)
        self.start("--duration", "1s")
        self.assertEqual(self.daemon.wait(30), 0)
        self.assertEqual(self.entries("try"), [])
        self.start()
        self.on_root("job", "end", "8")
        self.assertEqual(self.await_action("keep")["job"], "7")

    def test_a_pause_without_a_daemon_or_without_lustre(self):
        self.kill_while_changed()
        self.on_root("pause")
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.load.__exit__()
        shutil.rmtree(self.root / "sys")
        shown = json.loads(self.on_root("pause", "--job", "1", "--json"))
        self.assertEqual(shown, {"paused": True, "paused_for": ["1"], "jobs": ["1"]})
        self.assertIn("for the node, and for job 1.", self.on_root("resume", "--job", "2"))
        self.on_root("job", "end")
        self.assertIn("is paused.", self.on_root("resume", "--job", "1"))
        self.assertIn("not paused", self.on_root("resume"))
        self.assertIn("no job's id", self.on_root("pause", "--job", "../x", status=2))

    def test_metrics_do_not_grow_with_the_osts_or_fall_with_an_unmount(self):
        for index in range(2, 50):
            Osc(self.root, index)
        metrics = self.folder / "weir.prom"
        self.start("--metrics", metrics)
        self.await_action("keep")
        rpcs = int(self.osc.rpcs)
        self.load.__exit__()
        for file in ("stats", "active"):
            shutil.rmtree(self.osc.path(file).parent)
        self.await_action("unmount")
        self.stop()
        values = dict(line.split() for line in metrics.read_text().splitlines() if line[0] != "#")
        self.assertLess(len(values), 50)
        self.assertEqual(
            values['weir_tune_setting{filesystem="my-fs",type="osc",knob="max_dirty_mb"}'], "64"
        )
        self.assertGreater(
            int(values['weir_tune_rpcs_total{filesystem="my-fs",way="read"}']), rpcs / 4
        )

    def test_an_experiment_shows_the_gain(self):
        self.start("--interval", "20ms", "--experiment", "500ms")
        self.await_action("period", count=20)
        self.stop()
        (row,) = self.json("report", self.log)["gains"]
        self.assertEqual(
            (row["filesystem"], row["work"], row["verdict"]), ("my-fs", "small_reads", "gain")
        )
        self.assertIn("untuned period", self.await_action("restore")["reason"])


if __name__ == "__main__":
    unittest.main()
