"""Opens files in a language server as an editor would, and prints its diagnostics and completions.

usage: ask_clangd.py SERVER FILE[:LINE:COLUMN]...
"""

import itertools
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.requests, self.replies = process.stdin, process.stdout
        self.numbers = itertools.count()

    def send(self, method: str, params: Message | None, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.requests.flush()

    def wait_for(self, wanted: Callable[[Message], object]) -> Message:
        while header := self.replies.readline():
            self.replies.readline()
            message: Message = json.loads(self.replies.read(int(header.split(b":")[1])))
            if wanted(message):
                return message
        sys.exit("ask_clangd.py: the server ended early")

    def ask(self, method: str, params: Message | None) -> Message:
        number = next(self.numbers)
        self.send(method, params, id=number)
        return self.wait_for(lambda message: message.get("id") == number)


def visit(server: Server, name: str, *place: str) -> None:
    uri = Path(name).resolve().as_uri()
    document = {"uri": uri, "languageId": "cuda-cpp", "text": Path(name).read_text(encoding="utf-8")}
    server.send("textDocument/didOpen", {"textDocument": document})
    found = server.wait_for(lambda message: message.get("params", {}).get("uri") == uri)["params"]["diagnostics"]
    print(f"{name}: {len(found)} diagnostics")
    for diagnostic in found:
        print(f"{name}:{diagnostic['range']['start']['line'] + 1}: {diagnostic['message']}")
    if place:
        position = {"line": int(place[0]) - 1, "character": int(place[1]) - 1}
        reply = server.ask("textDocument/completion", {"textDocument": {"uri": uri}, "position": position})
        print(f"{name}: completions:", *sorted({item["filterText"] for item in reply["result"]["items"]}))


def main() -> None:
    command = [sys.argv[1], "--log=error", "--limit-results=0", "--background-index=false"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        server = Server(process)
        server.ask("initialize", {"capabilities": {}})
        for argument in sys.argv[2:]:
            visit(server, *argument.split(":"))
        server.ask("shutdown", None)
        server.send("exit", None)


if __name__ == "__main__":
    main()
