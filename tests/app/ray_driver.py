"""Answers requests on a two-worker Ray cluster, and kills one worker in the middle of a task."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import psutil
from ray.cluster_utils import Cluster

from r3rec import R3RecError
from r3rec.ray_batch import stream_on_ray
from r3rec.stores.index import Index


def busy_workers():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "_answer" in " ".join(child.cmdline()[:1])]


index, folder = Index(sys.argv[1]), Path(sys.argv[2])
requests = json.loads((folder / "requests.json").read_text())
options = {"object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}
cluster = Cluster(True, head_node_args={"num_cpus": 0, "include_dashboard": False, **options})
try:
    for _ in range(2):
        cluster.add_node(num_cpus=1, **options)
    stream = stream_on_ray(cluster.address, index, requests)
    answers = [next(stream)]
    for _ in range(2000):
        if busy := busy_workers():
            break
        time.sleep(0.005)
    os.kill(busy[0].pid, signal.SIGKILL)
    answers += stream
finally:
    cluster.shutdown()

try:
    refusal = next(stream_on_ray("127.0.0.1:1", index, requests))
except R3RecError as error:
    refusal = str(error)
(folder / "outcome.json").write_text(json.dumps({"answers": answers, "refusal": refusal}))
