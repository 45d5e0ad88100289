"""Starts a one-node SLURM, and checks that a sweep on it has the digests of a local one.

Needs root, the extra `slurm`, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. It runs in
namespaces of its own, where loopback is the only network and /etc/slurm is a scratch folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sweeps import DCEP, call, digests, new_project, require

OVERRIDES = [
    "scenario=lm_hd_rwp",
    "scenario.nodes=25,35",
    "query=hs_lc",
    "placement=centralized,heuristic",
    "seed=1,2",
]
CONFIG = """\
ClusterName=dcep
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={state}/munge.socket
StateSaveLocation={state}
SlurmdSpoolDir={state}/spool
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=43200
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE
"""
WITHOUT_ACCOUNTING = "slurm-no-account: true\nslurm-status-command: squeue\n"


@contextmanager
def daemon(log, *command):
    with log.open("a") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


def wait_for(ready, log):
    deadline = time.monotonic() + 60
    while not ready():
        if time.monotonic() > deadline:
            sys.exit(f"{log.read_text()}\nSLURM did not start")
        time.sleep(0.2)


@contextmanager
def cluster(state):
    call("hostname", "localhost")
    call("ip", "link", "set", "lo", "up")
    call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # with 127.0.0.1 alone, glibc sees no IPv4
    # The plug-in drops SLURM_CONF, so the config must be at its default path.
    call("mount", "-t", "tmpfs", "tmpfs", "/etc/slurm")
    Path("/etc/slurm/slurm.conf").write_text(CONFIG.format(state=state))
    log, key, socket = state / "log", state / "munge.key", state / "munge.socket"
    state.chmod(0o755)
    key.touch(0o600)
    key.write_bytes(os.urandom(128))
    files = [
        f"--key-file={key}",
        f"--socket={socket}",
        f"--pid-file={state}/pid",
        f"--seed-file={state}/seed",
    ]
    with ExitStack() as running:
        running.enter_context(daemon(log, "munged", "--foreground", *files))
        wait_for(socket.exists, log)
        running.enter_context(daemon(log, "slurmctld", "-D"))
        running.enter_context(daemon(log, "slurmd", "-D"))
        wait_for(lambda: subprocess.run(["sinfo", "-ho%t"], capture_output=True).stdout == b"idle\n", log)
        running.callback(subprocess.run, ["scancel", "--partition=main"])
        yield


def jobs():
    return call("squeue", "--states=all", "--noheader", "--format=%i %T %m %l %k").splitlines()


def batches(state):
    return [job.split()[0] for job in jobs() if "simulate" in job and state in job]


def main(folder):
    local, remote = new_project(folder / "local"), new_project(folder / 'on "SLURM" $nodes')
    profile = remote / "profiles" / "slurm" / "config.yaml"
    profile.write_text(profile.read_text().replace("jobs: 50", "jobs: 4") + WITHOUT_ACCOUNTING)
    call(*DCEP, "sweep", "mine", *OVERRIDES, cwd=local)
    with cluster(folder), ThreadPoolExecutor() as pool:
        sweep = pool.submit(call, *DCEP, "sweep", "mine", *OVERRIDES, "--profile", "slurm", cwd=remote)
        while not (sweep.done() or (running := batches("RUNNING"))):
            time.sleep(0.2)
        if not sweep.done():
            call("scancel", running[0])
        sweep.result()
        print(*jobs(), sep="\n")
        counts = len(batches("COMPLETED")), len(batches("CANCELLED"))
    require(counts == (4, 1), "SLURM finished four batches, one of them at the second attempt")
    require(digests(remote, "mine") == digests(local, "mine"), "every table has the local sweep's digest")


if __name__ == "__main__":
    if os.geteuid() or not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip"])):
        sys.exit(__doc__)
    if sys.argv[1:] == ["--isolated"] and len(call("ip", "-brief", "link", "show", "up").splitlines()) == 0:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
    else:
        os.execvp("unshare", ["unshare", "--net", "--mount", "--uts", sys.executable, __file__, "--isolated"])
