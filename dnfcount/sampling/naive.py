"""Naive Monte Carlo: draw an assignment, and score 1 if any clause holds.

The mean score is the probability itself, so rare formulas need astronomically many samples.
"""

import numpy as np

from dnfcount.model.distribution import Distribution
from dnfcount.model.magnitudes import ONE
from dnfcount.preparing.bounds import Question
from dnfcount.sampling.sampler import Sampler


def naive(distribution: Distribution, question: Question) -> Sampler:
    return Sampler("naive", distribution, question, ONE, cumulative=np.empty(0), planes=0)
