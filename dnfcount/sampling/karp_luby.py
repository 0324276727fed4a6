"""Karp-Luby: draw a clause by weight, then an assignment that satisfies it.

An assignment that satisfies L clauses can be reached in L ways. The textbook estimator scores 1 if
the drawn clause is the first of them. Here it scores 1 / min(L, r) if the drawn clause is among
the first r. Either way an assignment's L scores add up to 1, so the mean is P(formula) / W, where
W is the sum of the clauses' probabilities. That is at least 1 / clauses, which makes an FPRAS.

A larger r lowers the variance, and the scan still ends once every lane has met r clauses.

Karp, Luby and Madras, "Monte-Carlo approximation algorithms for enumeration problems", 1989.
"""

import math

import numpy as np

from dnfcount.model.options import Method
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.sampler import Sampler


def karp_luby(problem: Problem, eps: float | None = None) -> Sampler:
    """With `eps`, r is a power of two near 1 / eps. Without, it is the textbook's 1."""
    planes = 0 if eps is None else min(10, max(4, math.ceil(-math.log2(eps))))
    logs = problem.core.logs
    # Summed from the light end, where small weights are not yet lost in a large total.
    cumulative = logs[::-1] - logs.max()
    np.cumsum(np.exp2(cumulative, out=cumulative), out=cumulative)
    return Sampler(Method.KARP_LUBY, problem, problem.weight, cumulative, planes)
