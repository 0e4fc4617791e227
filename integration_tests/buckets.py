"""An S3 server on loopback, and machines that keep nothing."""

import logging
import shutil
import uuid
from contextlib import contextmanager

import dbt_airlock

KEY, SECRET = "AKIAEXAMPLEKEY123456", "example-secret-123456"
NOT_IN_GIT = ["warehouse.duckdb", "warehouse.duckdb.wal", "target", "logs", "reports", "deliveries", ".airlock"]


def use_server(monkeypatch, host, port):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{host}:{port}")
    settings = {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "DEFAULT_REGION": "us-east-1"}
    for name, value in {**settings, "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)


@contextmanager
def serving_bucket(monkeypatch, name):
    """Its contents outlive the server, so it is emptied afterwards."""
    # Imported here, since other tests also run beside the oldest s3fs, whose botocore is too old for these.
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").disabled = True
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    use_server(monkeypatch, *server.get_host_and_port())
    bucket = boto3.Session().resource("s3").create_bucket(Bucket=name)
    try:
        yield bucket
    finally:
        bucket.objects.all().delete()
        server.stop()


@contextmanager
def naming_a_store(monkeypatch, kind, folder):
    """An empty one, in AIRLOCK_STORE. Yields its address."""
    if kind == "folder":
        monkeypatch.setenv("AIRLOCK_STORE", str(folder / "store"))
        yield str(folder / "store")
        return
    with serving_bucket(monkeypatch, f"store-{uuid.uuid4().hex}") as bucket:
        monkeypatch.setenv("AIRLOCK_STORE", f"s3://{bucket.name}/shop")
        yield f"s3://{bucket.name}/shop"


def throw_away(project):
    """All that a fresh clone with the same inbox would lack."""
    for path in (project.path / name for name in NOT_IN_GIT):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return project


def delivered(project, dataset="sales", **which):
    return sorted(dbt_airlock.latest(dataset, project_dir=project.path, **which).table(dataset).fetchall())
