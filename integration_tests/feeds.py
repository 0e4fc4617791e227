"""Small feeds of ids and amounts, and a webhook on loopback that keeps what it is told."""

import json
import ssl
import subprocess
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
        if self.server.status == 200:
            self.server.messages.append(message)
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Webhook(HTTPServer):
    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), Hook)
        self.status, self.messages = 200, []
        self.address = f"json{'s' if tls else ''}://127.0.0.1:{self.server_port}/s3cr3t-path"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def take(self):
        messages, self.messages = self.messages, []
        return messages


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def webhook(tls=None):
    return serving(Webhook(tls))


def self_signed(folder):
    """A server's side of TLS, with a certificate for loopback that nobody vouches for."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    making = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context
