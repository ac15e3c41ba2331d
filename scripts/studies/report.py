"""Writes a study's CSV files and its page."""
import base64
import csv
import html
import io
import shlex
import statistics
import sys
from pathlib import Path

from .plots import Series, draw
from .results import COUNTS, SPENT, Measurement, measure
from .study import Failure, Study, write_whole

STYLE = """body { font: 16px/1.5 sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #222 }
img { width: 100% } table { border-collapse: collapse } code { overflow-wrap: anywhere }
th, td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #ddd }"""
HEADINGS = ["ranks", "runs", "seconds", "speedup", "least", "greatest", "efficiency", "undone", "M/s a rank",
            "active ranks", "rebalances"]


def write_csv(path: Path, rows: list[dict[str, object]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: f"{value:.6g}" if isinstance(value, float) else value for key, value in row.items()}
                     for row in rows)
    write_whole(path, text.getvalue())


def run_rows(measurement: Measurement) -> list[dict[str, object]]:
    size, ranks = measurement.point
    return [{"size": size, "ranks": ranks, "repeat": run.repeat,
             "timing": "simulated" if run.is_simulated else "measured", "seconds": run.seconds,
             "setup_seconds": run.setup_seconds, "speedup": speedup, "efficiency": speedup / ranks,
             "transitions": run.transitions, **{name: run.counts[name] for name in COUNTS},
             **{f"{name}_seconds": statistics.fmean(rank[kind] for rank in run.rank_seconds)
                for kind, name in enumerate(SPENT)}, "digest": run.outcome["digest"],
             "active_ranks": run.active_ranks, "rebalances": run.rebalances}
            for run, speedup in zip(measurement.runs, measurement.speedups())]


def rank_rows(measurement: Measurement) -> list[dict[str, object]]:
    return [{"size": measurement.point.size, "ranks": measurement.point.ranks, "repeat": run.repeat,
             "timing": "simulated" if run.is_simulated else "measured", "rank": rank,
             **{f"{name}_seconds": value for name, value in zip(SPENT, seconds)}}
            for run in measurement.runs for rank, seconds in enumerate(run.rank_seconds)]


def table_row(measurement: Measurement) -> list[str]:
    ranks, speedups = measurement.point.ranks, measurement.speedups()
    speedup = statistics.median(speedups)
    return [f"{ranks}{' (simulated)' if measurement.is_simulated else ''}", str(len(speedups)),
            f"{measurement.seconds:.4g}", f"{speedup:.2f}", f"{min(speedups):.2f}", f"{max(speedups):.2f}",
            f"{speedup / ranks:.0%}", f"{statistics.median(run.undone_share for run in measurement.runs):.1%}",
            f"{1e-6 * measurement.typical.transitions / measurement.seconds / ranks:.2f}",
            str(measurement.typical.active_ranks), str(measurement.typical.rebalances)]


def series_of(study: Study, measurements: list[Measurement]) -> Series:
    """Leaves out the baselines of weak scaling's larger models."""
    shown = [each for each in measurements if each.point == study.point(each.point.ranks)]
    if not shown:
        raise Failure(f"{study.folder} has no finished run with a finished baseline yet")
    return Series(study.label + (" (simulated)" if any(each.is_simulated for each in shown) else ""), shown)


def title_of(studies: list[Study], all_series: list[Series]) -> str:
    kinds = " and ".join(sorted({"weak" if study.is_weak else "strong" for study in studies}))
    is_simulated = any(each.is_simulated for series in all_series for each in series.measurements)
    return f"{'Simulated forecast of ' if is_simulated else ''}{kinds} scaling: median and range".capitalize()


def page(study: Study, series: Series, notes: list[str]) -> str:
    def cells(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

    image = base64.b64encode(draw([series], title_of([study], [series]))).decode()
    return "\n".join([
        '<!DOCTYPE html><html lang="en"><meta charset="utf-8">', cells("title", [series.label]),
        f"<style>{STYLE}</style>", cells("h1", [series.label]),
        f"<p>{cells('code', [shlex.join([*study.launcher, *study.command])])}</p>",
        f'<img alt="Speedup, efficiency, rollbacks and the time of each rank" src="data:image/svg+xml;base64,{image}">',
        f"<table><tr>{cells('th', HEADINGS)}</tr>",
        *(f"<tr>{cells('td', table_row(each))}</tr>" for each in series.measurements), "</table>", cells("p", notes),
        cells("p", ["Speedup is against the median of the same model's runs on one rank, which save no state. Times "
                    "leave out set-up. M/s is millions of transitions a second. Every run has the digest and the "
                    "results of its baseline."]), "</html>\n"])


def simulation_note(study: Study) -> str:
    return f"Simulated, not measured: {study.simulated}. Digests are checked against a native run."


def notes_on(study: Study, series: Series) -> list[str]:
    notes = []
    if study.simulated:
        notes.append(simulation_note(study))
    missing = [study.name(point) for point in study.points() if study.missing_repeats(point)]
    if missing:
        notes.append(f"Runs are still missing for {', '.join(missing)}.")
    for each in series.measurements:
        run = each.typical
        if run.advice:
            notes.append(f"On {each.point.ranks} ranks: {run.advice}")
        if run.couplings and run.undone_share >= 0.01:
            notes.append(f"On {each.point.ranks} ranks, most rollbacks came from {', '.join(run.couplings)}.")
    return notes


def write_report(study: Study) -> None:
    measurements = measure(study)
    series = series_of(study, measurements)
    write_csv(study.folder / "runs.csv", [row for each in measurements for row in run_rows(each)])
    write_csv(study.folder / "ranks.csv", [row for each in measurements for row in rank_rows(each)])
    rows = [HEADINGS, *map(table_row, series.measurements)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    notes = notes_on(study, series)
    print(series.label, *("  ".join(map(str.rjust, row, widths)) for row in rows), *notes, sep="\n")
    write_whole(study.folder / "report.html", page(study, series, notes))
    print(f"wrote {study.folder / 'report.html'}, runs.csv and ranks.csv", file=sys.stderr)


def write_figure(studies: list[Study], path: Path) -> None:
    all_series = [series_of(study, measure(study)) for study in studies]
    path.write_bytes(draw(all_series, title_of(studies, all_series), path.suffix[1:].lower()))
