"""Run with: pytest examples/pytest"""

import os
import subprocess
import sys
from pathlib import Path

AGENT = Path(__file__).parents[1] / "shop" / "agent.py"
ORDER_ID = os.environ.get("ORDER_ID", "7")  # Only order 7 is recorded; try 8 to see a miss.


def run_agent(session):
    env = {**os.environ, **session.env}
    return subprocess.check_output([sys.executable, AGENT, ORDER_ID], env=env, text=True).strip()


def test_the_agent_looks_the_order_up_first(open_session):
    session = open_session()
    run_agent(session)
    assert session.trajectory()[0]["tool"] == "get_order"


def test_nothing_is_refunded_while_the_shop_is_down(open_session):
    session = open_session(overrides=[{"tool": "get_order", "respond": {"status": 503}}])
    assert run_agent(session) == "Sorry, I could not look that up."
    assert [call["tool"] for call in session.trajectory()] == ["get_order"]
