"""Minima, reaction paths and transition states. See docs/searches.md."""

from pyccreact.search.api import find_ts, irc, neb, optimize
from pyccreact.search.results import Band, Minimum, Path, ReactionPath, TransitionState

__all__ = [
    "Band", "Minimum", "Path", "ReactionPath", "TransitionState",
    "find_ts", "irc", "neb", "optimize",
]  # fmt: skip
