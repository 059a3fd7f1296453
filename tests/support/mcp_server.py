"""A small MCP server with faults on demand. Run it for stdio, or serve `HttpServer().app`.

MODE in its environment picks the tools it lists; START_AFTER names a file that it waits for before it answers.
"""

import json
import os
import sys
import time
from pathlib import Path

LONG = "x" * 39
PLAIN = ["increment", "pid", "env", "hang", "freeze", "crash", "flood", "endless", "noisy", "fail", "grow", "cancelled"]
ODD = [
    {"name": "echo", "inputSchema": {"properties": {"tags": {"type": "array"}, "n": {"type": ["integer", "null"]}}}},
    {"name": "bare", "annotations": {"readOnlyHint": True}},
    {"name": "broken", "inputSchema": {"properties": {"a": {"$ref": "#/$defs/gone"}}}},
    *({"name": name} for name in (f"{LONG}a", f"{LONG}b", "a.b", "a/b")),
]
MANY = [{"name": f"tool{n}", "description": f"Does job {n}. " * 20} for n in range(200)]


class Server:
    def __init__(self, mode=None):
        self.tools = {"odd": ODD, "many": MANY}.get(mode) or [{"name": name} for name in PLAIN]
        self.count, self.cancelled = 0, []

    def answer(self, message):
        params = message.get("params", {})
        match message["method"]:
            case "initialize":
                about = {"serverInfo": {"name": "test", "version": "1"}, "capabilities": {"tools": {}}}
                result = about | {"protocolVersion": params["protocolVersion"]}
            case "tools/list":
                start = int(params.get("cursor", 0))
                more = {"nextCursor": str(start + 5)} if start + 5 < len(self.tools) else {}
                result = {"tools": self.tools[start : start + 5], **more}
            case "tools/call" if params["name"] != "hang":
                text = str(self.call(params["name"], params.get("arguments", {})))
                result = {"content": [{"type": "text", "text": text}], "isError": params["name"] == "fail"}
            case "ping":
                result = {}
            case "notifications/cancelled":
                return self.cancelled.append(params["requestId"])
            case _:
                return None
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}

    def call(self, name, arguments):
        match name:
            case "increment":
                self.count += 1
                return self.count
            case "pid":
                return os.getpid()
            case "env":
                return json.dumps(sorted(os.environ))
            case "cancelled":
                return len(self.cancelled)
            case "fail":
                return f"bad token {os.environ.get('MY_TOKEN')}"
            case "freeze":
                time.sleep(600)
            case "crash":
                sys.exit(f"dying with {os.environ.get('MY_TOKEN')}")
            case "flood" | "endless":
                while True:
                    sys.stdout.write("junk\n" if name == "flood" else "x" * 65536)
            case "noisy":
                print("log line\n" * 500_000, file=sys.stderr)
                print("a stray line")
            case "grow":
                self.tools.append({"name": "grown"})
                print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
        return json.dumps([name, arguments])


class HttpServer(Server):
    def __init__(self):
        from aiohttp import web

        super().__init__()
        self.session, self.status, self.drop, self.requests = 0, None, False, []
        self.app = web.Application()
        self.app.router.add_post("/mcp", self.post)

    async def post(self, request):
        from aiohttp import web

        self.requests.append(request)
        message = await request.json()
        if self.status:
            return web.Response(status=self.status)
        if message["method"] == "initialize":
            self.session += 1
        elif "mcp-session-id" not in request.headers:
            return web.Response(status=400)
        elif request.headers["mcp-session-id"] != str(self.session):
            return web.Response(status=404)
        answer = self.answer(message)
        if self.drop:
            self.drop = False
            request.transport.abort()
        headers = {"mcp-session-id": str(self.session)}
        return web.json_response(answer, headers=headers) if answer else web.Response(status=202)


if __name__ == "__main__":
    while not Path(os.environ.get("START_AFTER", ".")).exists():
        time.sleep(0.02)
    server = Server(os.environ.get("MODE"))
    for number, line in enumerate(sys.stdin):
        if number == 0 and json.loads(line)["method"] != "initialize":
            sys.exit("expected initialize")
        if answer := server.answer(json.loads(line)):
            print(json.dumps(answer), flush=True)
