"""Keeps figures as JSON, and draws tables and a chart from them."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from bench.model import OURS, Figure, Measure, Suite

SERVERS = (OURS, "redis", "valkey")
COLUMNS = {"Row": -44, "Load": 6, "Unit": -10, "redkite": 7, "Redis": 7, "Valkey": 7, "Ratio": 6}
COLUMNS |= {"Target": -14, "Wall ops/s, peer's": 18, "p99 µs, peer's": 14}


def load(folder: Path, suite: Suite) -> list[Figure]:
    path = folder / f"{suite.name}.json"
    records = json.loads(path.read_text()) if path.exists() else []
    figures = [Figure(**record | {"measure": Measure(**record["measure"])}) for record in records]
    order = {row.name: index for index, row in enumerate(suite.rows)}
    return sorted((f for f in figures if row_of(f) in order), key=lambda figure: order[row_of(figure)])


def row_of(figure: Figure) -> str:
    return figure.name.partition(": ")[0]


def store(folder: Path, suite: Suite, fresh: Sequence[Figure]) -> None:
    """Replaces one row's figures. Each compares servers within one run, so rows may be rerun singly."""
    kept = [figure for figure in load(folder, suite) if row_of(figure) != row_of(fresh[0])]
    records = [asdict(figure) for figure in [*kept, *fresh]]
    (folder / f"{suite.name}.json").write_text(json.dumps(records, indent=1))


def number(value: float | None) -> str:
    if value is None:
        return "-"
    if value >= 1e6:
        return f"{value / 1e6:.2f}M"
    if value >= 1e4:
        return f"{value / 1e3:.0f}k"
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def verdict(measure: Measure, value: float | None) -> str:
    if measure.goal is None or value is None:
        return ""
    met = value <= measure.goal if measure.lower_is_better else value >= measure.goal
    bound = f"{'≤' if measure.lower_is_better else '≥'} {measure.goal:.3g}{'' if measure.absolute else 'x'}"
    return bound if met else f"{bound} MISSED"


def line(cells: Iterable[str]) -> str:
    pairs = zip(cells, COLUMNS.values(), strict=True)
    return "| " + " | ".join(c.ljust(-width) if width < 0 else c.rjust(width) for c, width in pairs) + " |"


def heading(suite: Suite) -> str:
    rule = ("-" * -width if width < 0 else "-" * (width - 1) + ":" for width in COLUMNS.values())
    return f"\n## {suite.name}\n\n{line(COLUMNS)}\n{line(rule)}"


def row(figure: Figure) -> str:
    if figure.failure:
        return f"| {figure.name:44} | FAILED: {' '.join(figure.failure.split())[:200]} |"
    ratio = None if figure.measure.absolute else figure.ratio
    details = [figure.details[name] for name in (OURS, figure.peer) if name in figure.details]
    return line(
        [
            figure.name,
            figure.shape,
            figure.measure.unit,
            *(number(figure.values.get(name)) for name in SERVERS),
            "" if ratio is None else f"{ratio:.2f}",
            verdict(figure.measure, figure.values[OURS] if figure.measure.absolute else ratio),
            *(", ".join(number(detail[key]) for detail in details) for key in ("per_second", "p99_us")),
        ]
    )


def ranked(figures: Sequence[Figure]) -> list[tuple[float, Figure]]:
    """The ratios that make up a suite's mean, worst first. All point the way of the first."""
    rated = [(f.ratio, f) for f in figures if f.ratio and f.in_mean and not f.measure.absolute]
    lower = bool(rated) and rated[0][1].measure.lower_is_better
    alike = [pair for pair in rated if pair[1].measure.lower_is_better == lower]
    return sorted(alike, key=lambda pair: pair[0], reverse=lower)


def summary(suite: Suite, figures: Sequence[Figure]) -> str:
    measured = len({row_of(figure) for figure in figures if not figure.failure})
    text = f"\n{suite.name}: {measured} of {len(suite.rows)} rows measured."
    if len(ratios := ranked(figures)) > 1:
        mean, (worst, figure) = statistics.geometric_mean(ratio for ratio, _ in ratios), ratios[0]
        mean_verdict = verdict(replace(figure.measure, goal=suite.mean_goal), mean) or "no target"
        worst_verdict = verdict(figure.measure, worst) or "no target"
        text += f" Geometric mean {mean:.2f}x ({mean_verdict}); worst {worst:.2f}x, {figure.name} ({worst_verdict})."
    return text


def chart(bars: Sequence[tuple[str, float]]) -> str:
    left, width, step = 190, 440, 26
    unit = width / max([1.0, *(ratio for _, ratio in bars)])
    height = 60 + step * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}" font-family="sans-serif" '
        'font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">Operations per server CPU-second; the better of Redis and Valkey is 1x</text>',
    ]
    for index, (name, ratio) in enumerate(bars):
        y = 36 + step * index
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{name}</text>',
            f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="19" fill="#c0392b"/>',
            f'<text x="{left + max(ratio, 1) * unit + 6:.0f}" y="{y + 14}">{ratio:.2f}x</text>',
        ]
    parts += [
        f'<path d="M{left + unit:.0f} 30V{height - 24}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{left + unit:.0f}" y="{height - 8}" text-anchor="middle">1x</text></svg>\n',
    ]
    return "\n".join(parts)


def publish(folder: Path, suites: Sequence[Suite]) -> None:
    """Writes results.md and chart.svg from all the figures in the folder."""
    pages = ["# Benchmark results"]
    bars: list[tuple[str, float]] = []
    for suite in suites:
        if not (figures := load(folder, suite)):
            continue
        pages += [heading(suite), *map(row, figures), summary(suite, figures)]
        rates = [(f"{suite.name}: {f.name}", ratio) for ratio, f in ranked(figures) if f.details]
        if len(rates) > 3:
            rates = [(f"{suite.name} (mean of {len(rates)})", statistics.geometric_mean(r for _, r in rates))]
        bars += reversed(rates)
    (folder / "results.md").write_text("\n".join(pages) + "\n")
    (folder / "chart.svg").write_text(chart(bars))
