"""What a tuning found."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

TABLE_ROWS = 10


class Variant(NamedTuple):
    parameters: dict[str, Any]
    outcome: str  # "ok", or how it failed, such as "wrong" or "crashed"
    reason: str
    time_us: float | None
    block: tuple[int, ...]
    grid: tuple[int, ...]
    registers: int


class Comparison(NamedTuple):
    """The winner and `compare_with`, timed in turn."""

    name: str
    time_us: float
    winner_us: float

    @property
    def speedup(self) -> float:
        """Above 1 if the winner is the faster."""
        return self.time_us / self.winner_us

    def __str__(self) -> str:
        return f"{self.name} takes {self.time_us:.2f} us, and the winner {self.winner_us:.2f} us: {self.speedup:.2f}x"


def _variant(record: dict[str, Any]) -> Variant:
    shapes = {"block": tuple(record["block"]), "grid": tuple(record["grid"])}
    return Variant(**{**{field: record[field] for field in Variant._fields}, **shapes})


def settings_text(values: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())


class Result:
    """One run. `record` has all of it, with the fields of docs/json.md."""

    def __init__(self, text: str, summary: str) -> None:
        self.record: dict[str, Any] = json.loads(text)
        self.variants = [_variant(record) for record in self.record["variants"]]
        self.best = _variant(self.record["best"]) if self.record["best"] else None
        self.baseline = _variant(self.record["baseline"]) if self.record["baseline"] else None
        self.ties = [_variant(record) for record in self.record["ties"]]
        self.speedup: float | None = self.record["speedup"]
        self.warnings: list[str] = self.record["warnings"]
        self.checked_on: list[str] = self.record["checked_on"]
        self.comparison: Comparison | None = None
        self._summary = summary

    def __repr__(self) -> str:
        return self._summary + (f"Compared  {self.comparison}\n" if self.comparison else "")

    def headline(self) -> str:
        """The winner, in one line."""
        if not self.best:
            return "no variant passed"
        gain = f", {self.speedup:.2f}x the baseline's speed" if self.speedup else ""
        return f"{settings_text(self.best.parameters)} takes {self.best.time_us:.2f} us{gain}".lstrip()

    def _repr_html_(self) -> str:
        from html import escape

        def row(tag: str, *cells: object) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

        def remark(variant: Variant) -> str:
            kinds: dict[str, list[Any]] = {"winner": [self.best], "tied": self.ties, "baseline": [self.baseline]}
            return ", ".join(kind for kind, members in kinds.items() if variant in members) or variant.reason

        passed = sorted((v for v in self.variants if v.time_us), key=lambda v: (v != self.best, v.time_us))
        failed = [variant for variant in self.variants if not variant.time_us]
        shown = passed[:TABLE_ROWS] + [v for v in passed[TABLE_ROWS:] if v == self.baseline] + failed[:TABLE_ROWS]
        rows = [row("th", *self.variants[0].parameters, "time (us)", "registers", "")] if shown else []
        for variant in shown:
            time = f"{variant.time_us:.2f}" if variant.time_us else variant.outcome
            rows.append(row("td", *variant.parameters.values(), time, variant.registers, remark(variant)))
        record = self.record
        title = f"{record['space']} {settings_text(record['problem'])} on {record['device']['name']}: {self.headline()}"
        notes = [
            *([str(self.comparison)] if self.comparison else []),
            f"{len(passed)} of {len(self.variants)} variants passed, checked against {record['reference']}.",
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
        paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
        return f"<p><b>{escape(title)}</b></p><table>{''.join(rows)}</table>{paragraphs}"
