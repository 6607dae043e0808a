"""The results as Markdown and as JSON."""

from __future__ import annotations

import json
import statistics
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from .figures import Cell, Series, Verdict, judge, series_of
from .measure import Measurements
from .model import Section

_METHOD = (
    "A ratio is the peer's time over Weir's, so above 1 Weir is faster. Times run from open to "
    "close on the slowest rank, and every byte is checked. The contenders take turns; a cell is "
    "the median of the rounds' ratios. A row names the shape, its block and the file's size, in "
    "bytes."
)
_SHARED_LEGEND = (
    "Seconds come with the requests of the first round's timed step: data+metadata, and where they "
    "are counted, +locks+callbacks. "
    "A peer that was cut off counts at its limit, and one that gave wrong bytes at its time."
)


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 100)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _all_series(results: Measurements, section: Section) -> list[Series]:
    found = (series_of(results, comparison, section.cases) for comparison in section.comparisons)
    return [series for series in found if series.cells]


def _verdicts(results: Measurements, sections: Sequence[Section]) -> list[Verdict]:
    return [judge(results, section, target) for section in sections for target in section.targets]


def _notes(results: Measurements) -> list[str]:
    absent = sorted(contender.name for contender in results.absent)
    return [
        *(f"Left out, since its MPI was not found: {name}" for name in absent),
        *(f"Skipped: {reason}" for reason in results.skips),
        *(f"Failed: {run}" for run in results.failures),
    ]


def _summary(series: Series) -> str:
    worst = series.worst
    mean = "" if series.comparison.measures_memory else f"geometric mean {_number(series.mean)}, "
    caveat = " (at most, since Weir was cut off)" if series.is_upper_bound else ""
    return (
        f"- {series.comparison.title}{'' if series.complete else ' (incomplete)'}{caveat}: "
        f"{mean}worst {_number(worst.value)} ({worst.case}, {worst.step.replace('-', ' ')})"
    )


def _effort(cell: Cell, name: str) -> str:
    seconds = f"{statistics.median(cell.seconds[name]):.3f}"
    served = cell.requests.get(name)
    counts = f" ({served})" if served else ""
    return f"over {seconds}" if name in cell.cut_off else seconds + counts


def _request_row(cell: Cell, subject: str) -> list[str]:
    peers = (name for name in cell.seconds if name != subject)
    best = min(peers, key=lambda name: statistics.median(cell.seconds[name]))
    bound = "under " if subject in cell.cut_off else "over " if best in cell.cut_off else ""
    remarks = [f"{name} cut off at {max(cell.seconds[name]):.1f} s" for name in cell.cut_off]
    remarks += [f"{name} gave wrong bytes" for name in cell.wrong]
    return [
        cell.case,
        cell.step.replace("-", " "),
        bound + _number(cell.value),
        _effort(cell, subject),
        f"{best} {_effort(cell, best)}",
        "; ".join(remarks),
    ]


def _request_table(series: Series) -> str:
    subject = series.comparison.subject.name
    rows = (_request_row(cell, subject) for cell in series.cells)
    header = (series.comparison.title, "Step", "Ratio", subject, "Faster peer", "")
    return table(header, rows)


def _ratio_blocks(section: Section, all_series: Sequence[Series]) -> list[str]:
    steps = [step.split("-") for case in section.cases for step in case.steps]
    variants, operations = (list(dict.fromkeys(parts)) for parts in zip(*steps))

    header, rows = [""], [[case.label] for case in section.cases]
    for series in all_series:
        values = {(cell.case, cell.step): cell.value for cell in series.cells}
        for variant in variants:
            title = series.comparison.title
            header.append(f"{title}: {variant}" if len(variants) > 1 else title)
            for row in rows:
                found = (values.get((row[0], f"{variant}-{name}")) for name in operations)
                row.append(" / ".join(map(_number, found)))
    legend = f" Cells give {' / '.join(operations)}." if len(operations) > 1 else ""
    return [_paragraph(section.explanation + legend), table(header, rows)]


def _section_blocks(results: Measurements, section: Section) -> list[str]:
    heading = f"### {section.title}"
    all_series = _all_series(results, section)
    if not all_series:
        return [heading, "Nothing could be measured."]
    local = [series for series in all_series if not series.comparison.subject.cluster]
    blocks = _ratio_blocks(section, local) if local else [_paragraph(section.explanation)]
    if shared := [series for series in all_series if series.comparison.subject.cluster]:
        blocks += [_paragraph(_SHARED_LEGEND), *map(_request_table, shared)]
    return [heading, *blocks, "\n".join(map(_summary, all_series))]


def as_markdown(results: Measurements, sections: Sequence[Section], setup: dict[str, str]) -> str:
    blocks = [_paragraph(_METHOD), table(list(setup), [list(setup.values())])]
    for section in sections:
        blocks += _section_blocks(results, section)
    if verdicts := _verdicts(results, sections):
        rows = ((v.section, v.figure, v.required, _number(v.measured), v.outcome) for v in verdicts)
        blocks += ["### Targets", table(("Section", "Figure", "Target", "Measured", ""), rows)]
    if notes := _notes(results):
        blocks += ["### Not measured", "\n".join(f"- {note}" for note in notes)]
    return "\n\n".join(blocks)


def _series_record(series: Series) -> dict[str, object]:
    is_memory = series.comparison.measures_memory
    return {
        "title": series.comparison.title,
        "unit": "MiB" if is_memory else "ratio",
        "complete": series.complete,
        "upper_bound": series.is_upper_bound,
        "geometric_mean": None if is_memory else series.mean,
        "worst": series.worst.value,
        "cells": [asdict(cell) for cell in series.cells],
    }


def as_json(results: Measurements, sections: Sequence[Section], setup: dict[str, str]) -> str:
    document = {
        "setup": {name.lower().replace(" ", "_"): value for name, value in setup.items()},
        "sections": {
            section.name: [_series_record(series) for series in _all_series(results, section)]
            for section in sections
        },
        "targets": [asdict(verdict) for verdict in _verdicts(results, sections)],
        "not_measured": _notes(results),
    }
    return json.dumps(document, indent=2)
