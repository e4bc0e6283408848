"""Whole tasks, callable from Python. Each module is imported when it is wanted."""
