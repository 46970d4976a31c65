#!/usr/bin/env python3
"""Prints the figures from measure.py as Markdown tables, and draws them."""

import argparse
import json
import statistics
from itertools import groupby
from pathlib import Path

from engines import AFTER_FOLD, BASELINE, OPENVINO, OURS
from measure import Figures

# "FOLDER/MODEL", and then "ENGINE/THREADS".
Results = dict[str, dict[str, Figures]]

RIVALS = {name: [name, name + AFTER_FOLD] for name in (BASELINE, OPENVINO)}
RIVALS = {"The faster of the two": [*RIVALS[BASELINE], *RIVALS[OPENVINO]], **RIVALS, "IREE": ["IREE"]}


def get_ratio(rows: dict[str, Figures], rival: str, threads: int) -> float | None:
    """Our time over that of the rival's fastest engine. Turns that ran side by side met the same noise."""
    ours = rows[f"{OURS}/{threads}"]["turns"]
    others = [rows[key]["turns"] for engine in RIVALS[rival] if (key := f"{engine}/{threads}") in rows]
    return max((statistics.median(a / b for a, b in zip(ours, turns, strict=True)) for turns in others), default=None)


def get_ratios(results: Results, rival: str, threads: int) -> dict[str, float]:
    return {model: ratio for model, rows in results.items() if (ratio := get_ratio(rows, rival, threads))}


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"### {title}\n")
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(row), "|")
    print()


def spell_threads(threads: int) -> str:
    return f"{threads} thread{'s' * (threads > 1)}"


def print_summary(results: Results, thread_counts: list[int]) -> None:
    table = []
    for folder, members in groupby(results.items(), lambda item: Path(item[0]).parent.name):
        group = dict(members)
        for rival in RIVALS:
            columns = [get_ratios(group, rival, threads).values() for threads in thread_counts]
            if all(columns):
                cells = [f"{statistics.geometric_mean(ratios):.2f} ({max(ratios):.2f})" for ratios in columns]
                table.append([f"{folder}, {len(columns[0])} models", rival, *cells])
    header = ["Models", "Against", *map(spell_threads, thread_counts)]
    print_table("Our time over theirs: geometric mean (worst)", header, table)


def print_models(results: Results, thread_counts: list[int]) -> None:
    table = []
    for model, rows in results.items():
        times: list[float | None] = [
            statistics.median(rows[f"{OURS}/{threads}"]["turns"]) * 1e3 for threads in thread_counts
        ]
        ratios = [[get_ratio(rows, rival, threads) for threads in thread_counts] for rival in (BASELINE, OPENVINO)]
        last = [rows.get(f"{engine}/{thread_counts[-1]}") for engine in (OURS, BASELINE, OPENVINO)]
        table.append(
            [
                model,
                *(" / ".join(f"{value:.2f}" if value else "-" for value in column) for column in [times, *ratios]),
                " / ".join(f"{row['mebibytes']:.0f}" if row else "-" for row in last),
                " / ".join(f"{row['start_seconds']:.1f}" if row else "-" for row in last),
            ]
        )
    print_table(
        "Each model", ["Model", "Our ms", f"Over {BASELINE}", f"Over {OPENVINO}", "MiB", "Seconds to start"], table
    )


def draw(results: Results, thread_counts: list[int], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "nn-mlir"})
    size = (3.5 + 3.5 * len(thread_counts), 1.5 + 0.26 * len(results))
    figure, plots = pyplot.subplots(1, len(thread_counts), figsize=size, sharey=True, sharex=True, squeeze=False)
    for plot, threads in zip(plots[0], thread_counts, strict=True):
        for shift, rival in zip((-0.2, 0.2), (BASELINE, OPENVINO), strict=True):
            ratios = get_ratios(results, rival, threads)
            plot.barh([list(results).index(model) + shift for model in ratios], ratios.values(), 0.4, label=rival)
        plot.axvline(1, color="black", linewidth=1)
        plot.set(title=spell_threads(threads), xlabel="our time / theirs (lower is better)")
    plots[0][0].set_yticks(range(len(results)), list(results))
    plots[0][0].set_ylim(len(results), -1)
    figure.legend(*plots[0][0].get_legend_handles_labels(), loc="lower center", ncols=2, frameon=False)
    figure.tight_layout(rect=(0, 0.03, 1, 1))
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    args = parser.parse_args()

    results: Results = dict(sorted(json.loads(args.results.read_text()).items()))
    thread_counts = sorted({int(key.split("/")[1]) for rows in results.values() for key in rows})
    print_summary(results, thread_counts)
    print_models(results, thread_counts)
    if args.chart:
        draw(results, thread_counts, args.chart)


if __name__ == "__main__":
    main()
