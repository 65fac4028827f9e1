"""An OpenAI-compatible server on loopback, which can play a judge and each fault of a real one.

A behaviour takes a Call and returns a Reply.
"""

import json
import math
import os
import random
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from r3rec.data.llm_settings import LLMSettings
from r3rec.prompts.loader import NO_CONTROL_TOKENS
from r3rec.prompts.variables import judge_variables, shown_order

WORDS = ("no", "partial", "strong")
PIECES = {"no": ["no"], "partial": ["part", "ial"], "strong": ["str", "ong"]}


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def titles(self):
        """The first quoted text of each numbered line, by key, as a model would read them."""
        lines = re.findall(r'^(\d+) ("(?:[^"\\]|\\.)*")', self.text, re.MULTILINE)
        return {key: json.loads(title) for key, title in lines}

    @property
    def keys(self):
        """The keys that the schema demands, or else those of the prompt."""
        schema = self.body.get("response_format", {}).get("json_schema", {}).get("schema")
        return next(iter(schema["properties"].values()))["required"] if schema else [*self.titles]


@dataclass
class Reply:
    body: dict | list | str
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drip: bool = False
    hang_up: bool = False


def completion(content, tokens=None, finish="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    choice["logprobs"] = {"content": tokens} if tokens else None
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    return Reply({"id": "c", "object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message="It went wrong.", headers=None, **fields):
    return Reply({"error": {"message": message, **fields}}, status, headers or {})


def token(text, chance=1.0, others=None):
    listed = {text: chance, **(others or {})}
    top = [{"token": t, "logprob": math.log(p) if p else -9999} for t, p in listed.items()]
    return {**top[0], "top_logprobs": top}


def verdicts(call, chances, tail=None, finish="stop"):
    """`chances` maps each key to its probabilities of no, partial and strong."""
    tokens = [token('{"verdicts":{')]
    for number, (key, row) in enumerate(chances.items()):
        word = WORDS[row.index(max(row))]
        others = {PIECES[w][0]: p for w, p in zip(WORDS, row, strict=True) if w != word}
        tokens.append(token(f'{"," * bool(number)}"{key}":"'))
        tokens.append(token(PIECES[word][0], max(row), others))
        tokens += [token(piece) for piece in [*PIECES[word][1:], '"']]
    if tail is None:
        best = max(chances, key=lambda key: chances[key][2])
        why = f"You will enjoy {call.titles.get(best, 'this one')} a lot."
        tail = f',"reasons":{json.dumps([{"item": int(best), "cites": ["I"], "why": why}])}}}'
    tokens.append(token("}" + tail))
    text = "".join(entry["token"] for entry in tokens)
    return completion(text, tokens if call.body.get("logprobs") else None, finish)


def judging(rate, **options):
    """A judge that gives each candidate the probabilities `rate(title, call)`."""

    def behave(call):
        chances = {key: rate(call.titles.get(key), call) for key in call.keys}
        return verdicts(call, chances, **options)

    return behave


def favouring(*titles, **options):
    return judging(lambda t, _: (0.02, 0.08, 0.9) if t in titles else (0.9, 0.08, 0.02), **options)


def guessing(seed=0):
    def rate(title, call):
        generator = random.Random(f"{seed}{title}{call.text}")
        weights = [generator.expovariate(1) for _ in WORDS]
        return tuple(weight / sum(weights) for weight in weights)

    return judging(rate)


def knowing(slates):
    """Knows each frozen slate's target, as long as the prompt shows the candidates' titles."""
    answers = {}
    for slate in slates:
        candidates = judge_variables(slate["case"])["candidates"]
        shown = [c["title"].translate(NO_CONTROL_TOKENS) for c in candidates]
        ids = [c["item_id"] for c in shown_order(slate["case"])]
        answers[tuple(shown)] = shown[ids.index(slate["target"])]
    return lambda call: favouring(answers.get(tuple(call.titles.values()), ""))(call)


constant = judging(lambda title, call: (0.2, 0.6, 0.2))


def tagging(call):
    tags = {key: [f"like {title}", "Gift Idea"] for key, title in call.titles.items()}
    return completion(json.dumps({"tags": tags}))


def after_thinking(thought, behaviour):
    """Leaves the thought before the answer, in the text and in its tokens."""

    def behave(call):
        reply = behaviour(call)
        (choice,) = reply.body["choices"]
        choice["message"]["content"] = thought + choice["message"]["content"]
        if choice["logprobs"]:
            choice["logprobs"]["content"].insert(0, token(thought))
        return reply

    return behave


def in_turn(*behaviours):
    """One behaviour or Reply for each call. The last one stays."""
    waiting = list(behaviours)

    def behave(call):
        behaviour = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        return behaviour(call) if callable(behaviour) else behaviour

    return behave


class LLMServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, behaviour=constant):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behaviour = behaviour
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def settings(self, **fields):
        return LLMSettings(**{"model": "double", "url": self.url, **fields})

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that timed out has closed its socket."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        with server.lock:
            server.calls.append(call)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        try:
            reply = server.behaviour(call) if callable(server.behaviour) else server.behaviour
            server.closing.wait(reply.delay)
        finally:
            with server.lock:
                server.at_once -= 1
        self.close_connection = reply.hang_up or reply.drip
        if not reply.hang_up:
            self._send(reply)

    def _send(self, reply):
        is_json = not isinstance(reply.body, str)
        payload = (json.dumps(reply.body) if is_json else reply.body).encode()
        self.send_response_only(reply.status)
        self.send_header("content-type", "application/json" if is_json else "text/html")
        if not reply.drip:
            self.send_header("content-length", str(len(payload)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        while reply.drip and not self.server.closing.is_set():
            self.wfile.write(b"\n")
            time.sleep(0.02)
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A running server, with no key or LLM setting left over from the environment."""
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "R3REC_LLM_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("r3rec.nodes.llm.client.chat.BACK_OFF", 0.001)
    with LLMServer() as running:
        yield running
