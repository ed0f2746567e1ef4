"""A scripted model behind Groq's and OpenAI's HTTP routes, on loopback.

    with ModelServer({"generate_code": [rate_limited(1), "def add(a, b): ..."]}) as server:
        environment = server.env()  # or server.env("openai")

The nth request of a step gets the nth item of that step's list, and the last item repeats. An item is a str, a `Text`,
a `call(...)`, a list of calls, an `HttpError`, a `Silence`, or a function from the `Recorded` request to an item, which
may block.
"""

import json
import math
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "gsk_scripted_0123456789abcdef"
ORGANISATION = "org_01scripted0123456789"
NO_CONTENT = "I have nothing to add."


@dataclass(frozen=True)
class Text:
    text: str
    #: "length", or None for a stream that just ends.
    finish: str | None = "stop"
    usage: bool = True
    #: Reported in place of the true count, as by a server that cut the prompt.
    prompt_tokens: int | None = None
    #: Drop the connection in the middle of the body.
    broken: bool = False
    calls: tuple = ()


@dataclass(frozen=True)
class Call:
    name: str
    #: As it is streamed, so it may be broken JSON.
    arguments: str


def call(name, **arguments):
    return Call(name, json.dumps(arguments))


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=dict)
    #: More fields of the error, such as `failed_generation`.
    extra: dict = field(default_factory=dict)
    #: Send it as an event of a stream that began well.
    in_stream: bool = False


@dataclass(frozen=True)
class Silence:
    """Nothing more until the server closes; with `after`, that text is streamed first."""

    after: str | None = None


@dataclass(frozen=True)
class FreePlan:
    """Groq's limits. A refused request uses up no item of the script."""

    tokens: int = 8000
    requests: int = 30
    window: float = 60.0


@dataclass
class Recorded:
    step: str
    path: str
    body: dict
    headers: Message
    #: The status that it was answered with.
    status: int | None = None

    @property
    def prompt(self):
        return "\n".join(message["content"] or "" for message in self.body["messages"])

    @property
    def tokens(self):
        """With the tools on offer, and the calls so far."""
        parts = [self.body.get("tools"), *(message.get("tool_calls") for message in self.body["messages"])]
        return count_tokens(self.prompt + "".join(json.dumps(part) for part in parts if part))

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens") or 0


def count_tokens(text):
    return math.ceil(len(text) / 4)


def rate_limited(seconds):
    message = f"Rate limit reached in organization `{ORGANISATION}` on tokens per minute (TPM)."
    return HttpError(429, message, "rate_limit_exceeded", {"retry-after": str(seconds)})


def too_large(limit, requested, status=413):
    message = (
        f"Request too large in organization `{ORGANISATION}` on tokens per minute (TPM): "
        f"Limit {limit}, Requested {requested}, please reduce your message size and try again."
    )
    return HttpError(status, message, "rate_limit_exceeded")


class ModelServer:
    def __init__(self, script=None, *, free_plan=None, models=("openai/gpt-oss-120b", "scripted"), key=None):
        """`free_plan` is a `FreePlan`, or True for Groq's own. With `key`, any other key gets a 401."""
        self.script = script or {}
        self.free_plan = FreePlan() if free_plan is True else free_plan
        self.models = models
        self.key = key
        self.requests = []
        self.closing = threading.Event()
        self._spent = []
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    @property
    def script(self):
        return self._script

    @script.setter
    def script(self, script):
        """A new script starts from its first items."""
        self._script, self._served = script, Counter()

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def env(self, provider="groq"):
        """The settings that lead CodeFix here."""
        if provider == "groq":
            return {"CODEFIX_MODEL": "groq:openai/gpt-oss-120b", "GROQ_API_KEY": KEY, "GROQ_API_BASE": self.url}
        return {"CODEFIX_MODEL": "openai:scripted", "OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{self.url}/v1"}

    def asked(self, step):
        return [request for request in self.requests if request.step == step]

    def _check_key(self, headers):
        given = headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return HttpError(401, f"Invalid API Key: {given}", "invalid_api_key")
        return None

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            if refusal := self._check_key(request.headers) or (self.free_plan and self._charge(request)):
                return refusal
            items = self._script.get(request.step) or [NO_CONTENT]
            item = items[min(self._served[request.step], len(items) - 1)]
            self._served[request.step] += 1
        while callable(item):
            item = item(request)
        item = Text(item) if isinstance(item, str) else [item] if isinstance(item, Call) else item
        item = Text("", "tool_calls", calls=tuple(item)) if isinstance(item, list) else item
        if self.free_plan and isinstance(item, Text) and 0 < request.max_tokens < count_tokens(item.text):
            return Text(item.text[: request.max_tokens * 4], "length")
        return item

    def _charge(self, request):
        """The whole output cap counts against the window, which is the harshest reading of the limits."""
        if fault := _parameter_fault(request.body):
            return HttpError(400, fault)
        plan, now = self.free_plan, time.monotonic()
        cost = request.tokens + request.max_tokens
        if cost > plan.tokens:
            return too_large(plan.tokens, cost)
        self._spent = [(at, tokens) for at, tokens in self._spent if at > now - plan.window]
        staying, wait = list(self._spent), 0
        while len(staying) >= plan.requests or sum(tokens for _, tokens in staying) + cost > plan.tokens:
            wait = staying.pop(0)[0] + plan.window - now
        if wait:
            return rate_limited(math.ceil(wait) if plan.window > 2 else round(wait + 0.01, 2))
        self._spent.append((now, cost))
        return None

    def _limit_headers(self):
        if not (plan := self.free_plan):
            return {}
        return {
            "x-ratelimit-limit-tokens": plan.tokens,
            "x-ratelimit-remaining-tokens": plan.tokens - sum(tokens for _, tokens in self._spent),
            "x-ratelimit-reset-tokens": f"{plan.window}s",
            "x-ratelimit-limit-requests": plan.requests,
            "x-ratelimit-remaining-requests": plan.requests - len(self._spent),
        }


def _parameter_fault(body):
    reasons = "gpt-oss" in body["model"]
    if body.get("n", 1) != 1:
        return "`n` must be 1"
    if body.get("reasoning_effort") not in ((None, "low", "medium", "high") if reasons else (None,)):
        return "`reasoning_effort` is not supported with this model"
    if reasons and body.get("reasoning_format"):
        return "`reasoning_format` is not supported with this model"
    if any("reasoning" in name for message in body["messages"] for name in message):
        return "reasoning is not supported in a message"
    called = [made["id"] for message in body["messages"] for made in message.get("tool_calls") or ()]
    if called != [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]:
        return "each call needs one result, in order"
    if body.get("response_format") and body.get("stream"):
        return "`response_format` cannot be combined with streaming"
    return None


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        owner = self.server.owner
        if self.path not in ("/openai/v1/models", "/v1/models"):
            self._error(HttpError(404, "Unknown route", "unknown_url"))
        elif refusal := owner._check_key(self.headers):
            self._error(refusal)
        else:
            self._json(200, {"object": "list", "data": [{"id": name, "object": "model"} for name in owner.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path not in ("/openai/v1/chat/completions", "/v1/chat/completions"):
            self._error(HttpError(404, "Unknown route", "unknown_url"))
            return
        self.asked = Recorded(self.headers.get("X-CodeFix-Step", ""), self.path, body, self.headers)
        item = self.server.owner._answer(self.asked)
        self.asked.status = item.status if isinstance(item, HttpError) else 200
        if isinstance(item, HttpError):
            self._error(item)
        elif isinstance(item, Silence):
            if item.after is not None:
                self._stream(Text(item.after, None))
            self.server.owner.closing.wait()
        else:
            self._stream(item)

    def _stream(self, item):
        self._begin(200, "text/event-stream", {"Content-Length": 10**9} if item.broken else {})
        self._chunk({"role": "assistant", "content": ""})
        if "gpt-oss" in self.asked.body["model"]:
            self._chunk({"reasoning": "Thinking it over."})
        for start in range(0, len(item.text), 40):
            self._chunk({"content": item.text[start : start + 40]})
        for index, made in enumerate(item.calls):
            head = {"index": index, "id": f"fc_{len(self.server.owner.requests)}_{index}", "type": "function"}
            self._chunk({"tool_calls": [{**head, "function": {"name": made.name, "arguments": ""}}]})
            for start in range(0, len(made.arguments), 40):
                piece = {"index": index, "function": {"arguments": made.arguments[start : start + 40]}}
                self._chunk({"tool_calls": [piece]})
        if item.finish is None or item.broken:
            return
        read = item.prompt_tokens or self.asked.tokens
        written = count_tokens(item.text + "".join(made.arguments for made in item.calls))
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        if item.usage and self.path.startswith("/openai/"):
            self._chunk({}, item.finish, x_groq={"id": "req_1", "usage": usage})
        else:
            self._chunk({}, item.finish)
            if item.usage and self.asked.body.get("stream_options", {}).get("include_usage"):
                self._chunk({}, choices=[], usage=usage)
        self.wfile.write(b"data: [DONE]\n\n")

    def _chunk(self, delta, finish=None, **more):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": self.asked.body["model"]}
        self._event({**head, "choices": choices, **more})

    def _event(self, value):
        self.wfile.write(f"data: {json.dumps(value)}\n\n".encode())

    def _error(self, error):
        body = {"error": {"message": error.message, "type": "invalid_request_error", "code": error.code, **error.extra}}
        if error.in_stream:
            self._stream(Text("Here is", None))
            self._event(body)
        else:
            self._json(error.status, body, error.headers)

    def _json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self._begin(status, "application/json", {"Content-Length": len(data), **(headers or {})})
        self.wfile.write(data)

    def _begin(self, status, content_type, headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, **self.server.owner._limit_headers(), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
