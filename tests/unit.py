"""Usage: unit.py FILE [CLASS[.CASE]...]

Runs a file of unittest's cases, and names those that skip. Exits with 1 if one failed, else with
77 if one skipped; unittest alone would exit with 0.
"""

import sys
import unittest
from pathlib import Path

file = Path(sys.argv[1]).resolve()
sys.path[0] = str(file.parent)
result = unittest.main(file.stem, argv=sys.argv[1:], exit=False).result
for case, reason in result.skipped:
    name = case.id().split()[0].rpartition(".")[2]
    print(f"skipped {name}: {reason}")
if not result.wasSuccessful() or not (result.testsRun or result.skipped):
    sys.exit(1)
sys.exit(77 if result.skipped else 0)
