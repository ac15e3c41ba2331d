#!/bin/sh
# Runs a model on three hosts, which are network namespaces on one bridge, with Open MPI over TCP between them, and
# compares the result with that of one rank. Needs root. Usage: three-hosts.sh [PROGRAM run MODEL [OPTION...]]
set -eu
[ $# -gt 0 ] || set -- "$(dirname "$0")/../build/warpdevs" run phold --set form=held --until 20
[ "$(id -u)" -eq 0 ] || { echo "$0: creating network namespaces needs root" >&2 && exit 2; }

prefix=warpdevs-$$
subnet=192.0.2 # reserved for examples; the namespaces have no way out in any case
scratch=$(mktemp -d)
created=

clean_up() {
    for space in $created; do
        ip netns pids "$space" | xargs -r kill -KILL 2>/dev/null || true
        ip netns delete "$space"
    done
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

# The bridge has a namespace of its own, so this machine's network is never touched.
ip netns add "$prefix-switch"
created=$prefix-switch
ip -n "$prefix-switch" link add bridge0 up type bridge
for host in 1 2 3; do
    ip netns add "$prefix-$host"
    created="$created $prefix-$host"
    ip -n "$prefix-switch" link add "port$host" type veth peer name eth0 netns "$prefix-$host"
    ip -n "$prefix-switch" link set "port$host" master bridge0 up
    ip -n "$prefix-$host" address add "$subnet.$host/24" dev eth0
    ip -n "$prefix-$host" link set eth0 up
    ip -n "$prefix-$host" link set lo up
    mkdir "$scratch/$host"
done

# Stands in for ssh. Each host has a name and a temporary folder of its own, or Open MPI would take them for one.
cat >"$scratch/login" <<END
#!/bin/sh
host=\${1##*.}
shift
TMPDIR="$scratch/\$host" exec ip netns exec "$prefix-\$host" unshare --uts sh -c "hostname host\$host; \$*"
END
chmod +x "$scratch/login"

"$@" --json >"$scratch/alone.json"
# shellcheck disable=SC2016 # the inner shell expands it
TMPDIR=$scratch/1 ip netns exec "$prefix-1" unshare --uts sh -c 'hostname host1 && exec "$@"' sh \
    mpirun --allow-run-as-root -n 3 --host "$subnet.1,$subnet.2,$subnet.3" --bind-to none \
    --mca plm_rsh_agent "$scratch/login" --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl self,tcp \
    --mca btl_tcp_if_include eth0 --mca oob_tcp_if_include eth0 --mca mpi_yield_when_idle 1 \
    "$@" --json >"$scratch/spread.json" </dev/null

for host in 1 2 3; do
    ip -n "$prefix-$host" -json -statistics link show eth0 >"$scratch/link$host.json"
done
python3 - "$scratch" <<'END'
import json
import sys

alone, spread, *links = (json.load(open(f"{sys.argv[1]}/{name}.json"))
                         for name in ("alone", "spread", "link1", "link2", "link3"))
run = spread.pop("run")
del alone["run"]
print(f"one rank:    digest {alone['digest']}")
print(f"three hosts: digest {spread['digest']}, {run['remote_messages']} remote messages, {run['rolled_back']} undone")
print("bytes sent:  " + ", ".join(str(link[0]["stats64"]["tx"]["bytes"]) for link in links))
if run["ranks"] != 3 or run["remote_messages"] == 0:
    sys.exit("no message crossed between three ranks")
if spread != alone:
    sys.exit("the results differ")
END
