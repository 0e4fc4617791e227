"""Files on S3, against a server on loopback."""

import logging

import boto3
import pytest
from agreement import compiling_here
from feeds import COLUMNS, pairs, readers_have, week
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

KEY, SECRET = "AKIAEXAMPLEKEY123456", "example-secret-123456"


@pytest.fixture
def bucket(monkeypatch):
    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    for name, value in {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "DEFAULT_REGION": "us-east-1"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    yield boto3.resource("s3").create_bucket(Bucket="sender")
    server.stop()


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
    with compiling_here():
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
