"""Makes the bucket if it is missing, and then becomes ``mlflow server`` with the flags given."""

import os
import sys

import boto3

s3 = boto3.client("s3", endpoint_url=os.environ["MLFLOW_S3_ENDPOINT_URL"])
if "cortally" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
    s3.create_bucket(Bucket="cortally")
os.execvp("mlflow", ["mlflow", "server", *sys.argv[1:]])
