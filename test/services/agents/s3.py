import hashlib
import json
import os
import urllib.request

import boto3
from botocore.config import Config

variant = int(os.environ["FIRST_VARIANT"]) + int(os.environ.get("TOOLREEL_TRIAL", 0))
s3 = boto3.client(
    "s3", endpoint_url=os.environ["SERVICE_URL"], region_name="us-east-1", config=Config(signature_version="s3v4")
)
BUCKET = {"Bucket": "reports"}
SUMMARIES = [
    "Sales rose by a tenth in the north.\n",
    "The north sold ten percent more than last quarter.\n",
    "North: up a tenth.\nSouth: flat.\n",
    'Growth came from the "north" region alone, at 10 %.\n',
]


def in_any_order(**reads):
    names = list(reads)[:: -1 if variant % 2 else 1]
    return {name: reads[name]() for name in names[variant:] + names[:variant]}


def plain(answer):
    return {name: value for name, value in answer.items() if name != "ResponseMetadata"}


def read(key):
    answer = s3.get_object(**BUCKET, Key=key)
    return {**plain(answer), "Body": answer["Body"].read().decode()}


def fetch_presigned(key):
    link = s3.generate_presigned_url("get_object", Params={**BUCKET, "Key": key})
    return urllib.request.urlopen(link).read().decode()


def settings():
    """The object holds a secret, so in replay it has another length. Every view of it must agree on that."""
    listed = s3.list_objects_v2(**BUCKET, Prefix="config/")["Contents"][0]["Size"]
    size = s3.head_object(**BUCKET, Key="config/app.env")["ContentLength"]
    body = read("config/app.env")["Body"]
    return {"names": [line.split("=")[0] for line in body.splitlines()], "sizesAgree": [listed == len(body), size == len(body)]}


def upload_in_parts(key):
    where = {**BUCKET, "Key": key}
    upload = s3.create_multipart_upload(**where)["UploadId"]
    part = s3.upload_part(**where, UploadId=upload, PartNumber=1, Body=b"region,total\nall,200\n")
    parts = {"Parts": [{"PartNumber": 1, "ETag": part["ETag"]}]}
    return plain(s3.complete_multipart_upload(**where, UploadId=upload, MultipartUpload=parts))


def task():
    before = in_any_order(
        listing=lambda: plain(s3.list_objects_v2(**BUCKET, Prefix="sales/")),
        head=lambda: plain(s3.head_object(**BUCKET, Key="sales/q3.csv")),
        q3=lambda: read("sales/q3.csv"),
        q4=lambda: read("sales/q4.csv"),
        settings=settings,
    )
    key = f"summaries/summary-{hashlib.sha256(str(variant).encode()).hexdigest()[:8]}.txt"
    put = plain(s3.put_object(**BUCKET, Key=key, Body=SUMMARIES[variant].encode(), ContentType="text/plain"))
    uploaded = upload_in_parts("totals/year.csv")
    after = in_any_order(
        summary=lambda: read(key),
        head=lambda: plain(s3.head_object(**BUCKET, Key=key)),
        listing=lambda: plain(s3.list_objects_v2(**BUCKET, Prefix="summaries/")),
        shared=lambda: fetch_presigned(key),
        totals=lambda: read("totals/year.csv"),
    )
    return {"before": before, "put": put, "uploaded": uploaded, "after": after}


errands = {
    "task": task,
    "wrongId": lambda: read("sales/q2.csv"),
    "remove": lambda: s3.delete_object(**BUCKET, Key="sales/q3.csv"),
}
print(json.dumps(errands[os.environ["ERRAND"]](), default=lambda time: time.isoformat()))
