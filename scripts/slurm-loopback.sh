#!/bin/bash
# Runs a command with a private one-node SLURM that listens on loopback only, then stops it.
# Usage, as root: scripts/slurm-loopback.sh COMMAND...
# Needs Debian's slurmctld, slurmd, slurm-client and munge.
set -euo pipefail

node=$(hostname -s)
# The daemons bind to the address of the host's name.
if [[ $(getent ahostsv4 "$(hostname)") != 127.* ]]; then
    echo "the name $(hostname) must resolve to a loopback address" >&2
    exit 1
fi

home=$(mktemp -d)
daemons=()
stop() {
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$home"
}
trap stop EXIT
chmod 755 "$home" # munge insists that its socket can be reached
mkdir "$home/controller" "$home/node"

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=survlab-test
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=test Nodes=$node Default=YES

# Where the daemons listen, and how they trust each other.
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=26817
SlurmdPort=26818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$home/munge.socket
SlurmUser=root

StateSaveLocation=$home/controller
SlurmctldPidFile=$home/controller.pid
SlurmdSpoolDir=$home/node
SlurmdPidFile=$home/node.pid

# No cgroups and no mail; believe the node's line; start jobs at once, one to a CPU.
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
EOF

start() {
    "$@" >>"$home/log" 2>&1 &
    daemons+=($!)
}
await() {
    for _ in {1..150}; do
        "$@" && return
        sleep 0.2
    done
    cat "$home/log" >&2
    exit 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

mungekey --create --keyfile="$home/munge.key"
start munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
await test -S "$home/munge.socket"
start slurmctld -D
start slurmd -D
await node_is_idle

"$@"
