"""Turns labelled scans into data sets, for `create-data`."""
