"""Runs in the first release's Python. Each line of stdin is an expression, and each line of stdout its value."""

import json
import os
import sys

import stateark_core

os.fsync = os.fstat  # Only a power cut would show the difference.

for line in sys.stdin.buffer:
    request = json.loads(line)
    os.environ.clear()
    os.environ.update(request["environment"])
    store = stateark_core.Store(stateark_core.Settings(request["root"], variables=request["variables"]))
    names = vars(stateark_core) | request["values"] | {"store": store, "shop": store.project("shop")}
    try:
        answer = {"value": eval(request["expression"], names)}
        store.mirror.wait()
    except Exception as error:
        answer = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps(answer, default=str), flush=True)
