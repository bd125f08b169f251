"""The S3 bucket of a stack's artifacts, in its own SeaweedFS or in an existing store."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from cortally.server.errors import ServerError
from cortally.server.state import LOOPBACK, State

_OWN = "s3://cortally"
_REGION = "us-east-1"
_CHECKS = ".cortally-check-"


class Bucket:
    """A bucket, or the part of one below a prefix. Paths count from there."""

    def __init__(self, state: State) -> None:
        settings = state.settings
        self._secrets = state.secrets
        self.is_own = not settings.bucket
        self.uri = settings.bucket or _OWN
        self.name, _, prefix = self.uri.removeprefix("s3://").partition("/")
        self.prefix = f"{prefix}/" if prefix else ""
        own_endpoint = f"http://{LOOPBACK}:{settings.internal_ports.get('s3', 0)}"
        self.endpoint = own_endpoint if self.is_own else settings.s3_endpoint_url

    def __str__(self) -> str:
        return f"{self.uri} at {self.endpoint}" if self.endpoint else self.uri

    def variables(self) -> dict[str, str]:
        """Return the environment with which MLflow reaches the bucket."""
        values = {
            "MLFLOW_S3_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self._secrets.s3_access_key,
            "AWS_SECRET_ACCESS_KEY": self._secrets.s3_secret_key,
            "AWS_DEFAULT_REGION": _REGION if self.is_own else None,
        }
        return {name: value for name, value in values.items() if value}

    @contextmanager
    def client(self, attempts: int = 3) -> Iterator[Any]:
        """Yield a boto3 client, whose failures are reported as the bucket's."""
        config = Config(
            connect_timeout=5,
            read_timeout=20 * attempts,
            retries={"total_max_attempts": attempts},
            proxies={} if self.is_own else None,
        )
        try:
            yield boto3.client(
                "s3",
                endpoint_url=self.endpoint,
                aws_access_key_id=self._secrets.s3_access_key,
                aws_secret_access_key=self._secrets.s3_secret_key,
                region_name=_REGION if self.is_own else None,
                config=config,
            )
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise ServerError(f"Cannot use the bucket {self}: {str(error).rstrip('.')}.") from error

    def check(self) -> None:
        """List, write, read and delete. The stack's own bucket is made if it is missing."""
        key = f"{self.prefix}{_CHECKS}{uuid.uuid4().hex}"
        with self.client(attempts=1) as s3:
            if self.is_own and self.name not in [b["Name"] for b in s3.list_buckets()["Buckets"]]:
                s3.create_bucket(Bucket=self.name)
            s3.list_objects_v2(Bucket=self.name, Prefix=key)
            s3.put_object(Bucket=self.name, Key=key, Body=key.encode())
            try:
                read = s3.get_object(Bucket=self.name, Key=key)["Body"].read()
            finally:
                s3.delete_object(Bucket=self.name, Key=key)
        if read != key.encode():
            raise ServerError(f"The bucket {self} did not give back what was written to it.")

    def answers(self) -> bool:
        """Whether the bucket passes its check."""
        try:
            self.check()
        except ServerError:
            return False
        return True

    def paths(self) -> list[str]:
        """Return the path of every object."""
        with self.client() as s3:
            pages = s3.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix
            )
            keys = [item["Key"] for page in pages for item in page.get("Contents", [])]
        paths = [key.removeprefix(self.prefix) for key in keys if not key.endswith("/")]
        return [path for path in paths if not path.startswith(_CHECKS)]
