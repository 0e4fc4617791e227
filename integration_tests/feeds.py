"""Small feeds of ids and amounts, and a webhook on loopback that keeps what it is told."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import rule
from warm import warm

COLUMNS = {"id": "integer", "amount": "integer"}
HOLDING = [rule("matches_header", "header", on_fail="hold_batch"), rule("parses", "parse", on_fail="hold_batch")]


def pairs(first, count=30, amount=5):
    return [(first + n, amount) for n in range(count)]


def text(rows):
    return "id,amount\n" + "".join(f"{key},{amount}\n" for key, amount in rows)


def week(number, count=30, amount=5):
    return text(pairs(100 * number, count, amount))


def send(project, name, content):
    return project.write(f"inbox/raw_sales/{name}", content)


def remove(project, *names):
    for name in names:
        (project.path / "inbox/raw_sales" / name).unlink()


def readers_have(project):
    """The rows, which the tables, LATEST and the stable path must agree on."""
    rows = sorted(project.query("from published.sales"))
    assert sorted(project.delivered("sales")) == rows
    assert (project.path / "deliveries/sales/current").resolve() == project.delivery("sales").resolve()
    return rows


def kill_build(project, step, *arguments):
    return warm("dbt", "build", *arguments, cwd=project.path, kill_at=step)


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_up:
            self.server.messages.append(message)
        self.send_response(200 if self.server.is_up else 500)
        self.end_headers()

    def log_message(self, *_):
        pass


class Webhook(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.is_up, self.messages = True, []
        self.address = f"json://127.0.0.1:{self.server_port}/s3cr3t-path"

    def take(self):
        messages, self.messages = self.messages, []
        return messages


@contextmanager
def webhook():
    with Webhook() as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
