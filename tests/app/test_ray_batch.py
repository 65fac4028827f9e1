import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# Ray listens on every interface and looks for a cloud around it, so it gets a network of its own
# that has only loopback.
LOOPBACK_ONLY = [
    "unshare",
    "--user",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && "$@"',
    "sh",
]


@pytest.mark.slow
def test_ray_gives_the_local_answers_although_a_worker_is_killed(
    sample_index, recommender, tmp_path
):
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("needs network namespaces, and `ip` from iproute2")
    requests = [{"user_id": f"u{n % 600}", "k": 2} for n in range(1500)]
    requests[700] = {"candidates": ["ghost"]}
    (tmp_path / "requests.json").write_text(json.dumps(requests))
    driver = [sys.executable, Path(__file__).with_name("ray_driver.py"), sample_index, tmp_path]
    local = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    subprocess.run([*LOOPBACK_ONLY, *driver], env={**os.environ, **local}, check=True, timeout=400)
    outcome = json.loads((tmp_path / "outcome.json").read_text())
    assert outcome["answers"] == recommender.recommend_many(requests)
    assert outcome["refusal"] == "Cannot reach a Ray cluster at 127.0.0.1:1."
