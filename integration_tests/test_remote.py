"""Files on S3, against a server on loopback."""

import hashlib
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from buckets import KEY, SECRET, serving_bucket, use_server
from dbt_airlock.errors import AirlockError
from dbt_airlock.read.feed.remote import mirrored
from feeds import COLUMNS, pairs, readers_have, serving, week
from s3fs import S3FileSystem


@pytest.fixture
def bucket(monkeypatch):
    with serving_bucket(monkeypatch, "sender") as served:
        yield served


@pytest.mark.slow
def test_only_changed_objects_are_fetched_and_no_credential_is_kept(project, bucket, monkeypatch, tmp_path):
    fetched, get_file = [], S3FileSystem._get_file

    async def counted(self, source, *rest, **named):
        fetched.append(source.rpartition("/")[2])
        return await get_file(self, source, *rest, **named)

    monkeypatch.setattr(S3FileSystem, "_get_file", counted)
    for name, content in {"w1.csv": week(1), "w2.csv": week(2), "notes.txt": "Hello"}.items():
        bucket.put_object(Key=f"out/{name}", Body=content)
    project.feed("sales", COLUMNS, {}, quiet_seconds=0)
    project.edit("seeds/raw_sales.yml", "inbox/raw_sales/*", "s3://sender/out/*.csv")
    project.build()
    assert (fetched, readers_have(project)) == (["w1.csv", "w2.csv"], pairs(100) + pairs(200))

    bucket.put_object(Key="out/w2.csv", Body=week(2, amount=6))
    (tmp_path / "w3.csv").write_text(week(3))
    assert (project.airlock("check", tmp_path / "w3.csv", "--json").json()["earlier_files"], fetched[2:]) == (2, [])
    bucket.put_object(Key="out/late/w3.csv", Body=week(3))
    assert "late/w3.csv: it is not read" in project.build(expect=1).out
    assert (fetched[2:], readers_have(project)) == (["w2.csv"], pairs(100) + pairs(200, amount=6))
    bucket.Object("out/w1.csv").delete()
    assert "the last delivery took w1.csv, now gone" in project.build(expect=1).out

    project.edit("seeds/raw_sales.yml", "s3://sender", "s3://nobody")
    assert "raw_sales could not be built" in project.build(expect=1).out
    stored = b"".join(path.read_bytes() for path in project.path.rglob("*") if path.is_file())
    assert [value for value in (KEY, SECRET) if value.encode() in stored] == []
    project.edit("seeds/raw_sales.yml", "s3://nobody", "s3://me:pass@sender")
    assert "may hold no password or token" in project.build(expect=1).out


OLD, NEW = b"1,old\n" * 40_000, b"1,new\n" * 40_000


class OneObject(BaseHTTPRequestHandler):
    """Its first download breaks off half-way. Each download moves it on to its next content, while it has one."""

    def do_HEAD(self):
        content = self.server.contents[0]
        etag = f'"{hashlib.md5(content).hexdigest()}"'
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        is_refused = self.server.can_pin and self.headers.get("If-Match", etag) != etag
        body = b"<Error><Code>PreconditionFailed</Code></Error>" if is_refused else content[start:]
        self.send_response(412 if is_refused else 206 if start else 200)
        self.send_header("ETag", etag)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.server.contents = self.server.contents[1:] or self.server.contents
        if not self.server.has_broken_off:
            self.server.has_broken_off = True
            self.wfile.write(body[: len(body) // 2])
            time.sleep(0.2)  # a client drops what it has not yet read when the connection breaks
        else:
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("contents", "can_pin", "words"),
    [
        ([OLD, NEW], True, "sender/a.csv changed while it was being fetched"),
        ([OLD, NEW], False, "sender/a.csv changed while it was being fetched"),
        ([OLD, NEW, OLD], True, "s3://sender/a.csv cannot be read"),
    ],
    ids=["replaced", "replaced on a server that cannot pin", "replaced and put back"],
)
def test_a_download_that_is_resumed_never_joins_two_versions(monkeypatch, tmp_path, contents, can_pin, words):
    with serving(HTTPServer(("127.0.0.1", 0), OneObject)) as server:
        server.contents, server.can_pin, server.has_broken_off = contents, can_pin, False
        use_server(monkeypatch, *server.server_address)
        with pytest.raises(AirlockError, match=words):
            mirrored("s3://sender/a.csv", tmp_path, lambda *_: True)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []

        server.has_broken_off = False
        folder, name = mirrored("s3://sender/a.csv", tmp_path, lambda *_: True)
        assert (folder / name).read_bytes() == contents[-1]
