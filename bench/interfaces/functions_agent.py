"""The Python twin of functions-agent.mjs. ANSWER holds the result for an empty query."""

import json
import os
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

from toolreel import recorded

count, mode, *url = sys.argv[1:]
answer = json.loads(os.environ["ANSWER"])
connection = HTTPConnection(urlsplit(url[0]).netloc) if url else None


@recorded
def search(query):
    assert mode == "record", "the function ran in replay"
    return {**answer, "query": query}


def post(query):
    connection.request("POST", "/", json.dumps({"query": query}).encode())
    return json.load(connection.getresponse())


tool = post if url else search
started = time.perf_counter()
for n in range(int(count)):
    assert tool(f"item-{n}") == {**answer, "query": f"item-{n}"}
print(time.perf_counter() - started)
