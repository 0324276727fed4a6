"""Naive Monte Carlo: draw an assignment, and score 1 if any clause holds.

The mean score is the probability itself, so rare formulas need astronomically many samples.
"""

import numpy as np

from dnfcount.magnitudes import ONE
from dnfcount.preparing.bounds import Question
from dnfcount.preparing.space import Space
from dnfcount.sampling.sampler import Sampler


def naive(space: Space, question: Question) -> Sampler:
    return Sampler("naive", space, question, ONE, cumulative=np.empty(0), planes=0)
