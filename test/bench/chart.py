#!/usr/bin/env python3
"""Draws the components suite as a chart: whole queries against their baselines, and kernels against references.

    test/bench/chart.py docs/performance.svg results.jsonl [references.jsonl]

Of several lines for one measurement the last is used. A reference implementation's kernel time is a line such as
{"suite": "components", "case": "rmat22", "function": "scc", "implementation": "ECL-SCC", "compute_ms": 7.4}.
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from data.shapes import STANDARD_SHAPES

PRODUCT_COLOUR, OTHER_COLOURS = "#1f6fb4", ("#9aa3ab", "#d98f3b", "#6aa56e", "#a77bb5")
DEVICES = ("auto", "gpu", "cpu")


def read_results(paths):
    """The lines by function, then by implementation, then by shape."""
    results = {}
    for path in paths:
        for line in map(json.loads, path.read_text().splitlines()):
            if line.get("suite") == "components" and "compute_ms" in line:
                results.setdefault(line["function"], {}).setdefault(line["implementation"], {})[
                    line["case"]
                ] = line
    return results


def get_column(lines, name):
    return {shape: line[name] for shape, line in lines.items() if name in line}


def draw_bars(axes, title, shapes, series):
    height = 0.84 / len(series)
    for i, (name, values) in enumerate(series.items()):
        present = [shape for shape in shapes if shape in values]
        positions = np.array([shapes.index(shape) for shape in present]) + (i + 0.5) * height - 0.42
        times = [values[shape] for shape in present]
        colour = OTHER_COLOURS[(i - 1) % len(OTHER_COLOURS)] if i else PRODUCT_COLOUR
        bars = axes.barh(positions, times, height, label=name, color=colour)
        axes.bar_label(bars, [f"{t:,.0f}" if t >= 10 else f"{t:.2g}" for t in times], padding=2, size=7)
    axes.set_yticks(range(len(shapes)), shapes)
    axes.set_ylim(len(shapes) - 0.5, -0.5)
    axes.set_title(title, loc="left")
    axes.margins(x=0.12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncol=len(series), loc="upper center", bbox_to_anchor=(0.5, -0.06))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("chart", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--device", choices=DEVICES, default="auto", help="which of gpugraph's runs to draw")
    options = parser.parse_args()
    results = {
        name: implementation
        for name, implementation in read_results(options.results).items()
        if options.device in implementation
    }
    if not results:
        parser.error(f"no components results with --device {options.device}")

    # Text stays text and ids are fixed, so the file is small and the same results give the same bytes.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gpugraph", "font.size": 9})
    size = (10, 4.6 * len(results))
    figure, grid = plt.subplots(len(results), 2, figsize=size, squeeze=False, layout="constrained")
    for (queries, kernels), (function, implementation) in zip(grid, results.items(), strict=True):
        product_lines = implementation[options.device]
        shapes = [shape for shape in STANDARD_SHAPES if shape in product_lines]
        query_times = {
            "gpugraph": get_column(product_lines, "query_ms"),
            "baseline": get_column(product_lines, "baseline_ms"),
        }
        draw_bars(queries, f"gpu_{function}: whole query, ms", shapes, query_times)
        references = {
            name: get_column(lines, "compute_ms")
            for name, lines in implementation.items()
            if name not in DEVICES
        }
        kernels.set_xscale("log")
        compute = {"gpugraph": get_column(product_lines, "compute_ms")} | references
        draw_bars(kernels, f"gpu_{function}: kernels alone, ms (log scale)", shapes, compute)
    figure.savefig(options.chart, metadata={"Date": None} if options.chart.suffix == ".svg" else None)


if __name__ == "__main__":
    main()
