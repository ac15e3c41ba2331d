"""A study is a folder: study.json says what to run, and runs/ holds the JSON of each finished run."""
import argparse
import dataclasses
import hashlib
import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Callable, NamedTuple

MOST_RANKS = 1 << 20
MOST_REPEATS = 1000
PLACEHOLDER = re.compile(r"\{(?:(\d+)\*)?ranks\}")


class Failure(Exception):
    status = 1


class BadInput(Failure):
    status = 2


class Point(NamedTuple):
    size: int  # what {ranks} stands for in the command; always 1 in strong scaling
    ranks: int


def expand(words: list[str], ranks: int) -> list[str]:
    return [PLACEHOLDER.sub(lambda match: str(int(match[1] or 1) * ranks), word) for word in words]


@dataclasses.dataclass
class Study:
    folder: Path
    label: str
    command: list[str]
    launcher: list[str]
    directory: str  # where the command runs
    ranks: list[int]
    repeats: int
    inputs: dict[str, str]  # a hash of each file that the command names
    simulated: str = ""  # describes the simulated cluster
    simulated_program: str = ""
    transition_seconds: float = 0  # if the simulated hosts charge a fixed cost

    @property
    def is_weak(self) -> bool:
        return any(PLACEHOLDER.search(word) for word in self.command)

    def point(self, ranks: int) -> Point:
        return Point(ranks if self.is_weak else 1, ranks)

    def points(self) -> list[Point]:
        """Each comes after its baseline, which is the same model on one rank."""
        return sorted({Point(self.point(ranks).size, count) for ranks in self.ranks for count in (1, ranks)})

    def name(self, point: Point) -> str:
        return f"size-{point.size}-ranks-{point.ranks}" if self.is_weak else f"ranks-{point.ranks}"

    def result_path(self, point: Point, repeat: int) -> Path:
        return self.folder / "runs" / f"{self.name(point)}-repeat-{repeat}.json"

    def missing_repeats(self, point: Point) -> list[int]:
        return [repeat for repeat in range(1, self.repeats + 1) if not self.result_path(point, repeat).exists()]

    def words(self, point: Point) -> list[str]:
        program, *arguments = expand(self.command, point.size)
        if self.simulated and point.ranks == 1:
            return [program, *arguments, "--json"]
        return [*expand(self.launcher, point.ranks), self.simulated_program or program, *arguments, "--json"]


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".part")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def load(folder: Path) -> Study:
    path = folder / "study.json"
    if not path.is_file():
        raise BadInput(f"{folder} is not a study: it has no study.json")
    try:
        return Study(folder.resolve(), **json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, TypeError) as error:
        raise BadInput(f"{path} is damaged: {error}") from error


def save(study: Study) -> None:
    """Adds to the study that is in the folder, provided that its runs can be compared with the new ones."""
    if any((study.folder / "runs").glob("*.json")):
        former = load(study.folder)
        changed = [f"the {name}" for name in ("command", "launcher", "simulated")
                   if getattr(former, name) != getattr(study, name)]
        changed += [name for name, digest in study.inputs.items() if former.inputs.get(name) != digest]
        if changed:
            what = "the simulated cluster" if changed[0] == "the simulated" else changed[0]
            raise BadInput(f"{what} has changed since the runs in {study.folder}; use another folder")
        study.ranks = sorted({*study.ranks, *former.ranks})
        study.repeats = max(study.repeats, former.repeats)
    (study.folder / "runs").mkdir(parents=True, exist_ok=True)
    fields = {name: value for name, value in dataclasses.asdict(study).items() if name != "folder"}
    write_whole(study.folder / "study.json", json.dumps(fields, indent=1) + "\n")


def hash_inputs(command: list[str]) -> dict[str, str]:
    """The program, a model file, a partition file, and files given with --set."""
    outputs = {command[i + 1] for i, word in enumerate(command[:-1]) if word == "--trace"}
    names = [word.rpartition("=")[2] for word in command[1:] if word not in outputs and not word.startswith("--trace")]
    hashes = {}
    for name in [shutil.which(command[0]) or command[0], *names]:
        if len(name) < 256 and Path(name).is_file():
            digest = hashlib.sha256()
            with open(name, "rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
            hashes[name] = digest.hexdigest()
    return hashes


def count_up_to(most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.strip().isdecimal() or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f'"{text}" is not a whole number from 1 to {most}')
        return int(text)
    return count


def rank_list(text: str) -> list[int]:
    return sorted({count_up_to(MOST_RANKS)(word) for word in re.split(r"[,\s]+", text.strip(", "))})


def add_sweep_options(parser: argparse.ArgumentParser, repeats: int) -> None:
    parser.add_argument("folder", type=Path, help="keeps the runs and the report")
    parser.add_argument("--repeats", type=count_up_to(MOST_REPEATS), default=repeats, help="default %(default)s")
    parser.add_argument("--label", help="the study's name in plots; default: the folder's")
    parser.epilog = ("After --, give the command, as in: build/warpdevs run phold --until 1000. For weak scaling, "
                     "write {ranks} or {4096*ranks} in it.")


def new_study(options: argparse.Namespace, launcher: list[str], command: list[str]) -> Study:
    if command[1:2] != ["run"] or len(command) < 3:
        raise BadInput("after --, give the command, as in: -- build/warpdevs run phold")
    if not shutil.which(command[0]):
        raise BadInput(f"{command[0]} is not a program that can be run")
    for word in command:
        if re.search(r"\{[^{}]*rank[^{}]*\}", PLACEHOLDER.sub("", word)):
            raise BadInput(f"{word}: write {{ranks}}, or a multiple as in {{4096*ranks}}")
    if not any(PLACEHOLDER.search(word) for word in launcher):
        launcher = [*launcher, "-n", "{ranks}"]
    folder = options.folder.resolve()
    return Study(folder, options.label or folder.name, [word for word in command if word != "--json"], launcher,
                 str(Path.cwd()), options.ranks, options.repeats, hash_inputs(command))


def shell_words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if not words:
        raise argparse.ArgumentTypeError("it is empty")
    return words


def run_script(parser: argparse.ArgumentParser, action: Callable[[argparse.Namespace, list[str]], None]) -> None:
    """Gives `action` the options, and the command that follows --."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    try:
        action(parser.parse_args(words[:end]), words[end + 1:])
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(error.status if isinstance(error, Failure) else 1)
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(130)
