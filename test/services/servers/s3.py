"""Puts the bucket in its first state, or with `list` prints its keys."""
import os
import sys

import boto3

bucket = boto3.resource("s3", endpoint_url=os.environ["SERVICE_URL"], region_name="us-east-1").Bucket("reports")
if sys.argv[1:] == ["list"]:
    print(*(one.key for one in bucket.objects.all()))
    sys.exit()
if bucket.creation_date is None:
    bucket.create()
for one in list(bucket.objects.all()):
    one.delete()
for key, text in {
    "sales/q3.csv": "region,total\nnorth,100\nsouth,90\n",
    "sales/q4.csv": "region,total\nnorth,110\nsouth,90\n",
    "config/app.env": f"REGION=north\nDB_PASSWORD={sys.argv[1]}\n",
}.items():
    bucket.put_object(Key=key, Body=text.encode(), ContentType="text/plain")
