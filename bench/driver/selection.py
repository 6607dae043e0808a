"""Narrowing sections to some of their cases and steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from .model import Section


def _matches(name: str, globs: Sequence[str]) -> bool:
    return not globs or any(fnmatchcase(name, glob) for glob in globs)


def narrowed(section: Section, case_globs: Sequence[str], step_globs: Sequence[str]) -> Section:
    """No globs select everything. A target stays only if all of its cells do."""
    candidates = (
        replace(case, steps=tuple(step for step in case.steps if _matches(step, step_globs)))
        for case in section.cases
        if _matches(case.label, case_globs)
    )
    cases = tuple(case for case in candidates if case.steps)
    targets = tuple(t for t in section.targets if cases == section.cases or t.case in cases)
    return replace(section, cases=cases, targets=targets)
