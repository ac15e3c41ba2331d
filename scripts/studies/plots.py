"""Draws one or several studies in one figure."""
import io
import statistics
import textwrap
from typing import Any, Callable, NamedTuple

from .results import Measurement
from .study import Failure

SPENT_STYLES = (("useful work", "#0072b2"), ("undone work", "#d55e00"), ("communication", "#e69f00"),
                ("GVT", "#cc79a7"), ("idle", "#cccccc"))
LINE_COLOURS = ("#222222", "#009e73", "#7b3294", "#56b4e9", "#a6761d", "#d55e00", "#0072b2")
MARKERS = "osD^vPX"
MOST_LEVEL_LABELS = 6
NOTE_COLUMNS = 115


class Series(NamedTuple):
    label: str
    measurements: list[Measurement]


def plain(text: str) -> str:
    """Or else matplotlib reads it as mathematics."""
    return text.replace("$", r"\$")


def draw_spread(axes: Any, all_series: list[Series], values: Callable[[Measurement], list[float]]) -> list[Any]:
    """The median, with a bar from the least to the greatest."""
    lines = []
    for number, series in enumerate(all_series):
        samples = [values(each) for each in series.measurements]
        medians = [statistics.median(sample) for sample in samples]
        spread = [[abs(extreme(sample) - median) for sample, median in zip(samples, medians)] for extreme in (min, max)]
        lines.append(axes.errorbar([each.point.ranks for each in series.measurements], medians, spread, capsize=4,
                                   marker=MARKERS[number % len(MARKERS)],
                                   color=LINE_COLOURS[number % len(LINE_COLOURS)]))
    return lines


def draw_time(axes: Any, all_series: list[Series]) -> None:
    """A block for each point's median run, in which each rank has a column."""
    blocks = [(series, each) for series in all_series for each in series.measurements if each.point.ranks > 1]
    for position, (_, measurement) in enumerate(blocks):
        ranks = measurement.typical.rank_seconds
        edges = [position - 0.4 + 0.8 * rank / len(ranks) for rank in range(len(ranks) + 1)]
        bottoms = [0.0] * len(ranks)
        for kind, (label, colour) in enumerate(SPENT_STYLES):
            tops = [bottom + 100 * rank[kind] / (sum(rank) or 1) for bottom, rank in zip(bottoms, ranks)]
            axes.stairs(tops, edges, baseline=bottoms, fill=True, color=colour, label=None if position else label)
            bottoms = tops
        if len(ranks) <= 16:
            axes.vlines(edges[1:-1], 0, 100, color="white", linewidth=1)
    labels = [f"{each.point.ranks} ranks" + (f"\n{plain(series.label)}" if len(all_series) > 1 else "")
              for series, each in blocks]
    axes.set_xticks(range(len(blocks)), labels, rotation=0 if len(blocks) <= MOST_LEVEL_LABELS else 60)
    axes.set(title="Where each rank's time went", ylabel="% of the run", ylim=(0, 100))
    if blocks:
        handles, names = axes.get_legend_handles_labels()
        axes.legend(handles[::-1], names[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def new_figure(width: float, height: float) -> Any:
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError as error:
        raise Failure("the plots need matplotlib; the runs and the CSV files are kept") from error
    matplotlib.rcParams.update({"svg.hashsalt": "warpdevs", "axes.spines.top": False, "axes.spines.right": False})
    return Figure(figsize=(width, height), layout="constrained")


def image_of(figure: Any, image_format: str) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format=image_format, facecolor="white",
                   metadata={"Date": None} if image_format == "svg" else None)
    return image.getvalue()


def draw(all_series: list[Series], title: str, image_format: str = "svg") -> bytes:
    figure = new_figure(10, 6.6)
    (speedup, efficiency), (rollbacks, time) = figure.subplots(2, 2)
    ranks = sorted({1, *(each.point.ranks for series in all_series for each in series.measurements)})
    is_wide = ranks[-1] > 8

    ideal = speedup.plot(ranks, ranks, "--", color="#999999")
    lines = draw_spread(speedup, all_series, Measurement.speedups)
    speedup.legend([*ideal, *lines], ["ideal", *(plain(series.label) for series in all_series)], frameon=False)
    speedup.set(title="Speedup over the sequential run", ylabel="times as fast")
    efficiency.axhline(100, linestyle="--", color="#999999")
    draw_spread(efficiency, all_series, lambda each: [100 * value / each.point.ranks for value in each.speedups()])
    efficiency.set(title="Parallel efficiency", ylabel="speedup for each rank, %")
    draw_spread(rollbacks, all_series, lambda each: [100 * run.undone_share for run in each.runs])
    rollbacks.set(title="Rollbacks", ylabel="% of transitions undone", ylim=(0, max(rollbacks.get_ylim()[1], 1)))
    efficiency.set_ylim(0, 1.05 * efficiency.get_ylim()[1])
    if is_wide:
        speedup.set_yscale("log", base=2)
        speedup.yaxis.set_major_formatter("{x:g}")
    else:
        speedup.set_ylim(bottom=0)
    for axes in (speedup, efficiency, rollbacks):
        if is_wide:
            axes.set_xscale("log", base=2)
        axes.set_xticks(ranks, [str(count) for count in ranks])
        axes.set_xlabel("ranks")
        axes.grid(alpha=0.25)
    draw_time(time, all_series)
    figure.suptitle(plain(title))
    return image_of(figure, image_format)


def draw_forecasts(all_series: list[Series], note: str) -> bytes:
    """Only the speedups, as SVG."""
    figure = new_figure(8, 4.6)
    axes = figure.subplots()
    hosts = sorted({1, *(each.point.ranks for series in all_series for each in series.measurements)})
    ideal = axes.plot(hosts, hosts, "--", color="#999999")
    lines = draw_spread(axes, all_series, Measurement.speedups)
    axes.legend([*ideal, *lines], ["ideal", *(plain(series.label) for series in all_series)], frameon=False,
                loc="center left", bbox_to_anchor=(1, 0.5))
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks(hosts, [str(count) for count in hosts])
    axes.set(title="Simulated strong scaling", xlabel="simulated hosts", ylabel="times as fast as one host")
    axes.grid(alpha=0.25)
    figure.supxlabel(textwrap.fill(plain(note), NOTE_COLUMNS), fontsize="small")
    return image_of(figure, "svg")
