"""The fence around an install: what it may reach, and the proxy that sees to it."""
