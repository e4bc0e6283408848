#!/usr/bin/env python
"""The same as `pointdet train`."""

import sys

from pointdet_plugin.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
