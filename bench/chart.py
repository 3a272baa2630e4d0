#!/usr/bin/env python3
"""Draws the summary that bench/run prints as an SVG chart: bench/run ... | bench/chart.py"""

import re
import sys
from html import escape

LEFT, ROW, TOP, PIXELS_A_RATIO = 110, 24, 34, 100
SUMMARY_ROW = re.compile(r"^  (\S+) +([\d.]+) +([\d.]+)-([\d.]+)$", re.MULTILINE)


def x_of(ratio: float) -> float:
    return round(LEFT + ratio * PIXELS_A_RATIO, 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(rows: list[tuple[str, float, float, float]]) -> str:
    last_tick = max(int(max(highest for *_, highest in rows)) + 1, 4)  # room for the title
    width, bottom = x_of(last_tick) + 30, TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 26}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 20, "Times Embree: geometric mean of the scenes, and their range"),
    ]
    for index, (name, mean, lowest, highest) in enumerate(rows):
        y = TOP + ROW * index + ROW // 2
        parts += [
            f'<path d="M{LEFT} {y}H{x_of(mean)}" stroke="#8fc7a0" stroke-width="18"/>',
            f'<path d="M{x_of(lowest)} {y}H{x_of(highest)}" stroke="#24452e"/>',
            text(LEFT - 8, y + 4, name, "end"),
            text(LEFT + 6, y + 4, f"{mean:.1f}"),
        ]
    parts.append(f'<path d="M{x_of(1)} {TOP}V{bottom}" stroke="#b03030" stroke-dasharray="4"/>')
    parts += [text(x_of(tick), bottom + 16, str(tick), "middle") for tick in range(last_tick + 1)]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    summary = sys.stdin.read().partition("geometric mean of the scenes")[2]
    rows = [
        (name, float(mean), float(lowest), float(highest))
        for name, mean, lowest, highest in SUMMARY_ROW.findall(summary)
    ]
    if not rows:
        raise SystemExit("the input has no summary: run the benchmark on two scenes or more")
    print(chart(rows))


if __name__ == "__main__":
    main()
