"""Writes figures into the tables of docs/performance.md, and draws the chart from those tables."""

import math
import re
from pathlib import Path

import catalogue

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"
CHART = PAGE.with_name("beside-skynet.svg")
ROW_PX, LEFT_PX, DOUBLING_PX = 20, 190, 95


def ratio(name: str, ours: float, theirs: float) -> float:
    """Above 1 when Skyloom is ahead."""
    return theirs / ours if catalogue.ALL[name].lower_is_better else ours / theirs


def compared_row(name: str, what: str, ours: float, theirs: float) -> str:
    unit = catalogue.ALL[name].unit
    return f"| `{name}` | {what} | {unit} | {ours:,.0f} | {theirs:,.0f} | {ratio(name, ours, theirs):.2f} |"


def own_row(name: str, figure: float) -> str:
    workload = catalogue.ALL[name]
    return f"| `{name}` | {workload.what} | {figure:,.{0 if figure >= 1000 else 2}f}{workload.unit} |"


def table(page: str, heading: str) -> re.Match[str]:
    """Its first group is the rows of the first table under that heading."""
    found = re.search(rf"^## {heading}\n(?:.*\n)*?\|---.*\n((?:\|.*\n)*)", page, re.M)
    assert found, f"{PAGE} has no table under {heading}"
    return found


def rows_of(page: str, heading: str) -> dict[str, str]:
    return {row.split("`")[1]: row for row in table(page, heading)[1].splitlines()}


def write_row(heading: str, name: str, row: str) -> None:
    page = PAGE.read_text()
    rows, (start, end) = rows_of(page, heading) | {name: row}, table(page, heading).span(1)
    page = page[:start] + "".join(f"{rows[name]}\n" for name in catalogue.ALL if name in rows) + page[end:]
    PAGE.write_text(page)
    CHART.write_text(chart({name: float(row.split("|")[-2]) for name, row in rows_of(page, "Beside Skynet").items()}))


def chart(ratios: dict[str, float]) -> str:
    """Bars on a logarithmic scale, so that a loss is as long as the same gain."""
    def x_of(value: float) -> float:
        return round(LEFT_PX + DOUBLING_PX * math.log2(value), 1)

    bottom, width = 30 + ROW_PX * len(ratios), x_of(max(32, *ratios.values())) + 45
    shapes = [f'<rect width="{width}" height="{bottom + 25}" fill="white"/>',
              '<text x="10" y="18" font-weight="bold">Skyloom over Skynet: to the right of 1 it is ahead</text>']
    for mark in (1, 2, 4, 8, 16, 32):
        shapes += [f'<path d="M{x_of(mark)} 28V{bottom}" stroke="{"#444" if mark == 1 else "#ddd"}"/>',
                   f'<text x="{x_of(mark)}" y="{bottom + 15}" text-anchor="middle">{mark}</text>']
    for position, (name, value) in enumerate(sorted(ratios.items(), key=lambda item: -item[1])):
        top, (left, right) = 32 + ROW_PX * position, sorted((x_of(1), x_of(value)))
        colour = "#2b7bba" if value >= 1 else "#d95f02"
        shapes += [f'<text x="10" y="{top + 12}">{name}</text>',
                   f'<rect x="{left}" y="{top}" width="{right - left:.1f}" height="15" fill="{colour}"/>',
                   f'<text x="{right + 5:.1f}" y="{top + 12}">{value:.2f}</text>']
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 25}" font-family="sans-serif"'
    return "\n".join([f'{head} font-size="13">', *shapes, "</svg>\n"])
