"""The providers' models: lists, pulls and tests, and an admin's choice among them."""
