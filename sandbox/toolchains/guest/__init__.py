"""Scripts that are sent into containers and never imported by ForgeAI.

They run on the image's Python, from 3.8 on, with only its standard library.
"""
