"""Times cells on this machine. Rank counts and peers take turns, so that a slow spell falls on all alike."""
import json
import shlex
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Optional

from studies.study import Failure

from .cells import Cell

UNSUPPORTED = 3
MIB = 1 << 20
# With a shared window, the ranks of a node would use it in place of TCP.
OVER_TCP = ["--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo",
            "--mca", "osc", "^sm,ucx"]


@dataclass
class Timings:
    runs: list[dict[str, Any]] = field(default_factory=list)  # the figures of each

    def median(self, name: str, default: float = 0) -> float:
        return float(statistics.median(run.get(name, default) for run in self.runs))

    def rates(self) -> list[float]:
        """In millions a second, without set-up."""
        return [run["work"] / run["simulate_seconds"] / 1e6 for run in self.runs]

    def rate(self) -> float:
        return statistics.median(self.rates())

    def seconds(self) -> list[float]:
        """With set-up."""
        return [run["setup_seconds"] + run["simulate_seconds"] for run in self.runs]

    def memory(self) -> float:
        return self.median("total_rss_bytes") / MIB


class Measured(NamedTuple):
    ours: dict[int, Timings]  # by the number of ranks
    theirs: dict[int, dict[str, Timings]]  # and then by the peer's name


def run_json(command: list[str]) -> Optional[dict[str, Any]]:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode == UNSUPPORTED:
        return None
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)} failed:\n{done.stderr}")
    figures: dict[str, Any] = json.loads(done.stdout)
    return figures


def run_ours(build: Path, cell: Cell, ranks: int) -> dict[str, Any]:
    launcher = ["mpirun", "--oversubscribe", "-n", str(ranks), *(OVER_TCP if cell.over_tcp else [])]
    result = run_json([*(launcher if ranks > 1 else []), *cell.command(build)])
    assert result
    work = result["results"][cell.work] if cell.work else sum(result["transitions"].values())
    return {**result["run"], "work": work, "digest": result["digest"]}


def rivals_of(cell: Cell, ranks: int, build: Path, peers: list[Path]) -> dict[str, list[str]]:
    values = cell.values()
    if cell.model == "nested":
        until = values.pop("until")
        return {"reference": [str(build / "bench/time_reference"), until, *sum(values.items(), ())]}
    settings = [f"{name}={value}" for name, value in values.items() if name != "form"]
    if cell.over_tcp:
        settings.append("transport=tcp")
    return {peer.name: [str(peer), cell.model, str(ranks), *settings] for peer in peers if cell.peers}


def measure(cell: Cell, build: Path, peers: list[Path], repeats: int) -> Measured:
    ours = {ranks: Timings() for ranks in cell.ranks}
    theirs: dict[int, dict[str, Timings]] = {ranks: {} for ranks in cell.ranks}
    for _ in range(repeats):
        for ranks in cell.ranks:
            ours[ranks].runs.append(run_ours(build, cell, ranks))
            for name, command in rivals_of(cell, ranks, build, peers).items():
                if rival := run_json(command):
                    theirs[ranks].setdefault(name, Timings()).runs.append(rival)
    if len({run["digest"] for timings in ours.values() for run in timings.runs}) > 1:
        raise Failure(f"{cell.name}: the digests differ")
    return Measured(ours, theirs)
