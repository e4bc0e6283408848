#!/usr/bin/env python
"""The same as `pointdet create-data`."""

import sys

from pointdet_plugin.cli import main

if __name__ == "__main__":
    main(["create-data", *sys.argv[1:]])
