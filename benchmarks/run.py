"""Time whole processes, ours and a peer's in turn, and check that their answers agree.

    python benchmarks/run.py [--wide] [WORD...]

Words choose jobs by name. docs/performance.md says how to install the peers.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from datasets import DATASETS, ensure
from jobs import RACES, WIDE
from written_models import MODEL_RACES

FOLDER = Path(tempfile.gettempdir()) / "bayes-benchmarks"
ENVIRONMENT = {"PEER_PYTHON": sys.executable} | os.environ
ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
SECONDS_EACH, LONG_SECONDS = 6, 15
LONG_RUNS = {}


def once(command):
    """Seconds, the largest process's peak memory in MB, and the output. GNU time measures the memory."""
    with tempfile.NamedTemporaryFile("r") as memory, tempfile.TemporaryFile() as output:
        timed = ["/usr/bin/time", "-f", "%M", "-o", memory.name, "bash", "-c", command]
        start = time.perf_counter()
        subprocess.run(timed, cwd=FOLDER, env=ENVIRONMENT, stdout=output, stderr=subprocess.PIPE, check=True)
        seconds = time.perf_counter() - start
        output.seek(max(output.tell() - 200, 0))
        return seconds, int(memory.read()) / 1024, output.read().decode(errors="replace")


def at_most_once_if_long(command):
    measured = LONG_RUNS.get(command) or once(command)
    if measured[0] > LONG_SECONDS:
        LONG_RUNS[command] = measured
    return measured


def in_turn(*commands):
    """After a run that warms the caches: each command's median time, peak memory and output."""
    for name in re.findall(r"\b(\w+)(\.[a-z.]+)", commands[0]):
        if name[0] in DATASETS and name[1].endswith(("csv", "gz", "jsonl", "parquet", "xlsx")):
            ensure(FOLDER / "".join(name))
    warm = sum(at_most_once_if_long(command)[0] for command in commands)
    count = min(max(round(SECONDS_EACH / warm), 3), 15)
    rounds = [[at_most_once_if_long(command) for command in commands] for _ in range(count)]
    return [(statistics.median(r[0] for r in runs), max(r[1] for r in runs), runs[0][2]) for runs in zip(*rounds)]


def race(job):
    (ours, our_memory, answer), (theirs, their_memory, other) = in_turn(job.ours, job.theirs)
    if not math.isclose(float(answer.split()[-1]), float(other.split()[-1]), rel_tol=job.tolerance):
        return f"{job.peer} | the answers differ: {answer.split()[-1]} and {other.split()[-1]}"
    times = f"{ours:.3f} s, {our_memory:.0f} MB | {theirs:.2f} s, {their_memory:.0f} MB"
    return f"{job.peer} | {times} | {theirs / ours:.2f} | {job.target:.2g}"


def alone(command):
    ((seconds, memory, _),) = in_turn(command)
    return f"{seconds:.2f} s | {memory:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--wide", action="store_true", help="time the jobs that have no peer")
    options = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)
    jobs, measure = (WIDE.items(), alone) if options.wide else ([(job.job, job) for job in RACES + MODEL_RACES], race)
    columns = (
        ["Job", "Time", "Memory"] if options.wide else ["Job", "Peer", "bayes", "Peer's", "Times faster", "Target"]
    )
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name, job in jobs:
        if not options.words or any(word in name for word in options.words):
            try:
                print(f"| {name} | {measure(job)} |", flush=True)
            except subprocess.CalledProcessError as error:
                print(f"| {name} | failed: {error.stderr.decode().strip().splitlines()[-1:]} |", flush=True)


if __name__ == "__main__":
    main()
