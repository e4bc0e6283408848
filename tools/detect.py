#!/usr/bin/env python
"""The same as `pointdet detect`."""

import sys

from pointdet_plugin.cli import main

if __name__ == "__main__":
    main(["detect", *sys.argv[1:]])
