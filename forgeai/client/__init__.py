"""The terminal's and the editors' way in. It speaks only HTTP, and loads neither Django nor a model SDK."""
