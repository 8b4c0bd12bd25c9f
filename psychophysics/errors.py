"""The exception for errors that the user can correct."""


class UserError(Exception):
    """An invalid input. The message is one line that names the cause and the fix."""
