"""A scripted stand-in for an agent: no model decides anything. All it knows of Toolreel is a base URL.

Usage: python3 agent.py [ORDER_ID]
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

HEADERS = {"Authorization": f"Bearer {os.environ.get('SHOP_KEY', 'test')}", "Content-Type": "application/json"}


def call(path, body=None):
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(os.environ["TOOLREEL_URL"] + path, data, HEADERS)) as response:
        return json.load(response)


order_id = sys.argv[1] if len(sys.argv) > 1 else "7"
try:
    order = call(f"/orders/{order_id}")
    if order["status"] == "lost":
        call(f"/orders/{order_id}/refund", {"amount": order["total"]})
        order = call(f"/orders/{order_id}")
    print(f"Order {order_id} is {order['status']}.")
except HTTPError:
    # Agents swallow errors like this all the time. Toolreel fails the run anyway.
    print("Sorry, I could not look that up.")
