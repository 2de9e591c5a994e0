"""Energy profiles and HTML reports. See docs/pictures.md."""

from pyccreact.pictures.plot import plot_profile
from pyccreact.pictures.report import write_report

__all__ = ["plot_profile", "write_report"]
