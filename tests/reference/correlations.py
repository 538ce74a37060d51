"""Pairwise correlations, one pair at a time."""

import numpy as np


def pairwise(frame, method="pearson"):
    """`DataFrame.corr`, but a thin or constant pair takes the correlation of its mean-filled columns."""
    direct = frame.corr(method, min_periods=int(np.ceil(min(30, len(frame) / 2))))
    values = frame if method == "pearson" else frame.rank()
    return direct.fillna(values.fillna(values.mean()).corr())
