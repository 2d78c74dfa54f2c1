import contextlib
import json
import tempfile
from pathlib import Path
from types import SimpleNamespace

from tests.servers import free_port, program, running


@contextlib.contextmanager
def seaweed():
    """S3 with the bucket `lake` at `endpoint`, and an Iceberg REST catalog of `warehouse` at `catalog`."""
    import boto3
    from botocore.config import Config

    keys = {"accessKey": "testkey", "secretKey": "testsecret"}
    admin = {"name": "admin", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List", "Tagging"]}
    names = [f"{part}.port{kind}" for part in ("master", "filer", "volume", "s3") for kind in ("", ".grpc")]
    ports = {name: free_port() for name in [*names, "s3.port.iceberg"]}
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    options = {"endpoint_url": endpoint, "region_name": "us-east-1", "config": Config(retries={"max_attempts": 0})}
    options |= {"aws_access_key_id": "testkey", "aws_secret_access_key": "testsecret"}
    s3 = boto3.client("s3", **options)

    def ready():
        if not s3.list_buckets().get("Buckets"):
            s3.create_bucket(Bucket="lake")
        s3.put_object(Bucket="lake", Key="ready", Body=b"x" * 4096)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [admin]}))
        command = [program("seaweedfs", "weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256", "-volume.max=200"]
        command += ["-volume.preStopSeconds=0", "-s3", f"-s3.config={folder}/s3.json"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        with running(command, Path(folder, "log"), ready, cwd=folder) as process:
            try:
                boto3.client("s3tables", **options).create_table_bucket(name="warehouse")
                catalog = f"http://127.0.0.1:{ports['s3.port.iceberg']}"
                yield SimpleNamespace(endpoint=endpoint, catalog=catalog, s3=s3, process=process)
            finally:
                process.kill()


def attach(db, server):
    """Let plain DuckDB read and write the server's S3, and its catalog as `ice`."""
    from shelduck.sources.extensions import load_extension

    for name in ("httpfs", "avro", "iceberg", "ducklake"):
        load_extension(db, name)
    return db.execute(f"""
        CREATE SECRET s3 (TYPE s3, KEY_ID 'testkey', SECRET 'testsecret', REGION 'us-east-1', USE_SSL false,
                          ENDPOINT '{server.endpoint.removeprefix("http://")}', URL_STYLE 'path');
        ATTACH 'warehouse' AS ice (TYPE iceberg, ENDPOINT '{server.catalog}', AUTHORIZATION_TYPE 'none',
                                   ACCESS_DELEGATION_MODE 'none', DISABLE_MULTI_TABLE_COMMIT true)""")
