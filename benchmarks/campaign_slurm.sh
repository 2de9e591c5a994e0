#!/bin/bash
# The tiny recipe through a real single-node Slurm, with one job cancelled on the way.
#
#     apt-get install slurm-wlm munge
#     bash benchmarks/campaign_slurm.sh NEW_FOLDER
#
# The daemons run as the caller, keep all of their files in the folder, listen on 127.0.0.1 alone,
# and are stopped at the end.
set -euo pipefail
mkdir "$1"
work=$(realpath "$1")
root=$(realpath "$(dirname "$0")/..")
export SLURM_CONF=$work/slurm.conf PATH=$PATH:/usr/sbin

cat > "$SLURM_CONF" <<CONF
ClusterName=single
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=6000
PartitionName=main Nodes=localhost Default=YES State=UP
CONF

cat "$root/dataset_builder/recipes/tiny.toml" - > "$work/recipe.toml" <<'RECIPE'

[execution.parsl]
scheduler = "slurm"
address = "127.0.0.1"
wall_minutes = 20
drain_minutes = 5
heartbeat_seconds = 3
classes = [{ memory_gb = 1.5, queue = "main" }]
RECIPE

started=()
stop() {
  scancel --partition=main || true
  for ((n = ${#started[@]} - 1; n >= 0; n--)); do
    kill "${started[n]}" 2> /dev/null && wait "${started[n]}" || true
  done
}
trap stop EXIT
start() { "${@:2}" > "$work/$1.log" 2>&1 & started+=($!); }
await() {
  for _ in {1..600}; do "$@" && return; sleep 0.5; done
  echo "gave up waiting for: $*" >&2
  return 1
}
node_is_idle() { [[ $(sinfo --noheader --format=%T 2> /dev/null) == idle ]]; }
label_in_flight() { compgen -G "$work/campaign/running/*" > /dev/null; }

mkdir "$work/state" "$work/spool"
mungekey --create --keyfile="$work/munge.key"
start munged munged --foreground --force --key-file="$work/munge.key" \
  --socket="$work/munge.socket" --pid-file="$work/munge.pid" --seed-file="$work/munge.seed"
await test -S "$work/munge.socket"
start slurmctld slurmctld -D
start slurmd slurmd -D -N localhost
await node_is_idle

start driver python -m dataset_builder run "$work/recipe.toml" --out "$work/campaign"
driver=$!
await label_in_flight
job=$(squeue --noheader --states=RUNNING --format=%i)
echo "cancelling job $job"
scancel "$job"
wait "$driver" || { cat "$work/driver.log"; exit 1; }

cat "$work/driver.log"
scontrol --oneliner show job | grep -oE '(JobId|JobState|RunTime)=\S+' | paste - - -
python -m dataset_builder status "$work/campaign" --json | python -c '
import json, sys
levels = json.load(sys.stdin)["levels"].values()
sys.exit(any(level["failed"] or level["pending"] or not level["accepted"] for level in levels))'
test -f "$work/campaign/models/final/config.json"
echo "passed with $(sinfo --version)"
