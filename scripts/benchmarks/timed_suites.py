"""The tables of the suites that are timed on this machine."""
import statistics
from pathlib import Path

from .cells import Cell
from .table import print_heading, print_row
from .timing import Timings, measure

RATE_COLUMNS = ["Cell", "Ranks", "Million a second", "Set-up s", "MiB", "Speedup", "Efficiency"]
PEER_COLUMNS = ["Best peer", "Its rate", "Its set-up s", "Least MiB", "Ratio"]
SECOND_RANK_COLUMNS = ["Cell", "One rank s", "Two ranks s", "Speedup", "Set-up s", "Efficiency", "Active ranks"]


def spread(values: list[float]) -> str:
    """The median, and half the range."""
    median = statistics.median(values)
    return f"{median:.3g} ±{0.5 * (max(values) - min(values)) / median:.0%}"


def setup_of(timings: Timings) -> str:
    return f"{timings.median('setup_seconds'):.2f}"


def efficiency_of(timings: Timings) -> str:
    return f"{timings.median('efficiency', 1):.0%}"


def beside_peers(ours: Timings, theirs: dict[str, Timings]) -> list[str]:
    if not theirs:
        return []
    name, best = max(theirs.items(), key=lambda pair: pair[1].rate())
    leanest = min(rival.memory() for rival in theirs.values())
    return [name, spread(best.rates()), setup_of(best), f"{leanest:.0f}", f"{ours.rate() / best.rate():.1f}"]


def print_rates(cells: list[Cell], build: Path, peers: list[Path], repeats: int, columns: list[str]) -> None:
    print_heading(columns)
    for cell in cells:
        ours, theirs = measure(cell, build, peers, repeats)
        for ranks, timings in ours.items():
            speedup = f"{timings.rate() / ours[1].rate():.2f}" if ranks > 1 and 1 in ours else ""
            print_row([cell.name, str(ranks), spread(timings.rates()), setup_of(timings), f"{timings.memory():.0f}",
                       speedup, efficiency_of(timings) if ranks > 1 else "", *beside_peers(timings, theirs[ranks])])


def print_second_rank(cells: list[Cell], build: Path, repeats: int) -> None:
    print_heading(SECOND_RANK_COLUMNS)
    for cell in cells:
        one, two = measure(cell, build, [], repeats).ours.values()
        speedup = statistics.median(one.seconds()) / statistics.median(two.seconds())
        active = f"{two.median('active_ranks'):.2g}" if "active_ranks" in two.runs[0] else ""
        print_row([cell.name, spread(one.seconds()), spread(two.seconds()), f"{speedup:.2f}",
                   f"{setup_of(one)}, {setup_of(two)}", efficiency_of(two), active])
