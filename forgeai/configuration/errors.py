from policy import UserError


class ConfigError(UserError):
    """Names each bad key. Never repeats a value, which may hold a password."""
