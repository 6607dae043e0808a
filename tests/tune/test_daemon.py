"""What the daemon promises: it restores, yields, and says what is wrong."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import unittest

from commands import BUILD, SHIPPED, command
from daemon_case import DaemonCase
from tune_driver.client import KNOBS, Mdc, Osc


class Daemon(DaemonCase):
    def test_it_tunes_every_release_and_restores_on_a_signal(self):
        old = [Osc(self.root, 2, "2.10"), Osc(self.root, 3, "2.15")]
        for osc in old:
            osc.busy = True
        self.load.oscs += old
        untouched = self.idle.path("max_rpcs_in_flight").stat().st_mtime_ns
        for number in (signal.SIGTERM, signal.SIGINT):
            self.start()
            for osc in self.load.oscs:
                self.assertIn("throughput +", self.await_action("keep", osc)["reason"])
            self.assertEqual(self.stop(number), "")
            self.assertEqual([osc.knobs() for osc in self.load.oscs], 3 * [KNOBS])
            self.assertFalse(self.state.exists())
        self.assertEqual(self.idle.path("max_rpcs_in_flight").stat().st_mtime_ns, untouched)

    def test_restore_after_a_kill(self):
        self.kill_while_changed()
        self.assertIn("8>16", self.on_root("status"))
        self.assertIn("was killed", self.warnings)
        self.assertIn("1 device", self.on_root("restore"))
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.assertIn("nothing to restore", self.on_root("restore"))

    def test_the_next_start_restores_too(self):
        self.kill_while_changed()
        self.osc.busy = False
        self.start()
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.assertIn("earlier run", self.stop())

    def test_restore_spares_what_was_set_since(self):
        self.kill_while_changed()
        self.osc["max_rpcs_in_flight"] = 5
        self.on_root("restore")
        self.assertEqual(self.osc["max_rpcs_in_flight"], 5)

    def test_a_kill_between_two_writes(self):
        self.kill_while_changed()
        under_way = self.state.read_text().replace('"intended":16', '"intended":32')
        for found, restored in ((128, 64), (0, 0)):  # Lustre's doing, and an administrator's
            self.state.write_text(under_way)
            self.osc["max_rpcs_in_flight"], self.osc["max_dirty_mb"] = 32, found
            self.on_root("restore")
            self.assertEqual(self.osc.knobs(), {**KNOBS, "max_dirty_mb": restored})

    def test_what_a_reconnect_does_to_the_cache_is_no_ones_choice(self):
        self.osc["max_dirty_mb"] = 40
        self.kill_while_changed()
        self.osc.connect(generation=2)
        self.osc["max_dirty_mb"] = 64
        self.on_root("restore")
        self.assertEqual(self.osc.knobs(), {**KNOBS, "max_dirty_mb": 40})

    def test_a_state_of_format_1_as_first_released(self):
        mount = self.root / "sys/fs/lustre/llite/my-fs-ff00"
        mount.mkdir(parents=True)
        changed = {"max_read_ahead_mb": 128, "max_read_ahead_per_file_mb": 128}
        others = {"max_read_ahead_whole_mb": 4, "statahead_max": 32}
        for name, value in {**changed, **others}.items():
            (mount / name).write_text(f"{value}\n")
        claim = {"original": 64, "current": 128, "intended": 128, "yielded": False}
        device = {"type": "llite", "name": mount.name, "generation": -1}
        devices = [{**device, "knobs": dict.fromkeys(changed, claim)}]
        self.state.parent.mkdir(parents=True)
        self.state.write_text(
            json.dumps({"format": "weir-tune-state", "version": 1, "devices": devices})
        )
        self.assertIn("1 device", self.on_root("restore"))
        found = {file.name: int(file.read_text()) for file in mount.iterdir()}
        self.assertEqual(found, {**dict.fromkeys(changed, 64), **others})

    def tune_metadata(self, server_limit):
        self.osc.busy = False
        mdc = Mdc(self.root, server_limit)
        mdc.busy = True
        self.load.oscs.append(mdc)
        self.start()
        self.wait_for(
            lambda: any(
                e["to"]["max_mod_rpcs_in_flight"] == server_limit for e in self.entries("keep", mdc)
            )
        )
        self.stop(signal.SIGKILL)
        self.assertEqual(mdc.knobs(), {"max_rpcs_in_flight": 21, "max_mod_rpcs_in_flight": 20})
        return mdc

    def test_an_mdc_goes_up_to_its_servers_limit_and_is_restored(self):
        mdc = self.tune_metadata(20)
        (shown,) = json.loads(self.on_root("status", "--json"))["mdcs"]
        self.assertEqual((shown["original"], shown["max_mod_rpcs"]), (Mdc.settings, 20))
        self.on_root("restore")
        self.assertEqual(mdc.knobs(), Mdc.settings)

    def test_what_lustre_makes_of_anothers_write_to_an_mdc(self):
        mdc = self.tune_metadata(20)
        state = self.state.read_text()
        # Lustre keeps the second below the first.
        for found, restored in (((16, 15), (16, 7)), ((4, 3), (4, 3)), ((21, 12), (13, 12))):
            self.state.write_text(state)
            mdc["max_rpcs_in_flight"], mdc["max_mod_rpcs_in_flight"] = found
            self.on_root("restore")
            self.assertEqual(tuple(mdc.knobs().values()), restored)

    def test_a_knob_that_is_out_of_sight_keeps_its_original(self):
        self.kill_while_changed()
        self.load.__exit__()
        knob = self.osc.path("max_rpcs_in_flight")
        knob.rename(self.folder / "hidden")
        self.assertIn("the originals stay", self.on_root("restore", status=1))
        (self.folder / "hidden").rename(knob)
        self.on_root("restore")
        self.assertEqual(self.osc.knobs(), KNOBS)

    def test_a_damaged_or_newer_state_is_not_overwritten(self):
        self.kill_while_changed()
        sound = self.state.read_text()
        newer = sound.replace('"version":1', '"version":2')
        for text, message in ((sound[:50], "damaged state"), (newer, "newer Weir")):
            self.state.write_text(text)
            self.assertIn(message, self.on_root("run", status=1))
            self.assertEqual(self.state.read_text(), text)

    def test_a_second_copy_is_refused(self):
        self.start()
        for form in ("run", "restore"):
            self.assertIn("already running", self.on_root(form, status=1))
        self.on_root("run", "--dry-run", "--duration", "100ms")

    def test_a_stalled_reader_of_the_log_holds_nothing_up(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)))
        self.log.touch()
        arguments = command("run", "--root", self.root, "--interval", "50ms")
        with subprocess.Popen(
            arguments, stdout=writer, stderr=subprocess.PIPE, text=True
        ) as self.daemon:
            os.close(writer)
            try:
                self.wait_for(lambda: self.osc.knobs() != KNOBS)
                self.assertIn("being lost", self.stop())
            finally:
                self.daemon.kill()
        self.assertEqual(self.osc.knobs(), KNOBS)

    def test_a_dry_run_writes_nothing(self):
        self.start("--dry-run")
        entry = self.await_action("try", count=2)
        self.assertEqual((entry["from"], entry["dry_run"]), (KNOBS, True))
        self.assertNotEqual(entry["to"], KNOBS)
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.assertFalse((self.root / "run").exists())

    def test_it_yields(self):
        self.start()
        self.await_action("keep")
        self.osc["max_dirty_mb"] = 7
        self.assertIn("max_dirty_mb", self.await_action("yield")["reason"])
        self.wait_for(lambda: "7*" in self.on_root("status"))
        self.stop()
        self.assertEqual(self.osc.knobs(), {**KNOBS, "max_dirty_mb": 7})

    def test_mounts_evictions_and_cleared_counters(self):
        self.start()
        self.await_action("try")
        self.osc.start += 1
        self.assertIn("cleared", self.await_action("skip")["reason"])
        self.osc.connect(generation=2)
        self.assertIn("reconnected", self.await_action("skip", count=2)["reason"])
        self.osc.connect("EVICTED", 2)
        self.assertIn("lost its server", self.await_action("skip", count=3)["reason"])
        later = Osc(self.root, 0, mount="ff01")
        later.busy = True
        self.load.oscs.append(later)
        self.await_action("try", later)
        for file in ("stats", "active"):
            shutil.rmtree(self.idle.path(file).parent)
        self.await_action("unmount", self.idle)
        self.assertEqual(self.stop(), "")

    def test_a_garbled_file_skips_its_osc_with_one_warning(self):
        self.idle["stats"] = "\x1b[2Jnonsense"
        self.start()
        self.await_action("keep")
        (warning,) = self.stop().splitlines()
        self.assertEqual(len(self.entries("skip", self.idle)), 1)
        self.assertIn(f"{self.idle.name}: stats does not parse", warning)
        self.assertNotIn("\x1b", warning)
        shown = json.loads(self.on_root("status", "--json"))
        self.assertEqual([osc["name"] for osc in shown["oscs"]], [self.osc.name])

    def test_sighup_takes_a_new_model_unless_it_is_damaged(self):
        model = self.folder / "model"
        shutil.copy(SHIPPED / "model.json", model)
        self.start("--model", model)
        self.daemon.send_signal(signal.SIGHUP)
        self.await_action("reload")
        model.write_text(model.read_text().replace("0.1", "0.2", 1))
        self.daemon.send_signal(signal.SIGHUP)
        self.assertIn("checksum", self.await_action("keep_model")["reason"])
        self.await_action("keep")
        self.stop()
        self.assertIn("damaged model", self.on_root("run", "--model", model, status=1))

    def test_metrics_and_recording(self):
        metrics, samples = self.folder / "weir.prom", self.folder / "samples"
        self.start("--metrics", metrics, "--metrics-by", "device", "--record", samples)
        self.await_action("keep")
        self.stop()
        self.assertEqual(metrics.stat().st_mode & 0o777, 0o644)
        lines = [line.split() for line in metrics.read_text().splitlines()]
        values = {line[0]: float(line[1]) for line in lines if line[0] != "#"}
        self.assertEqual(
            values[f'weir_tune_setting{{device="{self.osc.name}",knob="max_dirty_mb"}}'], 64
        )
        self.assertGreater(values['weir_tune_decisions_total{action="keep"}'], 0)
        self.assertGreater(self.json("eval", samples)["all"]["read"]["samples"], 0)

    def collect(self, *options):
        """Starts it, and gives a function that waits for its first sample and stops it."""
        samples = self.folder / "samples"
        common = ("--root", self.root, "-o", samples, "--interval", "50ms", "--log", self.log)
        self.spawn("collect", *common, *options)
        return lambda: (self.wait_for(lambda: samples.read_text().count("\n") > 1), self.stop())

    def test_collecting_under_jobs(self):
        self.collect("--live", "--duration", "1h", "--floor", "1%")()
        self.assertEqual(self.osc.knobs(), KNOBS)
        self.assertIn("is in use", self.on_root("collect", "--dir", ".", "-o", "x", status=1))

    def test_collecting_under_fio(self):
        if not shutil.which("fio"):
            self.skipTest("no fio")
        self.osc.busy = False
        place = self.folder / "a:b"
        place.mkdir()
        finish = self.collect("--dir", place, "--run-time", "3s", "--size", "2M")
        self.wait_for(lambda: list(place.iterdir()))
        self.osc.busy = True
        finish()
        self.assertEqual((list(place.iterdir()), self.osc.knobs()), ([], KNOBS))
        self.load.__exit__()
        options = ("--dir", place, "-o", "samples")
        refusal = self.on_root("collect", *options, status=1, env={"PATH": "/none"})
        self.assertIn("install it", refusal)
        refusal = self.on_root("collect", *options, "--run-time", "100ms", "--size", "2M", status=1)
        self.assertIn("reached no OSC", refusal)

    def test_watching_shows_rates(self):
        watch = command("status", "--root", self.root, "--watch", "--json", "--duration", "40s")
        with subprocess.Popen(watch, stdout=subprocess.PIPE) as child:
            oscs = (json.loads(line)["oscs"][0] for line in child.stdout)
            self.assertTrue(any(osc["read_bytes_per_second"] for osc in oscs))

    def test_what_is_lacking_is_named(self):
        self.assertIn("no Lustre", self.tune("run", "--root", self.folder, status=1))
        self.load.__exit__()
        shutil.rmtree(self.root / "sys/kernel")
        self.assertIn("mount -t debugfs", self.on_root("run", status=1))
        self.assertIn("1024", self.on_root("status"))
        self.assertIn("debugfs", self.warnings)

    def test_without_root(self):
        self.folder.chmod(0o755)
        for osc in (self.osc, self.idle):
            osc.path("max_rpcs_in_flight").chmod(0o444)
        program = shutil.copy(BUILD / "libexec/weir/weir-tune", self.folder)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        done = subprocess.run(
            [program, "run", "--root", self.root],
            capture_output=True,
            text=True,
            check=False,
            timeout=30,
            **user,
        )
        self.assertIn("as root", done.stderr)


if __name__ == "__main__":
    unittest.main()
