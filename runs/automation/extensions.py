"""Joins automation to the worker's stages and jobs."""
