"""`r3rec serve` itself, on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
from servers import free_port

ADMIN, READ = "admin-key-7c1e55d0a9", "read-key-40b2f6e18d"
KEYS = {"R3REC_API_KEY": ADMIN, "R3REC_READ_KEY": READ}


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Served:
    def __init__(self, index, options, environment):
        self.index, self.port = index, free_port()
        self.url, self._log = f"http://127.0.0.1:{self.port}", index.with_name(f"{self.port}.log")
        self.key = environment.get("R3REC_API_KEY")
        self.admin = self.client(self.key)
        command = ["-m", "r3rec", "serve", "--index", index, "--port", self.port, *options]
        clean = {k: v for k, v in os.environ.items() if k not in KEYS and "OPENAI" not in k}
        with self._log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)],
                env=clean | {"TMPDIR": str(index.parent)} | environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def client(self, key=None):
        headers = bearer(key) if key else {}
        return httpx.Client(  # there is no TLS, and loading certificates takes long
            base_url=self.url, headers=headers, trust_env=False, timeout=120, verify=False
        )

    def log(self):
        return self._log.read_text()

    def wait_for_workers(self, count):
        def are_ready():
            assert self.process.poll() is None, self.log()
            return self.log().count("worker is ready") >= count and self.workers()

        until(are_ready)

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [c for c in children if any(s.status == "LISTEN" for s in _sockets(c))]

    def holder_of(self, response):
        """The worker at the other end of its connection."""
        port = response.extensions["network_stream"].get_extra_info("client_addr")[1]
        ends = ((w, s) for w in self.workers() for s in _sockets(w) if s.raddr)
        return next(worker for worker, end in ends if end.raddr.port == port)

    def one_client_for_each_worker(self):
        clients = {}

        def has_all():
            client = self.client(self.key)
            if clients.setdefault(self.holder_of(client.get("/health")), client) is not client:
                client.close()
            return len(clients) == len(self.workers())

        until(has_all)
        return clients

    def post(self, path, body=None):
        return self.admin.post(path, json=body).raise_for_status().json()

    def info(self):
        return self.admin.get("/info").raise_for_status().json()

    def metric(self, series):
        lines = self.admin.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(series))

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _sockets(process):
    with suppress(psutil.NoSuchProcess):
        return process.net_connections()
    return []


@contextmanager
def served(index, *options, workers=2, **environment):
    server = Served(index, [*options, "--workers", workers], environment)
    try:
        server.wait_for_workers(workers)
        yield server
    finally:
        server.kill()
