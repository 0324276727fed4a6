"""Writes each event's Birnbaum measure as a sum over the chances that literals are pivotal.

For a plain variable that is its positive literal's chance less its negative one's. An alternative
has two such terms for each coin on its path, scaled as in `exact_effects`.
"""

from typing import NamedTuple

import numpy as np

from dnfcount.model.arrays import Floats, Ints
from dnfcount.model.distribution import Distribution


class Terms(NamedTuple):
    """Term i adds `signs[i] * 2**logs[i]` times the chance of `codes[i]` to event `owners[i]`."""

    events: Ints
    owners: Ints  # sorted indices into `events`, each of which has some
    codes: Ints
    signs: Floats
    logs: Floats

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.owners, values, len(self.events)).astype(float)


def terms_of(distribution: Distribution, variables: Ints, zero_log: float) -> Terms:
    """Codes index `variables`. A probability of 0 counts as 2**`zero_log`."""
    alternatives = distribution.formula.alternatives
    places = np.flatnonzero(~np.isin(variables, [*alternatives, *distribution.settled.tolist()]))
    owners, codes, logs = [variables[places]], [2 * places], [np.zeros(len(places))]
    place_of = {
        variable: at for at, variable in enumerate(variables.tolist() if alternatives else ())
    }
    for event in np.setdiff1d(list(alternatives), distribution.settled).astype(int).tolist():
        path = np.array(alternatives[event].path, int)
        table = np.nan_to_num(distribution.logs(np.abs(path)), neginf=zero_log)
        forks, negated = np.arange(len(path)), (path < 0).astype(int)
        taken, other = table[forks, negated], table[forks, 1 - negated]
        reach = np.cumsum(np.append(0, taken))[:-1]
        known = np.array([place_of.get(abs(literal), -1) for literal in path.tolist()], int)
        kept = (known >= 0) & (alternatives[event].probability < 1)
        owners.append(np.full(kept.sum(), event))
        codes.append((2 * known + negated)[kept])
        logs.append((other - reach - np.logaddexp2.reduce(other + reach, initial=-np.inf))[kept])
    events, indices = np.unique(np.concatenate(owners), return_inverse=True)
    order = np.argsort(indices, kind="stable")
    both = np.concatenate(codes)[order].repeat(2)
    both[1::2] ^= 1
    signs = np.tile([1.0, -1.0], len(order))
    return Terms(
        events, indices[order].repeat(2), both, signs, np.concatenate(logs)[order].repeat(2)
    )
