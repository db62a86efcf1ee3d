"""A chat on the server, as the terminal and the editors both hold it."""
