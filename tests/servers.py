"""Real servers on loopback, started and stopped by the tests."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, health_path, folder, **environment):
    """Runs `command` with a host and port, and yields its URL."""
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [BIN / command[0], *command[1:], "--host", "127.0.0.1", "--port", str(port)],
            cwd=folder,
            env={**os.environ, **environment},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        for _ in range(1200):
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                if httpx.get(url + health_path, trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def chroma_server(folder):
    return serving(["chroma", "run", "--path", "data"], "/api/v2/heartbeat", folder)


def studio_server(folder, index):
    """`langgraph dev` outside the checkout, with the project's graph and the example's."""
    root = Path(__file__).parents[1]
    config = json.loads((root / "langgraph.json").read_text())
    config["graphs"]["chat"] = "subgraph:graph"
    (folder / "langgraph.json").write_text(json.dumps(config))
    shutil.copy(root / "examples" / "subgraph.py", folder)
    quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true"}
    command = ["langgraph", "dev", "--no-browser", "--no-reload"]
    return serving(
        command, "/ok", folder, R3REC_INDEX=str(index), LANGSMITH_TRACING="false", **quiet
    )
