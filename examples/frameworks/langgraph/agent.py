import json
import os
import sqlite3
import sys
import tempfile
from pathlib import Path

from langchain_core.messages import messages_from_dict, messages_to_dict
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent
from toolreel import recorded


def sql(statement, *values):
    with sqlite3.connect("shop.db") as db:
        return db.execute(statement, values).fetchall()


@tool
@recorded
def get_order(order_id: int) -> list:
    """Reads an order's total and state."""
    return sql("SELECT total, state FROM orders WHERE id = ?", order_id)


@tool
@recorded
def refund(order_id: int) -> list:
    """Refunds an order. Ask the customer first."""
    return sql("UPDATE orders SET state = 'refunded' WHERE id = ? RETURNING state", order_id)


# Each turn is a new process, so the conversation is kept under the session's id.
memory = Path(tempfile.gettempdir(), f"chat-{os.environ.get('TOOLREEL_SESSION', 'own')}.json")
history = messages_from_dict(json.loads(memory.read_text())) if memory.exists() else []
model = ChatOpenAI(model="gpt-4.1-mini", streaming=True, stream_usage=True)
agent = create_react_agent(model, [get_order, refund])
messages = agent.invoke({"messages": [*history, ("user", sys.stdin.read())]})["messages"]
memory.write_text(json.dumps(messages_to_dict(messages)))
print(messages[-1].content)
