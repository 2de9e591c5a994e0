"""Minima, reaction paths and transition states. See docs/searches.md."""

from pyccreact.search.api import find_ts, irc, neb, optimize
from pyccreact.search.changes import BondChange, random_bond_changes
from pyccreact.search.results import Band, GrownString, Minimum, Path, ReactionPath, TransitionState
from pyccreact.search.single_ended import grow_string

__all__ = [
    "Band", "BondChange", "GrownString", "Minimum", "Path", "ReactionPath", "TransitionState",
    "find_ts", "grow_string", "irc", "neb", "optimize", "random_bond_changes",
]  # fmt: skip
