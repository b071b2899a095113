"""A small shop API to record against. Usage: python3 api.py [PORT]"""

import copy
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SEED = {
    7: {"id": 7, "item": "desk lamp", "total": 42, "status": "lost"},
    8: {"id": 8, "item": "notebook", "total": 6, "status": "delivered"},
}
ORDERS = copy.deepcopy(SEED)


class Shop(BaseHTTPRequestHandler):
    def answer(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def order(self, pattern):
        found = re.fullmatch(pattern, self.path)
        return ORDERS.get(int(found[1])) if found else None

    def do_GET(self):
        if self.path == "/policy":
            return self.answer(200, {"lost": "refund in full"})
        order = self.order(r"/orders/(\d+)")
        self.answer(*((200, order) if order else (404, {"error": "no such order"})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path == "/reset":
            ORDERS.update(copy.deepcopy(SEED))
            return self.answer(200, {})
        order = self.order(r"/orders/(\d+)/refund")
        if not order:
            return self.answer(404, {"error": "no such order"})
        if order["status"] == "refunded":
            return self.answer(409, {"error": "already refunded"})
        order["status"] = "refunded"
        self.answer(200, {"order_id": order["id"], "refunded": body.get("amount")})

    def version_string(self):
        return "shop"

    def log_message(self, *args):
        pass


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 9000), Shop)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
