"""The proxy. It runs in a container, on Python 3.9 or newer, with the standard library alone."""
