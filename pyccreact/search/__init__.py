"""Minima, reaction paths and transition states. See docs/searches.md."""

from pyccreact.search.api import find_ts, irc, neb, optimize
from pyccreact.search.changes import BondChange, random_bond_changes
from pyccreact.search.exploration import explore
from pyccreact.search.many import find_ts_many
from pyccreact.search.results import (
    Band,
    Exploration,
    GrownString,
    Minimum,
    Path,
    ReactionPath,
    Scan,
    TransitionState,
)
from pyccreact.search.scans import scan
from pyccreact.search.single_ended import grow_string

__all__ = [
    "Band", "BondChange", "Exploration", "GrownString", "Minimum", "Path", "ReactionPath", "Scan",
    "TransitionState", "explore", "find_ts", "find_ts_many", "grow_string", "irc", "neb",
    "optimize", "random_bond_changes", "scan",
]  # fmt: skip
