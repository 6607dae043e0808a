"""The real daemon, on a tree of plain files whose counters answer to its knobs."""

import json
import signal
import subprocess
import time

from commands import Case, command
from tune_driver.client import Load, Osc


class DaemonCase(Case):
    def setUp(self):
        super().setUp()
        self.root, self.log = self.folder / "root", self.folder / "log"
        self.state = self.root / "run/weir-tune/state.json"
        self.osc, self.idle = Osc(self.root, 0), Osc(self.root, 1)
        self.osc.busy = True
        self.load = Load([self.osc], 0.004)
        self.load.start()
        self.addCleanup(self.load.__exit__)

    def start(self, *options):
        self.spawn("run", "--root", self.root, "--interval", "50ms", "--log", self.log, *options)

    def spawn(self, *arguments):
        self.log.write_text("")
        self.daemon = subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True)
        self.addCleanup(self.daemon.__exit__, None, None, None)
        self.addCleanup(self.daemon.kill)
        self.await_action("start")

    def stop(self, number=signal.SIGTERM):
        self.daemon.send_signal(number)
        warnings = self.daemon.communicate(timeout=30)[1]
        self.assertEqual(self.daemon.returncode, -9 * (number == signal.SIGKILL), warnings)
        return warnings

    def wait_for(self, condition):
        deadline = time.monotonic() + 40
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, self.log.read_text())
            time.sleep(0.01)
        return result

    def entries(self, action, osc=None):
        found = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [
            e for e in found if e["action"] == action and (not osc or e.get("device") == osc.name)
        ]

    def await_action(self, action, osc=None, count=1):
        return self.wait_for(lambda: self.entries(action, osc)[count - 1 :])[0]

    def kill_while_changed(self):
        """With one step to take, and none to take back."""
        bounds = ("--bound", "max_rpcs_in_flight=16:16", "--bound", "max_pages_per_rpc=off")
        self.start(*bounds)
        self.await_action("bound")
        self.wait_for(lambda: '"current":16' in self.state.read_text())
        self.stop(signal.SIGKILL)
        self.assertEqual(self.osc["max_rpcs_in_flight"], 16)

    def on_root(self, form, *options, **more):
        return self.tune(form, *options, "--root", self.root, **more)
