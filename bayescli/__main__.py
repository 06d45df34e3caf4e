"""The entry point of `bayes` and `python -m bayescli`."""

import os
import sys

from bayescli import startup


def main() -> None:
    try:
        startup.prepare()
        from bayescli.cli.main import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    # `run` has flushed its output. Tearing down numpy and pyarrow would add a tenth to a one-liner.
    os._exit(status)


if __name__ == "__main__":
    main()
