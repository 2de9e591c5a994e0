"""Charge, multiplicity and length unit in free text, such as the comment line of an XYZ file.

A word alone ("neutral charge conformer") declares nothing, unless it names a state or an ion.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pyccreact.structures.formats.fields import BOHR, MINUS_SIGNS, element
from pyccreact.structures.spin import STATE_NAMES, declared_value, meaning

LENGTH_UNITS = {"angstrom": 1.0, "bohr": BOHR, "nm": 10.0, "pm": 0.01}
_VALUE = r"[+-]?\d+(?:\.\d*)?[+-]?(?![\w/])"
_WORDS = "|".join(["neutral", *STATE_NAMES])
_JOINT = re.compile(
    r"\b(?:charge|chg|chrg)(?:\W{1,3}|_|\sand\s)(?:spin.)?(mult(?:iplicity)?|spin)[\s=:(\"']+"
    r"([+-]?\d+)[\s,/]+(\d+)\b"
)
_ASSIGNED = re.compile(rf"(2s\+1|\b\w+)[\"')]?\s*[=:]\s*[\"']?({_VALUE}|(?:{_WORDS})\b)")
_SPOKEN = re.compile(
    rf"\b(charge|chrg|multiplicity|mult|spin|uhf)(?:\s+(?:is\s+|of\s+)?|\s*\(|(?=[+-]))({_VALUE})"
)
_SIGN_FIRST = re.compile(r"(?<!\S)([+-]\d)\s+charge\b(?!\s*[=:])")
_BARE_PAIR = re.compile(r"(?:^|\()\s*([+-]?\d)[\s,]+([1-9])(?=\s*$|\s*\)|\s+[a-z])")
_INITIALS = re.compile(r"\bq\s*=\s*([+-]?\d)(?![\w.])(?:[\s,;]+m\s*=\s*(\d)\b)?")
_ION_FORMULA = re.compile(r"(?<![^\s=\[])((?:[CHNO]\d{0,3})+)\]?([+⁺⁻-])\]?(?![^\s,])")
_STATE = re.compile(rf"\b({'|'.join(STATE_NAMES)})\b")
_ION = re.compile(r"\b(?:di|tri|carb|carbo)?(?:cation|anion)(?:ic)?\b")
_UNIT = re.compile(r"\bunits?\s*[=:]?\s*[\"']?(ang|å|bohr|nm\b|pm\b)")
_BOHR_WORD = re.compile(r"(?<!/)(?<!/ )(?<!per )\bbohrs?\b")


def canonical_state(pairs: Iterable[tuple[str, Any]], electrons: int) -> dict[str, Any]:
    """The 'charge' and 'multiplicity' that some keys and values declare, in any spelling."""
    state: dict[str, Any] = {}
    # The charge goes first, because the meaning of "spin" depends on the electron count.
    declared = [(key, value) for key, value in pairs if meaning(key) and value is not None]
    for key, value in sorted(declared, key=lambda pair: meaning(pair[0]) != "charge"):
        name = "charge" if meaning(key) == "charge" else "multiplicity"
        number = declared_value(key, value, electrons - round(state.get("charge", 0)))
        if state.setdefault(name, number if number % 1 else int(number)) != number:
            raise ValueError(f"the {name} is declared as both {state[name]} and {number:g}")
    return state


def remarked_state(text: str, electrons: int) -> dict[str, Any]:
    """The 'charge' and 'multiplicity' that free text declares for a molecule."""
    text = text.translate(MINUS_SIGNS)
    implied = _implied_state(text, electrons)
    text = text.lower()
    state = implied | canonical_state(_pairs(text), electrons)
    if len(names := set(_STATE.findall(text))) == 1:
        state.setdefault("multiplicity", STATE_NAMES[names.pop()])
    if "charge" not in state and "neutral" not in text and (ion := _ION.search(text)):
        raise ValueError(
            f"the comment says {ion[0]!r} but gives no charge; "
            "add charge=0 to it if this structure is neutral"
        )
    return state


def _implied_state(text: str, electrons: int) -> dict[str, Any]:
    """Shorthand, such as "0 1" or "OH-", which counts only if it fits the molecule."""
    if pair := _BARE_PAIR.search(text.lower()):
        charge, multiplicity = int(pair[1]), int(pair[2])
        if (electrons - charge + multiplicity) % 2:
            return {"charge": charge, "multiplicity": multiplicity}
    for formula, sign in _ION_FORMULA.findall(text):
        parts = re.findall(r"(\D)(\d*)", formula)
        if sum(element(symbol)[0] * int(count or 1) for symbol, count in parts) == electrons:
            return {"charge": 1 if sign in "+⁺" else -1}
    return {}


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for key, charge, spin in _JOINT.findall(text):
        yield from (("charge", charge), (key, spin))
    text = _JOINT.sub(" ", text)
    for key, value in _ASSIGNED.findall(text) + _SPOKEN.findall(text):
        yield key, value[-1] + value[:-1] if value[-1] in "+-" else value
    for charge, multiplicity in _INITIALS.findall(text):
        yield "charge", charge
        if multiplicity:
            yield "multiplicity", multiplicity
    for value in _SIGN_FIRST.findall(text):
        yield "charge", value


def remarked_unit(text: str) -> str | None:
    """The key of LENGTH_UNITS that a text declares with 'units=...'."""
    text = text.lower()
    if match := _UNIT.search(text):
        return match[1] if match[1] in LENGTH_UNITS else "angstrom"
    if "bohr" in text and _BOHR_WORD.search(text) and not re.search("[aå]ngstr|å", text):
        raise ValueError(
            "the comment mentions bohr, but XYZ files are in Å; "
            "add units=bohr or units=angstrom to it"
        )
    return None
