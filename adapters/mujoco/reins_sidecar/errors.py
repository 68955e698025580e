EXIT_BAD_INPUT = 2


class SidecarError(Exception):
    """A failure that its message explains, so the user sees no traceback."""


class InputError(SidecarError):
    """The user asked for something that cannot be."""
