"""A host never runs without its isolation."""

import json
import subprocess
import sys

import pytest
from real_hosts import stand_in

LOOK_AROUND = "console.log(JSON.stringify([process.env, Object.keys(os.networkInterfaces()), process.ppid]))"


def test_a_command_sees_nothing_of_the_machine(sandbox):
    variables, interfaces, parent = json.loads(sandbox.run("node", "-e", LOOK_AROUND).output)
    assert (variables, interfaces, parent) == (sandbox.variables, ["lo"], 1)


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")
def test_outside_the_sandbox_the_stand_in_starts_nothing(tmp_path):
    command = [sys.executable, stand_in.__file__, "[]", tmp_path / "log", "touch", tmp_path / "started"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert b"Refusing" in done.stderr and not (tmp_path / "started").exists()
