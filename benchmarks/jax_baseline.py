"""JEEDS's likelihood (equation 7) in JAX: compiled, in float32, and on one core.

It is given the targets' values, which skillkit has to compute. It also finds a shared state's softmax only once.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..hypotheses import Hypotheses


def log_likelihoods(hypotheses: Hypotheses, targets: NDArray[Any]) -> Callable[..., NDArray[np.float32]]:
    """Returns a function of one state's [σ, target] values and its throws, which gives [σ, throw, λ]."""
    os.environ.setdefault("NPROC", "1")  # the size of XLA's thread pool
    import jax
    import jax.numpy as jnp

    sigmas, lambdas, points = (part.astype(np.float32) for part in (hypotheses.sigmas, hypotheses.lambdas, targets))

    @jax.jit
    def of_state(values: Any, throws: Any) -> Any:
        squares = sum((points[:, axis] - throws[:, axis, None]) ** 2 for axis in range(points.shape[1]))

        def of_sigma(given: Any) -> Any:
            sigma, own = given
            weights = jnp.exp(jnp.maximum(lambdas[:, None] * (own - own.max()), -40))  # the floor avoids subnormals
            densities = jnp.exp(jnp.maximum(-0.5 / sigma**2 * squares, -40))
            scale = weights.sum(axis=1) * (2 * np.pi * sigma**2) ** (points.shape[1] / 2)
            return jnp.log(densities @ weights.T / scale)

        return jax.lax.map(of_sigma, (sigmas, values))  # one σ at a time stays in the cache

    def on_cpu(values: NDArray[Any], throws: NDArray[Any]) -> NDArray[np.float32]:
        with jax.default_device(jax.devices("cpu")[0]):
            return np.asarray(of_state(values, throws))

    return on_cpu
