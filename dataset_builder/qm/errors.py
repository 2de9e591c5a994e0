"""The two ways in which a valid structure can end without a label."""

from pyccreact.errors import InputError


class LabelError(RuntimeError):
    """A calculation failed, so there is no number to return. The message is the reason."""


class MemoryBudgetError(InputError):
    """A calculation would need more memory than its budget. The message gives the estimate."""
