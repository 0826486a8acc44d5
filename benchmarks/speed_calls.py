"""Every tool and plot through its public call: the first call in a process, later ones, and peak memory."""

from functools import partial

import matplotlib
import matplotlib.pyplot as plt
from every_tool import PLOTS, TOOLS, cells, prepare
from every_tool import run as run_tool
from reporting import header, in_new_process, peak_gigabytes, row, run, seconds

SIZES = (500, 10), (20_000, 40)


def _time(name):
    matplotlib.use("agg")
    times, plots = [], []
    for n_cells, n_genes in SIZES:
        adata = cells(n_cells, n_genes, seed=7)
        prepare(adata, name)
        times += [seconds(partial(run_tool, adata, name), 1)[0] for _ in range(2 if n_cells < 1000 else 1)]
    for plot, (tool, draw) in PLOTS.items():
        if tool == name and plot != "roc":  # which has a tool's work in it
            plots.append(f"`pl.{plot}` {seconds(partial(draw, adata), 2)[0]:.2f}")
            plt.close("all")
    return *times, peak_gigabytes(), ", ".join(plots)


def calls():
    header("Tool", "First call", "Later calls", "Large", "Peak GB", "Its plots, large")
    for name in TOOLS:
        row(f"`{name}`", *in_new_process(_time, name))


if __name__ == "__main__":
    run(calls)
