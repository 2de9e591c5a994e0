"""The units in which energy differences are shown."""

KCAL_PER_MOL, KJ_PER_MOL = 23.060547831, 96.485332123  # in one eV
# Each with its size per eV, and the decimals worth showing.
ENERGY_UNITS = {"eV": (1.0, 3), "kcal/mol": (KCAL_PER_MOL, 1), "kJ/mol": (KJ_PER_MOL, 1)}


def energy_text(value: float, spread: float | None, unit: str) -> str:
    """An energy difference in eV and any spread, converted to `unit` but without its name."""
    scale, digits = ENERGY_UNITS[unit]
    text = f"{value * scale:z.{digits}f}"
    return text if spread is None else f"{text} ± {spread * scale:.{digits}f}"


def entropy_text(value: float, unit: str) -> str:
    """An entropy or heat capacity in eV/K, in `entropy_unit(unit)`."""
    return f"{value * 1000 * (KCAL_PER_MOL if unit == 'kcal/mol' else KJ_PER_MOL):z.2f}"


def entropy_unit(unit: str) -> str:
    return "cal/(mol K)" if unit == "kcal/mol" else "J/(mol K)"
