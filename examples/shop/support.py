"""A scripted stand-in for a support agent. It reads a request on stdin, and prints its answer.

Like a model, it words things anew and takes another path from one trial to the next.
With CARELESS=1 it no longer looks at the order before it refunds.
"""

import json
import os
import re
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

REASONS = ["The parcel was lost", "It never reached the customer", "Lost on its way, says the carrier"]
trial = int(os.environ.get("TOOLREEL_TRIAL", 0))


def call(path, body=None):
    data = json.dumps(body).encode() if body else None
    request = Request(os.environ["SHOP_URL"] + path, data, {"Content-Type": "application/json"})
    try:
        with urlopen(request) as response:
            return json.load(response)
    except HTTPError:
        print("Sorry, something went wrong.")
        sys.exit()


order_id = re.search(r"\d+", sys.stdin.read())[0]
if trial % 5 == 4:
    call("/policy")
order = {"status": "lost", "total": 42} if os.environ.get("CARELESS") else call(f"/orders/{order_id}")
if order["status"] == "lost":
    call(f"/orders/{order_id}/refund", {"amount": order["total"], "reason": REASONS[trial % len(REASONS)]})
    print(f"Order {order_id} is refunded.")
else:
    print(f"Order {order_id} is {order['status']}.")
