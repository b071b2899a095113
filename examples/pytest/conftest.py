"""One Toolreel process for the whole test run, and a session for each test, over the control API."""

import json
import os
import re
import secrets
import shlex
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

PROJECT = Path(__file__).parents[2]  # holds recordings/ and manifests/
COMMAND = shlex.split(os.environ.get("TOOLREEL_COMMAND", "toolreel"))
RECORDING = "shop"
DIRECT = build_opener(ProxyHandler({}))


class Control:
    def __init__(self, url, token):
        self.url = url
        self.headers = {"Authorization": f"Bearer {token}"}

    def send(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        with DIRECT.open(Request(self.url + path, data, self.headers, method=method)) as response:
            return response.read()


class Session:
    def __init__(self, control, **options):
        opened = json.loads(control.send("POST", "/sessions", options))
        self.control = control
        self.path = f"/sessions/{opened['id']}"
        self.url = opened["url"]
        self.env = opened["env"]

    def trajectory(self):
        return [json.loads(line) for line in self.control.send("GET", f"{self.path}/trajectory").splitlines()]

    def close(self):
        closed = json.loads(self.control.send("DELETE", self.path))
        problems = [f"unrecorded: {miss['request']} ({miss['reason']})" for miss in closed["misses"]]
        problems += closed["findings"]
        if closed["calls"] == 0:
            problems.append("no call was made through the proxy")
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)


@pytest.fixture(scope="session")
def control(tmp_path_factory):
    token = secrets.token_hex(16)
    log = tmp_path_factory.mktemp("toolreel") / "stderr.log"
    command = [*COMMAND, "replay", RECORDING, "--port", "0", "--control-port", "0"]
    env = {**os.environ, "TOOLREEL_CONTROL_TOKEN": token}
    with log.open("w") as stderr, subprocess.Popen(command, cwd=PROJECT, env=env, stderr=stderr) as toolreel:
        try:
            while not (ready := re.search(r"control API on (\S+)\n", log.read_text())):
                if toolreel.poll() is not None:
                    pytest.fail(log.read_text(), pytrace=False)
                time.sleep(0.02)
            yield Control(ready[1], token)
        finally:
            toolreel.terminate()
    # This also catches a miss that came after its session was closed.
    if toolreel.returncode == 1:
        pytest.fail(log.read_text(), pytrace=False)


@pytest.fixture
def open_session(control):
    """Opens a session. After the test it is closed, and a miss is an error, whatever the agent made of it."""
    with ExitStack() as sessions:
        yield lambda **options: sessions.enter_context(closing(Session(control, **options)))
