"""Runs one write in child processes, each of which dies or runs out of space at another point.

Children are forked from a process that has only imported the libraries, which saves their start-up.
Each works on a copy of the index, and the outcomes are printed as JSON for the test to examine.
"""

import json
import os
import resource
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import chromadb  # noqa: F401
import numpy as np
import torch._dynamo
import torch.onnx  # noqa: F401

import r3rec.graph.index.writes  # noqa: F401
from r3rec import R3RecError, Recommender, Settings
from r3rec.stores.items import encoder

FILE_EVENTS = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}
SPREAD = 5


def write(kind, index, inputs):
    if kind == "build":
        Recommender.build(inputs / "new.csv", inputs / "items.csv", index=index, replace=True)
    elif kind == "add":
        Recommender.open(index).add(inputs / "new.csv")
    elif kind == "upgrade":
        Recommender.open(index)
    elif kind == "forget":
        Recommender.open(index).forget((inputs / "user").read_text())
    else:
        Recommender.open(index).refit()


def on_each_step(index, step):
    """Call `step` before each file operation in the index, and each SQL statement that writes."""

    def audit(event, arguments):
        if event in FILE_EVENTS and (str(index) in str(arguments[0]) or event != "open"):
            step(event)

    def connect(*arguments, **options):
        connection = real_connect(*arguments, **options)
        connection.set_trace_callback(
            lambda sql: sql[:6] in ("INSERT", "DELETE", "VACUUM", "COMMIT") and step(sql[:6])
        )
        return connection

    real_connect, sqlite3.connect = sqlite3.connect, connect
    sys.addaudithook(audit)


def in_child(kind, inputs, index, kill_at=None, space=None):
    """Returns the child's exit code, and the steps that it took if it lived."""
    shutil.copytree(next(inputs.glob("*.index")), index)
    trace = inputs / "steps.json"
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return code, json.loads(trace.read_text()) if code == 0 else []
    steps = []

    def step(name):
        if len(steps) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        steps.append(name)

    on_each_step(index, step)
    if space:
        resource.setrlimit(resource.RLIMIT_FSIZE, (space, space))
    try:
        write(kind, index, inputs)
        trace.write_text(json.dumps(steps))
        os._exit(0)
    except R3RecError:
        os._exit(3)


def main(inputs, *kinds):
    encoder.EncoderIdentity.of(Settings().encoder)
    outcomes = []
    for kind in kinds:
        _, steps = in_child(kind, inputs, inputs / f"{kind}-whole")
        # Whatever can decide the outcome, and the step after it.
        decisive = [n for n, name in enumerate(steps) if name in ("COMMIT", "os.rename", "VACUUM")]
        points = {*decisive[-5:], *(n + 1 for n in decisive[-5:])}
        if kind == "upgrade":  # each of its children trains for long
            last_rename = max(n for n, name in enumerate(steps) if name == "os.rename")
            points = {last_rename - 3, last_rename, last_rename + 1}
        else:
            first = min(
                steps.index("INSERT" if "INSERT" in steps else "DELETE"),
                steps.index("os.mkdir") + 3,
            )
            points |= {*np.linspace(first, len(steps) - 1, SPREAD).astype(int)}
        for point in sorted(int(point) for point in points if point < len(steps)):
            index = inputs / f"{kind}-{point}"
            outcomes.append((kind, str(index), in_child(kind, inputs, index, kill_at=point)[0]))
        index = inputs / f"{kind}-full"
        space = 20_000 if kind == "add" else 600_000
        outcomes.append((kind, str(index), in_child(kind, inputs, index, space=space)[0]))
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
