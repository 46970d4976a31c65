#!/usr/bin/env python3
"""Prints the figures from measure.py as Markdown tables, and draws them."""

import argparse
import json
import statistics
from pathlib import Path

from engines import BASELINE, ENGINES, FOLDED, OURS

# Model, then "ENGINE/THREADS", then the name of a figure.
Results = dict[str, dict[str, dict[str, float]]]


def get_ratios(results: Results, peers: list[str], threads: int) -> dict[str, float]:
    """Our time over that of the fastest of `peers`, for each model that has both."""
    ratios = {}
    for model, rows in results.items():
        times = [rows[key]["ms"] for peer in peers if (key := f"{peer}/{threads}") in rows]
        if times and f"{OURS}/{threads}" in rows:
            ratios[model] = rows[f"{OURS}/{threads}"]["ms"] / min(times)
    return ratios


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    print(f"### {title}\n")
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(row), "|")
    print()


def print_summary(results: Results, thread_counts: list[int]) -> None:
    rivals = {
        BASELINE: [BASELINE],
        f"{BASELINE}, the faster of before and after nn-fold": [BASELINE, FOLDED],
        "OpenVINO": ["OpenVINO"],
        "IREE": ["IREE"],
    }
    rows = []
    for label, peers in rivals.items():
        columns = [get_ratios(results, peers, threads).values() for threads in thread_counts]
        if all(columns):
            cells = [f"{statistics.geometric_mean(ratios):.2f} ({max(ratios):.2f})" for ratios in columns]
            rows.append([label, str(len(columns[0])), *cells])
    header = ["Against", "Models", *(f"{threads} thread{'s' * (threads > 1)}" for threads in thread_counts)]
    print_table("Our time over theirs: geometric mean (worst)", header, rows)


def print_figures(results: Results, title: str, figure: str, digits: int, thread_counts: list[int]) -> None:
    def get_cell(rows: dict[str, dict[str, float]], engine: str) -> str:
        keys = [f"{engine}/{threads}" for threads in thread_counts]
        return " / ".join(f"{rows[key][figure]:.{digits}f}" for key in keys if key in rows)

    table = [[model, *(get_cell(rows, engine) for engine in ENGINES)] for model, rows in results.items()]
    print_table(title, ["Model", *ENGINES], table)


def draw(results: Results, thread_counts: list[int], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "nn-mlir"})
    size = (3 + 3.5 * len(thread_counts), 1.5 + 0.28 * len(results))
    figure, plots = pyplot.subplots(1, len(thread_counts), figsize=size, sharey=True, sharex=True, squeeze=False)
    rivals = {f"{BASELINE} (faster of two)": [BASELINE, FOLDED], "OpenVINO": ["OpenVINO"]}
    for plot, threads in zip(plots[0], thread_counts, strict=True):
        for shift, (label, peers) in zip((-0.2, 0.2), rivals.items(), strict=True):
            ratios = get_ratios(results, peers, threads)
            plot.barh([list(results).index(model) + shift for model in ratios], ratios.values(), 0.4, label=label)
        plot.axvline(1, color="black", linewidth=1)
        plot.set(title=f"{threads} thread{'s' * (threads > 1)}", xlabel="our time / theirs (lower is better)")
    plots[0][0].set_yticks(range(len(results)), list(results))
    plots[0][0].invert_yaxis()
    figure.legend(*plots[0][0].get_legend_handles_labels(), loc="lower center", ncols=2, frameon=False)
    figure.tight_layout(rect=(0, 0.04, 1, 1))
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    args = parser.parse_args()

    results: Results = dict(sorted(json.loads(args.results.read_text()).items()))
    thread_counts = sorted({int(key.split("/")[1]) for rows in results.values() for key in rows})
    print_summary(results, thread_counts)
    print_figures(results, f"Latency in ms, on {' / '.join(map(str, thread_counts))} threads", "ms", 1, thread_counts)
    print_figures(results, "Peak memory in MiB", "MiB", 0, thread_counts[-1:])
    print_figures(results, "Time to compile and load, in s", "compile_s", 1, thread_counts[-1:])
    if args.chart:
        draw(results, thread_counts, args.chart)


if __name__ == "__main__":
    main()
