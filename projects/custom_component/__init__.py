"""The shortest example of a part of your own."""
