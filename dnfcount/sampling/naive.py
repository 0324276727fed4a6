"""Naive Monte Carlo: draw an assignment, and score 1 if any clause holds.

The mean score is the probability itself, so rare formulas need astronomically many samples.
"""

import numpy as np

from dnfcount.model.magnitudes import ONE
from dnfcount.model.options import Method
from dnfcount.preparing.problem import Problem
from dnfcount.sampling.sampler import Sampler


def naive(problem: Problem) -> Sampler:
    return Sampler(Method.NAIVE, problem, ONE, cumulative=np.empty(0), planes=0)
