"""Evidence and new probabilities as a caller gives them, and the variables that they name."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np

from dnfcount.errors import InputError
from dnfcount.model.formula import Formula, Weight

Evidence: TypeAlias = str | Iterable[int | str] | Mapping[int, bool] | Mapping[str, bool]
Changes: TypeAlias = str | Iterable[str] | Mapping[int, Weight] | Mapping[str, Weight]

_NUMBER = re.compile(r"[+-]?[0-9]{1,20}")
_MOST_COMPARED = 10_000  # names searched for a likely misspelling
NEGATIONS = ("-", "~", "!", "/")


class Observation(NamedTuple):
    """An int is a literal. Text holds names or literals, apart by commas."""

    subject: int | str
    value: bool = True

    def __str__(self) -> str:
        if isinstance(self.subject, int):
            return str(self.subject if self.value else -self.subject)
        return "-" * (not self.value) + re.sub(r"\s*,\s*", ",", self.subject)


def observations(given: object) -> tuple[Observation, ...]:
    """Checks the shape of the evidence. Only a formula can say whether its names exist."""
    if isinstance(given, str):
        given = [given] if given else []
    if not isinstance(given, Iterable):
        raise ValueError("a list of literals or names, or a mapping from them to truth values")
    pairs = given.items() if hasattr(given, "items") else ((item, True) for item in given)
    return tuple(_observation(subject, value) for subject, value in pairs)


def _observation(subject: object, value: object) -> Observation:
    if isinstance(subject, Observation):
        return subject
    if not isinstance(value, Integral | np.bool_) or int(value) not in (0, 1):
        raise ValueError("a mapping from literals or names to True or False")
    if isinstance(subject, str) and subject.strip():
        return Observation(subject.strip(), bool(value))
    if isinstance(subject, Integral) and not isinstance(subject, bool) and subject:
        return Observation(int(subject), bool(value))
    raise ValueError("made of nonzero literals and names")


class Change(NamedTuple):
    """A new value for an event. With none, the subject is text like `pump_a=0.3,7=1`."""

    subject: str  # a whole number goes by its digits, which may be a name
    value: str | None = None

    def __str__(self) -> str:
        return self.subject if self.value is None else f"{self.subject}={self.value}"


def changes(given: object) -> tuple[Change, ...]:
    """Checks their shape. Only a formula can say whether the names exist and the values fit."""
    if isinstance(given, str):
        given = [given] if given else []
    if hasattr(given, "items"):
        pairs = [(_observation(name, True), str(value).strip()) for name, value in given.items()]
        if all(value for _, value in pairs):
            return tuple(Change(str(named.subject), value) for named, value in pairs)
    elif isinstance(given, Iterable):
        texts = list(given)
        if all(isinstance(text, str) and "=" in text for text in texts):
            return tuple(Change(text.strip()) for text in texts)
    raise ValueError("like pump_a=0.3,7=1, or a mapping from events to probabilities")


def misspelt(name: str, names: Iterable[str]) -> str:
    """The end of a message about an unknown name, if a known one is much like it."""
    from difflib import get_close_matches

    known = {other.casefold()[:100]: other for other in islice(names, _MOST_COMPARED)}
    close = get_close_matches(name.casefold()[:100], known, 1, 0.8)
    return f", or did you mean {known[close[0]]!r}?" if close else ""


class Names:
    """Finds the literal that a user means. A name comes before a variable's number."""

    def __init__(self, formula: Formula) -> None:
        self._formula, self._numbered = formula, formula.variables - formula.added
        self._variables: dict[str, list[int]] = {}
        for variable, name in formula.event_names.items():
            self._variables.setdefault(name, []).append(variable)
        self._most_commas = max((name.count(",") for name in self._variables), default=0)

    def literals(self, observation: Observation) -> Iterator[tuple[int | str, int]]:
        """Each term of the observation, with the literal that it makes true."""
        subject, value = observation
        for term in [subject] if isinstance(subject, int) else self.terms(subject):
            yield term, self.literal(term) * (1 if value else -1)

    def knows(self, term: str) -> bool:
        return bool(self._found(term))

    def literal(self, term: int | str, role: str = "given") -> int:
        formula, found = self._formula, self._found(term)
        if len(found) > 1:
            problem = f"names variables {abs(found[0])} and {abs(found[1])}, give a number instead"
        elif not found:
            problem = f"is none of the {self._numbered} variables or their names, correct it"
            problem += misspelt(str(term), self._variables)
        else:
            return found[0]
        raise InputError(formula.about(f"{role} {str(term)!r} {problem}"))

    def _found(self, term: int | str) -> list[int]:
        if isinstance(term, str):
            found = self._named(term)
            if found or not (self._formula.numbered and _NUMBER.fullmatch(term)):
                return found
        return [int(term)] if 0 < abs(int(term)) <= self._numbered else []

    def _named(self, term: str) -> list[int]:
        if term not in self._variables and term.startswith(NEGATIONS):
            return [-variable for variable in self._variables.get(term[1:], [])]
        return self._variables.get(term, [])

    def terms(self, text: str, name_in: Callable[[str], str] = str.strip) -> Iterator[str]:
        """Cuts the text at each comma that is not part of a name."""
        pieces, start = text.split(","), 0
        while start < len(pieces):
            end = min(len(pieces), start + 1 + self._most_commas)
            while end > start + 1 and not self._named(name_in(",".join(pieces[start:end]))):
                end -= 1
            yield ",".join(pieces[start:end]).strip()
            start = end
