#!/usr/bin/env python
"""The same as `pointdet convert-checkpoint`."""

import sys

from pointdet_plugin.cli import main

if __name__ == "__main__":
    main(["convert-checkpoint", *sys.argv[1:]])
