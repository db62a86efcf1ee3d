"""The chat over the Agent Client Protocol."""
