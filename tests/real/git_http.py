"""Serves the repositories under a folder on loopback through `git http-backend`, behind a password.

Usage: git_http.py FOLDER [USER:PASSWORD]. It writes its port to FOLDER/port, and a line for each request to FOLDER/requests.
While FOLDER/drop holds `N WHEN`, the connection of request number N is cut `before`, `during` or `after` its answer.
"""

import base64
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1]).resolve()
CREDENTIALS = sys.argv[2] if len(sys.argv) > 2 else "runner:open-sesame"
AUTHORIZATION = "Basic " + base64.b64encode(CREDENTIALS.encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer()

    def do_POST(self) -> None:
        self.answer()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the check's output to its own lines."""

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", "0")))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def moment_to_drop(self) -> str | None:
        log, drop = FOLDER / "requests", FOLDER / "drop"
        with log.open("a") as requests:
            requests.write(f"{self.command} {self.path}\n")
        if not drop.exists():
            return None
        number, moment = drop.read_text().split()
        return moment if int(number) == len(log.read_text().splitlines()) else None

    def run_backend(self, body: bytes) -> bytes:
        path, _, query = self.path.partition("?")
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(FOLDER),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "runner",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = ["git", "http-backend"]
        return subprocess.run(backend, input=body, env=environment, capture_output=True, check=False).stdout

    def answer(self) -> None:
        body = self.read_body()
        # Hosts refuse a request that has this header twice.
        if self.headers.get_all("Authorization") != [AUTHORIZATION]:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        moment = self.moment_to_drop()
        if moment == "before":
            return
        head, _, content = self.run_backend(body).partition(b"\r\n\r\n")
        if moment == "after":
            return
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if moment == "during" else content)


class Server(ThreadingHTTPServer):
    request_queue_size = 200


server = Server(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(str(server.server_port))
server.serve_forever()
