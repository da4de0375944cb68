"""The entry point of the Claude Desktop bundle: `stateark serve stdio`."""

import runpy
import sys

sys.argv[1:] = ["serve", "stdio"]
runpy.run_module("stateark_core", run_name="__main__")
