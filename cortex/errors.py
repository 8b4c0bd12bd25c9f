"""The exception that the library raises for invalid input."""


class CortexError(ValueError):
    """Invalid input or an invalid setting. The message names the cause and the fix."""
