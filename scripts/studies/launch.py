"""Does a study's missing runs: here and now, or by way of Slurm."""
import shlex
import subprocess
import sys
from pathlib import Path

from .results import check, read_run
from .study import BadInput, Failure, Point, Study, write_whole


def run_once(study: Study, point: Point, repeat: int) -> None:
    path = study.result_path(point, repeat)
    partial = path.with_suffix(".part")
    with partial.open("w") as output:
        status = subprocess.run(study.words(point), cwd=study.directory, stdin=subprocess.DEVNULL, stdout=output,
                                check=False).returncode
    if status != 0:
        raise Failure(f"this ended with status {status}: {shlex.join(study.words(point))}")
    run = read_run(partial, point, repeat)
    partial.replace(path)
    baseline = Point(point.size, 1)
    check(run._replace(path=path), read_run(study.result_path(baseline, 1), baseline, 1))
    print(f"{path.stem}: {run.seconds:.4g} s{' (simulated)' if run.is_simulated else ''}", file=sys.stderr)


def run_missing(study: Study) -> None:
    """The points take turns, so that a slow spell of the machine falls on all alike."""
    for repeat, point in sorted((repeat, point) for point in study.points() for repeat in study.missing_repeats(point)):
        run_once(study, point, repeat)


def srun_settings(study: Study, mpi: str) -> list[str]:
    """As variables, which options in --launcher override. Another launcher would pass them to its own daemons."""
    if Path(study.launcher[0]).name != "srun":
        return []
    return [f"export SLURM_MPI_TYPE={shlex.quote(mpi)} SLURM_CPU_BIND=cores"]


def batch_script(study: Study, point: Point, directives: list[str], setup: list[str]) -> str:
    results = [shlex.quote(str(study.result_path(point, repeat))) for repeat in study.missing_repeats(point)]
    lines = ["#!/bin/bash -l", f"#SBATCH --job-name={study.name(point)}", f"#SBATCH --ntasks={point.ranks}",
             "#SBATCH --ntasks-per-core=1", "#SBATCH --exclusive",
             *(f"#SBATCH {directive}" for directive in directives), *setup, "set -eu",
             f"cd {shlex.quote(study.directory)}", "for result in \\",
             *(f"    {result} \\" for result in results),
             "; do", '    [ ! -e "$result" ] || continue', f'    {shlex.join(study.words(point))} >"$result.part"',
             '    mv "$result.part" "$result"', "done"]
    return "\n".join(lines) + "\n"


def write_batch_scripts(study: Study, directives: list[str], setup: list[str], mpi: str) -> list[Path]:
    """One job for each point that is not done, and a script that submits them all."""
    for directive in directives:
        if not directive.startswith("-") or not directive.isprintable():
            raise BadInput(f"--sbatch: {directive!r} is not one line of sbatch's options, such as --time=0:30:00")
    folder = study.folder / "slurm"
    folder.mkdir(exist_ok=True)
    jobs = {point: folder / f"{study.name(point)}.sbatch" for point in study.points() if study.missing_repeats(point)}
    for point, path in jobs.items():
        write_whole(path, batch_script(study, point, directives, [*srun_settings(study, mpi), *setup]))
    lines = ["#!/bin/sh", "set -eu", 'cd "$(dirname "$0")"', *(f"sbatch {path.name}" for path in jobs.values())]
    write_whole(folder / "submit", "\n".join(lines) + "\n")
    (folder / "submit").chmod(0o755)
    return list(jobs.values())
