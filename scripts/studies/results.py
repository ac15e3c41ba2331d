"""Reads a study's runs, and checks each against its baseline."""
import json
import statistics
from pathlib import Path
from typing import Any, NamedTuple

from .study import Failure, Point, Study

SPENT = ("useful", "undone", "communication", "gvt", "idle")
COUNTS = ("rolled_back", "remote_messages", "anti_messages", "gvt_rounds", "peak_rss_bytes")


class Run(NamedTuple):
    path: Path
    repeat: int
    outcome: dict[str, Any]  # all that must be the same on any number of ranks
    transitions: int
    seconds: float
    setup_seconds: float
    counts: dict[str, int]
    rank_seconds: list[list[float]]  # by rank, in the order of SPENT
    couplings: list[str]
    advice: str
    is_simulated: bool
    active_ranks: int
    rebalances: int

    @property
    def undone_share(self) -> float:
        return self.counts["rolled_back"] / max(self.counts["rolled_back"] + self.transitions, 1)


class Measurement(NamedTuple):
    point: Point
    runs: list[Run]
    baseline_seconds: float

    def speedups(self) -> list[float]:
        return [self.baseline_seconds / run.seconds for run in self.runs]

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def typical(self) -> Run:
        return sorted(self.runs, key=lambda run: run.seconds)[len(self.runs) // 2]

    @property
    def is_simulated(self) -> bool:
        return any(run.is_simulated for run in self.runs)


def read_run(path: Path, point: Point, repeat: int) -> Run:
    # Some launchers print lines of their own.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        outcome = json.JSONDecoder().raw_decode(text, max(text.find('{"model"'), 0))[0]
        figures = outcome.pop("run")
        run = Run(path, repeat, {"digest": outcome["digest"], **outcome}, sum(outcome["transitions"].values()),
                  float(figures["simulate_seconds"]), float(figures["setup_seconds"]),
                  {name: int(figures[name]) for name in COUNTS},
                  [[float(rank[kind]) for kind in SPENT] for rank in figures["rank_seconds"]],
                  [f"{each['from']} → {each['to']} ({each['share']:.0%})" for each in figures["rollback_couplings"]
                   if each["share"] >= 0.03], figures["advice"] or "", figures.get("simulated", False),
                  int(figures.get("active_ranks", point.ranks)), int(figures.get("rebalances", 0)))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Failure(f"{path} is not the output of run --json ({error!r}); remove it to run it again") from error
    if len(run.rank_seconds) != point.ranks:
        raise Failure(f"{path} is from a run on {len(run.rank_seconds)} rank(s), not {point.ranks}: is the launcher "
                      "from the MPI that the program was built with?")
    if run.seconds <= 0:
        raise Failure(f"{path} is from a run that is too short to time")
    return run


def read_runs(study: Study, point: Point) -> list[Run]:
    paths = {repeat: study.result_path(point, repeat) for repeat in range(1, study.repeats + 1)}
    runs = [read_run(path, point, repeat) for repeat, path in paths.items() if path.exists()]
    if point.ranks > 1 or not study.transition_seconds:
        return runs
    # The native run gives the digest, but its time must be that of a simulated host.
    costs = [max(run.transitions, 1) * study.transition_seconds for run in runs]
    return [run._replace(seconds=cost, rank_seconds=[[cost, 0, 0, 0, 0]], is_simulated=True)
            for run, cost in zip(runs, costs)]


def check(run: Run, baseline: Run) -> None:
    for key, expected in baseline.outcome.items():
        if run.outcome.get(key) != expected:
            raise Failure(f"refusing to report {run.path}: its {key} is {run.outcome.get(key)}, but that of its "
                          f"baseline {baseline.path.name} is {expected}. The program's check command looks for the "
                          "cause")


def measure(study: Study) -> list[Measurement]:
    """Of every point that has a run and a baseline, the baselines included."""
    runs = {point: read_runs(study, point) for point in study.points()}
    measurements = []
    for point in runs:
        baselines = runs[Point(point.size, 1)]
        if runs[point] and baselines:
            for run in runs[point]:
                check(run, baselines[0])
            measurements.append(Measurement(point, runs[point], statistics.median(run.seconds for run in baselines)))
    return measurements
