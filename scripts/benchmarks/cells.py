"""What each suite runs. A cell is one model with its settings, and gives a row of the suite's table."""
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

PHOLD = {
    "A": "lps=1024 events=16 remote=0.25 lookahead=0.1 mean=0.9 until=400",
    "B": "lps=65536 events=1 remote=0.5 lookahead=0.1 mean=0.9 until=60",
    "C": "lps=1048576 events=4 remote=0.1 lookahead=0.1 mean=0.9 until=2",
    "D": "lps=16384 events=1 remote=1 lookahead=0 mean=1 until=200",
}
FABRIC = "rate=100Gbps flows=permutation bytes=2000000"
NDP = "transport=ndp initial_window=50"
ROCE = "transport=roce mtu=4000 header=64 ack_size=64 pfc=fixed"  # as htsim has it
SERVER_FARM = Path(__file__).resolve().parents[2] / "examples" / "server-farm.json"


@dataclass
class Cell:
    name: str
    model: str
    settings: str  # later ones replace earlier ones
    ranks: tuple[int, ...] = (1, 2)
    program: str = "warpdevs"
    options: str = ""
    work: Optional[str] = None  # a result's name; by default, transitions
    peers: bool = False
    over_tcp: bool = False

    def values(self) -> dict[str, str]:
        return {name: value for name, _, value in (word.partition("=") for word in shlex.split(self.settings))}

    def command(self, build: Path) -> list[str]:
        words = [str(build / self.program), "run", self.model, "--json"]
        for name, value in self.values().items():
            words += ["--until", value] if name == "until" else ["--set", f"{name}={value}"]
        return words + shlex.split(self.options)


def phold(name: str, settings: str = "", ranks: tuple[int, ...] = (1, 2), peers: bool = True,
          over_tcp: bool = False) -> Cell:
    return Cell(f"PHOLD {name}", "phold", f"{PHOLD[name[0]]} {settings}", ranks, work="hops", peers=peers,
                over_tcp=over_tcp)


def workload(name: str, settings: str, model: str = "gossip", options: str = "") -> Cell:
    return Cell(name, model, settings, program="bench/workloads", options=options)


def sized(name: str, settings: str, small: tuple[int, float], model: str = "gossip") -> list[Cell]:
    """At one size and at ten times it, with as much work. The settings hold {size} and may hold {until}."""
    size, until = small
    return [workload(f"{name} {size * factor}", settings.format(size=size * factor, until=until / factor), model)
            for factor in (1, 10)]


def ring_file(folder: Path, atomics: int) -> str:
    """Writes a model file of relays in a ring, every fourth of which starts with a token."""
    states = {"idle": {"on": {"in": "busy"}}, "busy": {"ta": 1, "emit": ["out"], "next": "idle"}}
    types: dict[str, Any] = {
        name: {"inputs": ["in"], "outputs": ["out"], "initial": name, "states": states} for name in states}
    types["ring"] = {
        "components": {f"r{i}": "idle" if i % 4 else "busy" for i in range(atomics)},
        "couplings": [{"from": f"r{i}.out", "to": f"r{(i + 1) % atomics}.in"} for i in range(atomics)]}
    path = folder / f"ring-{atomics}.json"
    path.write_text(json.dumps({"root": "ring", "types": types}))
    return str(path)


def data_file(data: Optional[Path], name: str) -> Optional[str]:
    """Quoted for a cell's settings, if it lies anywhere under the folder."""
    found = sorted(data.rglob(name)) if data else []
    return shlex.quote(str(found[0].resolve())) if found else None


def circuit(data: Optional[Path], name: str, parts: int, until: int, is_parallel: bool = False) -> Cell:
    suffix, settings = (", Parallel", f"formalism=parallel until={until}") if is_parallel else ("", f"until={until}")
    if path := data_file(data, f"{name}.bench"):
        return workload(f"Circuit {name}{suffix}", f"file={path} {settings}", "gates")
    return workload(f"Circuit of {parts}, synthetic{suffix}", f"parts={parts} {settings}", "gates")


def bgp_withdrawal(data: Optional[Path]) -> Cell:
    withdrawal = "withdraw_at=300 withdrawals=paced"
    if path := data_file(data, "20250901.as-rel2.txt*"):
        return Cell("BGP 2025, withdrawal", "bgp", f"topology={path} origin=15169 {withdrawal}")
    return Cell("BGP synthetic, withdrawal", "bgp", f"topology=synthetic:78000 {withdrawal}")


def headline_cells() -> list[Cell]:
    return [
        *(phold(name) for name in PHOLD),
        *(phold(f"{name}, held", "form=held", (2,)) for name in "BD"),
        phold("A, TCP", "until=150", (2,), over_tcp=True),
        phold("D, TCP", "until=60", (2,), over_tcp=True),
        phold("D, 8 ranks", "until=100", (8,)),
        phold("B, 1 us a hop", "work=1000 until=20", peers=False),
        *(Cell(f"DEVStone {kind} {size}", "devstone", f"type={kind} width={size} depth={size}", (1,), peers=True)
          for kind, size in (("LI", 400), ("HI", 200), ("HI", 400), ("HO", 400))),
        *(Cell(f"DEVStone {kind} {size}, Parallel", "devstone",
               f"formalism=parallel type={kind} width={size} depth={size}", (1,), peers=True)
          for kind, size in (("LI", 400), ("HI", 200), ("HO", 200), ("HOmod", 20), ("HOmod", 35))),
        Cell("Hierarchy 6 deep", "nested", "width=4 depth=6 until=500", (1,), "bench/workloads"),
        Cell("Fat-tree 8", "network", "topology=fat-tree:8 flows=permutation bytes=1000000", (1,), work="packet_hops",
             peers=True),
        Cell("Fat-tree 16", "network", "topology=fat-tree:16 flows=permutation bytes=1000000", work="packet_hops"),
        *(Cell(f"{name} on {hosts} hosts", "network", f"topology=fat-tree:{size} {FABRIC} {settings}", ranks,
               work="packet_hops", peers=True)
          for name, settings in (("NDP", NDP), ("RoCE", ROCE))
          for hosts, size, ranks in ((128, 8, (1,)), (1024, 16, (1, 2)))),
        Cell("HPCC on 128 hosts", "network", f"topology=fat-tree:8 {FABRIC} cc=hpcc", (1,), work="packet_hops",
             peers=True),
    ]


def feature_cells(folder: Path) -> list[Cell]:
    return [
        *sized("Atomics", "peers={size} fanout=2 until={until}", (100000, 20)),
        *(Cell(f"Model file {atomics}", ring_file(folder, atomics), f"until={10 ** 7 // atomics}")
          for atomics in (10000, 100000)),
        *(workload(f"{container} of {items}", f"peers=8 container={container} items={items} until=100000")
          for container in ("fifo", "heap", "map") for items in (10, 1000000)),
        *sized("State bytes", "peers=256 state={size} until={until}", (6554, 2000)),
        *sized("Message bytes", "peers=256 message={size} until={until}", (100000, 200)),
        *sized("Fan-out", "fanout={size} until={until}", (100, 15)),
        *sized("Ties", "peers={size} fanout=2 times=ties until={until}", (10000, 200)),
        workload("Skewed times", "times=skewed until=300"),
        workload("Bursty times", "times=bursty until=400"),
        *sized("Chain", "stages={size}", (100000, 0), "chain"),
        workload("Chain, scattered", "stages=100000", "chain", "--partition scatter"),
        *sized("Select among", "peers=4000 group={size} until=200", (10, 0)),
        *sized("Select among tied", "peers=4000 group={size} times=ties until={until}", (10, 200)),
        workload("Records", "records=1 until=150", options=f"--out {shlex.quote(str(folder))}"),
        workload("Trace", "until=150", options=f"--trace {shlex.quote(str(folder))}/trace.csv"),
        workload("Fast source", "until=200000", "flood"),
        Cell("Ping-pong pairs", "pingpong", "pairs=10000 loss=0.1 until=1000"),
        Cell("Queueing lines", "queueing", "lines=1000 stages=10 until=300"),
        Cell("Rooms", "room", "rooms=5000"),
        Cell("Terrain", "terrain", "size=2048 steps=5000"),
        Cell("BGP", "bgp", "topology=synthetic:50000"),
    ]


def second_rank_cells(data: Optional[Path]) -> list[Cell]:
    """Each lasts a little over a second on one rank."""
    return [
        workload("Ring", "until=20", "ring"),
        workload("Life", "until=15", "life"),
        workload("Epidemic", "", "epidemic"),
        Cell("Life, cell space", "life", "width=1000 height=1000 until=31"),
        Cell("SIR, cell space", "sir", "side=1000 until=1000"),
        workload("Atomics 100000, Parallel", "peers=100000 fanout=2 formalism=parallel until=70"),
        workload("Ties 100000, Parallel", "peers=100000 fanout=2 times=ties formalism=parallel until=100"),
        Cell("DEVStone HI, Parallel", "devstone", "formalism=parallel type=HI width=400 depth=400"),
        circuit(data, "s38417", 24000, 1200000),
        circuit(data, "s38417", 24000, 1200000, is_parallel=True),
        circuit(data, "c6288", 2400, 650000),
        workload("Phones", "until=2600", "phones"),
        workload("Roads", "", "roads"),
        workload("Neurons", "", "neurons"),
        workload("Market 2000", "", "market"),
        workload("Market 100000", "traders=100000 until=21", "market"),
        Cell("Rooms 10000", "room", "rooms=10000 until=500"),
        Cell("Rooms 500000", "room", "rooms=500000 until=10"),
        Cell("Server farm 5000", str(SERVER_FARM), "lines=5000 until=600"),
        Cell("Server farm 200000", str(SERVER_FARM), "lines=200000 until=15"),
        Cell("Queues with an acceptor", "queueing", "lines=100 stages=4 jobs=2000000 until=1e9"),
        workload("Atomics 100000", "peers=100000 fanout=2 until=80"),
        workload("Atomics 1000000", "peers=1000000 fanout=2 until=6"),
        workload("Ties 10000", "peers=10000 fanout=2 times=ties until=1300"),
        workload("Ties 100000", "peers=100000 fanout=2 times=ties until=100"),
        phold("D", "until=1000"),
        Cell("Fat-tree 8", "network", "topology=fat-tree:8 bytes=6MB"),
        Cell("NDP on 1024 hosts", "network", f"topology=fat-tree:16 {FABRIC} {NDP}"),
        Cell("RoCE on 1024 hosts", "network", f"topology=fat-tree:16 {FABRIC} {ROCE}"),
        bgp_withdrawal(data),
        Cell("Ping-pong", "pingpong", "until=4e7"),
        Cell("One room", "room", "until=2e6"),
        Cell("Dumbbell", "network", "topology=dumbbell:4 bytes=600MB"),
        Cell("DEVStone HI", "devstone", "type=HI width=400 depth=400"),
        workload("Chain", "stages=100000 repeats=250", "chain"),
        workload("Fan-out 100", "fanout=100 until=150"),
        workload("Fan-out 1000", "fanout=1000 until=12"),
        workload("State bytes 6554", "peers=256 state=6554 until=40000"),
        workload("State bytes 65540", "peers=256 state=65540 until=40000"),
        workload("Message bytes 100000", "peers=256 message=100000 until=3500"),
        workload("Message bytes 1000000", "peers=256 message=1000000 until=280"),
    ]


def scaling_cells(data: Optional[Path]) -> list[Cell]:
    return [
        phold("B"),
        phold("B, held, no lookahead", "form=held lookahead=0"),
        Cell("Fat-tree 16", "network", "topology=fat-tree:16"),
        Cell("Fat-tree 32", "network", "topology=fat-tree:32 bytes=200kB"),
        Cell("NDP on 8192 hosts", "network", "topology=fat-tree:32 rate=400Gbps transport=ndp bytes=2MB"),
        bgp_withdrawal(data),
        workload("Life", "until=21", "life"),
        Cell("Life, cell space", "life", "width=1000 height=1000 until=21"),
        workload("Epidemic", "", "epidemic"),
    ]
