"""`python -m stateark_core` is the `stateark` command."""

from stateark_core.cli.main import main

if __name__ == "__main__":
    main()
