"""The S3 bucket of a stack's artifacts, in its own SeaweedFS or in an existing store."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import S3Transfer
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from cortally.base.errors import InputError
from cortally.server import environment
from cortally.server.errors import MissingDataError, ServerError
from cortally.server.state import LOOPBACK, State

_OWN = "s3://cortally"
_REGION = "us-east-1"
_CHECKS = ".cortally-check-"
_UPLOAD_OPTIONS = "MLFLOW_S3_UPLOAD_EXTRA_ARGS"
_OWN_VARIABLES = {
    "AWS_DEFAULT_REGION": _REGION,
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Bucket:
    """A bucket, or the part of one below a prefix. Paths count from there."""

    def __init__(self, state: State) -> None:
        settings = state.settings
        self._secrets = state.secrets
        self._in_use = state.in_use
        self.is_own = not settings.bucket
        self._variables = _OWN_VARIABLES if self.is_own else settings.bucket_variables
        self._folder = state.folder / "s3" / "data" if self.is_own else ""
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
            "CORTALLY_BUCKET_FOLDER": str(self._folder),  # The gate syncs it before a run ends.
        }
        return self._variables | {name: value for name, value in values.items() if value}

    def shell_login(self) -> dict[str, str]:
        """Return the shell's temporary keys or role, which count only if no key is saved."""
        return {} if self._secrets.s3_access_key else environment.bucket_login()

    def upload_options(self) -> dict[str, str]:
        """Return what MLflow adds to each upload, such as the encryption that a bucket demands."""
        try:
            options = json.loads(self._variables.get(_UPLOAD_OPTIONS, "{}"))
        except ValueError:
            options = None
        if not isinstance(options, dict) or options.keys() - set(S3Transfer.ALLOWED_UPLOAD_ARGS):
            raise InputError(
                f"{_UPLOAD_OPTIONS} must be a JSON object of boto3's ExtraArgs, such as "
                '{"ServerSideEncryption": "AES256"}.'
            )
        return options

    @contextmanager
    def client(self, attempts: int = 3) -> Iterator[Any]:
        """Yield a boto3 client with MLflow's settings, whose failures are called the bucket's."""
        setting = self._variables.get
        style = setting("MLFLOW_BOTO_CLIENT_ADDRESSING_STYLE")
        ignore_tls = setting("MLFLOW_S3_IGNORE_TLS", "").lower() in ("true", "1")
        config = Config(
            connect_timeout=5,
            read_timeout=20 * attempts,
            retries={"total_max_attempts": attempts},
            proxies={} if self.is_own else None,
            signature_version=setting("MLFLOW_EXPERIMENTAL_S3_SIGNATURE_VERSION"),
            s3={"addressing_style": style} if style else None,
        )
        try:
            with environment.using("AWS_", self.shell_login() | self.variables()):
                yield boto3.Session().client(
                    "s3",
                    endpoint_url=self.endpoint,
                    config=config,
                    verify=False if ignore_tls else None,
                )
        except (Boto3Error, BotoCoreError, ClientError) as error:
            raise ServerError(f"Cannot use the bucket {self}: {str(error).rstrip('.')}.") from error

    def check(self) -> None:
        """List, write, read and delete. The stack's own bucket is made before its first use."""
        key = f"{self.prefix}{_CHECKS}{uuid.uuid4().hex}"
        with self.client(attempts=1) as s3:
            if self.is_own and self.name not in [b["Name"] for b in s3.list_buckets()["Buckets"]]:
                if self._in_use:
                    raise MissingDataError(f"The bucket {self}")
                s3.create_bucket(Bucket=self.name)
            s3.list_objects_v2(Bucket=self.name, Prefix=key)
            s3.upload_fileobj(BytesIO(key.encode()), self.name, key, self.upload_options())
            try:
                read = s3.get_object(Bucket=self.name, Key=key)["Body"].read()
            finally:
                s3.delete_object(Bucket=self.name, Key=key)
        if read != key.encode():
            raise ServerError(f"The bucket {self} did not give back what was written to it.")

    def paths(self) -> list[str]:
        """Return the path of every object."""
        return list(self.sizes())

    def sizes(self) -> dict[str, int]:
        """Return the size in bytes of every object, by its path."""
        with self.client() as s3:
            pages = s3.get_paginator("list_objects_v2").paginate(
                Bucket=self.name, Prefix=self.prefix
            )
            return {
                item["Key"].removeprefix(self.prefix): item["Size"]
                for page in pages
                for item in page.get("Contents", [])
                if not item["Key"].endswith("/")
                and not item["Key"].startswith(self.prefix + _CHECKS)
            }
