"""A scripted model on loopback, in the streaming wire formats of OpenAI, Anthropic, Bedrock Converse and Ollama.

    with scripted_model("anthropic", [call("run_sql", sql="from orders"), "Here they are."]) as model:
        ...  # put `model.settings` under `model:` in shelduck.yaml; `model.requests` is what arrived

A reply is text, a `call`, a list of these, a `Fail`, or a function of the `Request` that gives one. The script is a
list of replies, which may be added to later, or one such function for every request.
"""

import contextlib
import json
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
"""What every reply reports."""


class Call(NamedTuple):
    name: str
    arguments: dict


def call(name, /, **arguments):
    return Call(name, arguments)


class Fail(NamedTuple):
    """An HTTP status, or "cut" for a stream that ends early, "drop" for one that breaks, or "hang" for silence."""

    how: int | str


class Request(NamedTuple):
    path: str
    headers: dict
    text: str

    @property
    def body(self):
        return json.loads(self.text)

    @property
    def words(self):
        """Every string of the body, with JSON's escapes undone."""
        return "\n".join(_strings(self.body))

    @property
    def last(self):
        """The strings of the last message: the question, or what a tool gave."""
        return "\n".join(_strings(self.body["messages"][-1]))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


class ScriptedModel:
    def __init__(self, provider, script):
        self.provider, self.script, self.requests, self.url = provider, script, [], ""
        self.closing = threading.Event()

    @property
    def settings(self):
        if self.provider == "bedrock":
            return {
                "provider": "bedrock",
                "name": "us.anthropic.claude-sonnet-4-6",
                "url": self.url,
                "region": "us-east-1",
            }
        url = self.url + "/v1" * (self.provider == "openai")
        return {"provider": self.provider, "name": "scripted", "url": url, "api_key": "test-key"}

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.script if callable(self.script) else self.script.pop(0) if self.script else Fail(400)
        return reply(request) if callable(reply) else reply


@contextlib.contextmanager
def scripted_model(provider="openai", script=()):
    model = ScriptedModel(provider, script if callable(script) else list(script))
    server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"model": model}))
    model.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield model
    finally:
        model.closing.set()
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    model: ScriptedModel

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        reply = self.model.reply_to(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, text))
        how = reply.how if isinstance(reply, Fail) else None
        if how == "hang":
            self.model.closing.wait()
            self.close_connection = True
        elif isinstance(how, int):
            kind = {429: "ThrottlingException", 400: "ValidationException", 403: "AccessDeniedException"}.get(how, "")
            error = "scripted failure" if self.model.provider == "ollama" else {"message": "scripted failure"}
            body = json.dumps({"error": error, "message": "scripted failure"}).encode()
            self._send(how, body, {"Content-Type": "application/json", "x-amzn-ErrorType": kind, "retry-after-ms": "1"})
        else:
            blocks = ["The answer is"] if how else reply if isinstance(reply, list) else [reply]
            kind, events = _FORMATS[self.model.provider]
            parts = list(events(blocks, f"call{len(self.model.requests)}"))
            whole = sum(map(len, parts))
            kept = next(at for at, part in enumerate(parts) if b"The " in part) + 1 if how else None
            self._send(200, b"".join(parts[:kept]), {"Content-Type": kind}, whole if how == "drop" else None)

    def _send(self, status, body, headers, length=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": length or len(body), "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _halves(block):
    text = json.dumps(block.arguments) if isinstance(block, Call) else block
    return text[: len(text) // 2], text[len(text) // 2 :]


def _calls(blocks):
    return [block for block in blocks if isinstance(block, Call)]


def _openai(blocks, prefix):
    def chunk(delta=None, finish=None, **rest):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        event = {"id": prefix, "object": "chat.completion.chunk", "created": 0, "model": "scripted", "choices": choices}
        return f"data: {json.dumps(event | rest)}\n\n".encode()

    yield chunk({"role": "assistant"})
    for block in blocks:
        if isinstance(block, str):
            yield from (chunk({"content": half}) for half in _halves(block))
    for at, block in enumerate(_calls(blocks)):
        function = {"name": block.name, "arguments": ""}
        yield chunk({"tool_calls": [{"index": at, "id": f"{prefix}_{at}", "type": "function", "function": function}]})
        yield from (chunk({"tool_calls": [{"index": at, "function": {"arguments": half}}]}) for half in _halves(block))
    yield chunk({}, "tool_calls" if _calls(blocks) else "stop")
    total = INPUT_TOKENS + OUTPUT_TOKENS
    yield chunk(usage={"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": total})
    yield b"data: [DONE]\n\n"


def _anthropic(blocks, prefix):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()

    message = {"id": prefix, "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield event("message_start", message=message | {"usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0}})
    for at, block in enumerate(blocks):
        if isinstance(block, Call):
            start = {"type": "tool_use", "id": f"{prefix}_{at}", "name": block.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(block)]
        else:
            start, deltas = {"type": "text", "text": ""}, [{"type": "text_delta", "text": h} for h in _halves(block)]
        yield event("content_block_start", index=at, content_block=start)
        yield from (event("content_block_delta", index=at, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=at)
    delta = {"stop_reason": "tool_use" if _calls(blocks) else "end_turn", "stop_sequence": None}
    yield event("message_delta", delta=delta, usage={"output_tokens": OUTPUT_TOKENS})
    yield event("message_stop")


def _bedrock(blocks, prefix):
    def event(kind, **fields):
        """One frame of AWS's event stream: lengths, their checksum, string headers, the payload, a checksum."""
        named = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
        headers = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in named.items()
        )
        payload = json.dumps(fields).encode()
        prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
        return frame + struct.pack(">I", zlib.crc32(frame))

    yield event("messageStart", role="assistant")
    for at, block in enumerate(blocks):
        if isinstance(block, Call):
            start = {"toolUse": {"toolUseId": f"{prefix}_{at}", "name": block.name}}
            yield event("contentBlockStart", contentBlockIndex=at, start=start)
        for half in _halves(block):
            delta = {"toolUse": {"input": half}} if isinstance(block, Call) else {"text": half}
            yield event("contentBlockDelta", contentBlockIndex=at, delta=delta)
        yield event("contentBlockStop", contentBlockIndex=at)
    yield event("messageStop", stopReason="tool_use" if _calls(blocks) else "end_turn")
    usage = {"inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS, "totalTokens": INPUT_TOKENS + OUTPUT_TOKENS}
    yield event("metadata", usage=usage, metrics={"latencyMs": 1})


def _ollama(blocks, _):
    def line(message, **rest):
        message = {"role": "assistant", "content": ""} | message
        return json.dumps({"model": "scripted", "message": message, "done": False} | rest).encode() + b"\n"

    for block in blocks:
        if isinstance(block, Call):
            yield line({"tool_calls": [{"function": block._asdict()}]})
        else:
            yield from (line({"content": half}) for half in _halves(block))
    counts = {"prompt_eval_count": INPUT_TOKENS, "eval_count": OUTPUT_TOKENS, "total_duration": 1}
    yield line({}, done=True, done_reason="stop", **counts)


_FORMATS = {
    "openai": ("text/event-stream", _openai),
    "anthropic": ("text/event-stream", _anthropic),
    "bedrock": ("application/vnd.amazon.eventstream", _bedrock),
    "ollama": ("application/x-ndjson", _ollama),
}
