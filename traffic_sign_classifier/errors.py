"""The error that is the user's to mend."""


class UserError(Exception):
    """Bad input. The message names the file or key and the mend, and is shown with no traceback."""
