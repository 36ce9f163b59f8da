"""Principal components, and k-means."""

from __future__ import annotations

import numpy as np

from . import links
from .links import Affine
from .reader import Estimator, Function, Step, floats, translates


@translates("IncrementalPCA PCA")
def principal_components(model: Estimator, step: Step) -> Function:
    axes = floats(model.components_).T
    if model.whiten:
        deviations = np.sqrt(model.explained_variance_)
        axes /= np.maximum(deviations, np.finfo(deviations.dtype).eps)
    return Affine(axes, -floats(model.mean_) @ axes)


@translates("TruncatedSVD")
def truncated_svd(model: Estimator, step: Step) -> Function:
    return Affine(model.components_.T, 0)


@translates("KMeans MiniBatchKMeans")
def k_means(model: Estimator, step: Step) -> Function:
    centres = floats(model.cluster_centers_)
    if step.method == "transform":  # as sums of squares, whose range has no negative part
        return lambda x: np.sqrt(np.square(x[:, None, :] - centres).sum(axis=2))
    # The squared distances, less a term that all share. Around the centres' mean they are small.
    mean = centres.mean(axis=0)
    offsets = centres - mean
    distances = Affine(-2 * offsets.T, (offsets * (offsets + 2 * mean)).sum(axis=1))
    return links.chain(distances, lambda x: x.argmin(axis=1))
