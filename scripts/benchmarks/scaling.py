"""The scaling suite: a forecast for each cell, with one table and one plot for all."""
import argparse
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from studies import plots, report, results, study

from .cells import Cell
from .table import print_heading, print_row

FORECAST = Path(__file__).resolve().parent.parent / "forecast"
TRANSITION_COST = "70ns"
CLUSTER_OPTIONS = {  # which are handed on to the forecasts
    "network-factor": "multiplies the latency and the overhead: 0.1 is like one large node, and 10 like Ethernet",
    "saving": "the charge for saving or undoing a transition, as in 25ns",
    "message": "the charge for a message between ranks",
    "cores": "hosts in each node",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the scaling suite")
    group.add_argument("--hosts", type=study.rank_list, default="4,16,64", help="default %(default)s")
    for name, purpose in CLUSTER_OPTIONS.items():
        group.add_argument(f"--{name}", dest=name, metavar="VALUE", help=purpose)
    group.add_argument("--jobs", type=study.count_up_to(1024), default=1, help="cells to forecast at once; default 1")
    group.add_argument("--studies", type=Path, metavar="FOLDER", help="keeps the runs, so that a later call goes on")
    group.add_argument("--smpi-build", type=Path, metavar="FOLDER", help="a build by smpicc; by default one is made")
    group.add_argument("--plot", type=Path, metavar="FILE.svg", help="also draw the table")


def folder_name(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-")


def forecast(cell: Cell, options: argparse.Namespace, studies: Path) -> study.Study:
    cluster = [f"--cost={TRANSITION_COST}"]
    cluster += [f"--{name}={value}" for name in CLUSTER_OPTIONS if (value := getattr(options, name))]
    folder = studies / folder_name(" ".join(cluster)) / folder_name(cell.name)
    program = [f"--smpi-program={options.smpi_build / cell.program}"] if options.smpi_build else []
    command = [sys.executable, str(FORECAST), str(folder), f"--label={cell.name}", *cluster, *program,
               f"--hosts={','.join(map(str, options.hosts))}", "--", *cell.command(options.build)]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode != 0:
        raise study.Failure(f"this failed: {shlex.join(command)}")
    return study.load(folder)


def print_scaling(cells: list[Cell], options: argparse.Namespace, scratch: Path) -> None:
    if options.plot and (options.plot.suffix.lower() != ".svg" or not options.plot.parent.is_dir()):
        raise study.BadInput(f"--plot: {options.plot} is not an .svg file in a folder that exists")
    print_heading(["Simulated speedup", *(f"{hosts} hosts" for hosts in options.hosts)])
    all_series = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for sweep in pool.map(lambda cell: forecast(cell, options, (options.studies or scratch).resolve()), cells):
            shown = [each for each in results.measure(sweep) if each.point.ranks in options.hosts]
            print_row([sweep.label, *(f"{each.speedups()[0]:.1f}" for each in shown)])
            all_series.append(plots.Series(sweep.label, shown))
    print(f"\n{report.simulation_note(sweep)}")
    if options.plot:
        options.plot.write_bytes(plots.draw_forecasts(all_series, report.simulation_note(sweep)))
