"""For the server's benchmarks: a server in its own process, and a client that costs little."""

import asyncio
import re
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import orjson

HOST = "127.0.0.1"
START_SECONDS = 600


class Server(NamedTuple):
    port: int
    process: subprocess.Popen[str]


@contextmanager
def running(command: Sequence[Any], workers: int, **options: Any) -> Iterator[Server]:
    """It yields once every worker has said that it is ready."""
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    arguments = [*map(str, command), "--port", str(port), "--workers", str(workers)]
    process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **options)
    assert process.stderr
    try:
        lines = []
        while sum("worker is ready" in line for line in lines) < workers:
            lines.append(process.stderr.readline())
            if not lines[-1]:
                raise SystemExit("".join(lines))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(10 * START_SECONDS):
            with suppress(OSError), direct.open(f"http://{HOST}:{port}/health"):
                break
            time.sleep(0.1)
        yield Server(port, process)
    finally:
        process.terminate()
        print(process.communicate()[1], end="")


def message(method: str, path: str, body: object = None) -> bytes:
    content = b"" if body is None else orjson.dumps(body)
    head = f"{method} {path} HTTP/1.1\r\nhost: {HOST}\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(content)}\r\n\r\n".encode() + content


class Connection:
    """It is kept alive, and opened again after it breaks."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.local_port = 0

    async def send(self, request: bytes) -> tuple[int, bytes]:
        """The status is 0 if the connection broke."""
        try:
            if not self._streams:
                self._streams = await asyncio.open_connection(HOST, self._port, limit=2**22)
                self.local_port = self._streams[1].get_extra_info("sockname")[1]
            reader, writer = self._streams
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            length: Any = re.search(rb"content-length: (\d+)", head)
            body = await reader.readexactly(int(length[1]))
        except OSError, asyncio.IncompleteReadError:
            self.close()
            return 0, b""
        if b"connection: close" in head:
            self.close()
        return int(head[9:12]), body

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
