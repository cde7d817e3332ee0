"""Serves on loopback the two parts of GitHub's REST API that the Action asks.

Usage: github_api.py FOLDER TOKEN. It writes its port to FOLDER/port. The reviews of pull request 7 in acme/shop are the
lines of FOLDER/reviews.jsonl, and FOLDER/access.json has each login's permission. A login that it lacks gets a 403.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER, TOKEN = Path(sys.argv[1]), sys.argv[2]


def answer_for(target: str) -> tuple[int, object]:
    url = urlsplit(target)
    match url.path.removeprefix("/repos/acme/shop/").split("/"):
        case ["pulls", "7", "reviews"]:
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            lines = (FOLDER / "reviews.jsonl").read_text().splitlines()
            return 200, [json.loads(line) for line in lines[(page - 1) * size : page * size]]
        case ["collaborators", login, "permission"]:
            access = json.loads((FOLDER / "access.json").read_text())
            if login in access:
                return 200, {"permission": access[login], "user": {"login": login}}
            return 403, {"message": "Resource not accessible by integration"}
    return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        is_known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        status, answer = answer_for(self.path) if is_known else (401, {"message": "Bad credentials"})
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the check's output to its own lines."""


server = HTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(str(server.server_port))
server.serve_forever()
