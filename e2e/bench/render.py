"""Turns saved results into a Markdown table and an SVG chart."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape

from e2e.bench.trial import Contender
from e2e.harness.api import Json

_NAMES: dict[Contender, str] = {
    "ours": "raycontroller",
    "peer": "KubeRay",
    "tuned": "KubeRay, tuned",
    "floor": "Floor",
}
_COLOURS = {"ours": "#0969da", "peer": "#57606a", "tuned": "#afb8c1", "floor": "#2da44e"}

# The chart's layout, in pixels.
_WIDTH, _MARGIN, _LABELS, _LONGEST_BAR, _LINE = 720, 16, 110, 470, 18


@dataclass(frozen=True)
class Summary:
    values: list[float]
    at_least: bool

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def brief(self, unit: str) -> str:
        return f"{'over ' if self.at_least else ''}{_number(self.median)} {unit}".strip()

    def with_range(self, unit: str) -> str:
        low, high = _number(min(self.values)), _number(max(self.values))
        if len(self.values) == 1:
            return f"{self.brief(unit)} (one run)"
        return self.brief(unit) + (f" ({low} to {high})" if low != high else "")


@dataclass(frozen=True)
class Line:
    title: str
    unit: str
    summaries: dict[Contender, Summary]

    def gain_over(self, other: Contender) -> str:
        """How many times our figure goes into the other's."""
        ours, theirs = self.summaries.get("ours"), self.summaries.get(other)
        if not (ours and theirs and ours.median) or ours.at_least:
            return ""
        return f"{'over ' if theirs.at_least else ''}{theirs.median / ours.median:.2f}x"


def lines(results: Iterable[Json]) -> Iterator[Line]:
    for result in results:
        note = "" if result["scale"] == 1 else f" (at {result['scale']:g} of the size)"
        for key, figure in result["figures"].items():
            summaries = {
                contender: Summary([s["value"] for s in found], any("at_least" in s for s in found))
                for contender in _NAMES
                if (found := [run[key] for run in result["runs"].get(contender, []) if key in run])
            }
            if summaries:
                yield Line(figure["title"] + note, figure["unit"], summaries)


def table(all_lines: Iterable[Line]) -> str:
    header = ["Median (range); less is better", *_NAMES.values(), "Gain", "Gain on tuned"]
    rows = [header, ["---"] * len(header)]
    for line in all_lines:
        cells = {name: summary.with_range(line.unit) for name, summary in line.summaries.items()}
        gains = [line.gain_over("peer"), line.gain_over("tuned")]
        rows.append([line.title, *(cells.get(name, "") for name in _NAMES), *gains])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def chart(all_lines: Iterable[Line]) -> str:
    """A group of bars, on a scale of its own, for each figure that compares something."""
    shapes, y = [], _MARGIN
    for line in all_lines:
        longest = max(summary.median for summary in line.summaries.values())
        if len(line.summaries) < 2 or not longest:
            continue
        y += _LINE
        shapes.append(f'<text x="{_MARGIN}" y="{y}" font-weight="600">{escape(line.title)}</text>')
        for contender, summary in line.summaries.items():
            y += _LINE
            left, length = _MARGIN + _LABELS, max(1, round(_LONGEST_BAR * summary.median / longest))
            shapes += [
                f'<text x="{_MARGIN}" y="{y}">{_NAMES[contender]}</text>',
                f'<rect x="{left}" y="{y - 11}" width="{length}" height="13" '
                f'fill="{_COLOURS[contender]}"/>',
                f'<text x="{left + length + 6}" y="{y}">{escape(summary.brief(line.unit))}</text>',
            ]
        y += _LINE // 2
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + _MARGIN}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
