#!/usr/bin/env python
"""The same as `pointdet test`."""

import sys

from pointdet_plugin.cli import main

if __name__ == "__main__":
    main(["test", *sys.argv[1:]])
