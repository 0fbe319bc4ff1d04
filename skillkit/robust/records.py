"""From the groups' findings, pooled, to record fields."""

import numpy as np
from numpy.typing import NDArray

from ..domains.base import Domain
from ..estimators.base import Estimates
from ..merging import SHARED_ERROR
from .appraisal import elliptical
from .pooling import Pool, Posterior
from .study import Findings


def conclude(
    domain: Domain, findings: Findings, players: NDArray[np.int64] | None, earlier: Findings | None = None
) -> Estimates:
    """Without `players`, each group stands alone. With `earlier` findings, whose `group` is one of those of
    `findings`, the estimates are for them, under the priors that pooling gives to their groups."""
    pool = Pool(findings["modes"], findings["centre"], players, domain.league)
    own = earlier or findings
    parts = [(part.summary(), part) for part in pool.posteriors(own["modes"], own.get("group"))]
    sigma, low, high = np.concatenate([summary for summary, _ in parts], axis=1)
    posterior = Posterior(*map(np.concatenate, zip(*(part for _, part in parts), strict=True)))
    estimates: Estimates = {
        "n": own["n"],
        "sigma": sigma,
        "sigma_low": low,
        "sigma_high": high,
        "lambda": np.exp(own["log_lambda"]),
        "rationality": own["rationality"],
        "aim_loss": own["aim_loss"],
        "execution_loss": (own["execution_loss"] + own["loss_slope"] * (np.log(sigma) - own["log_sigma"])).clip(0),
        SHARED_ERROR: sigma * posterior.shared_error,
        "density_first": np.exp(posterior.first),
        "density_last": np.exp(posterior.last),
        "density": posterior.weights,
    }
    if len(domain.axes) == 1:
        return estimates | {"sigma_x": sigma}
    return estimates | dict(
        zip(("sigma_x", "sigma_y", "rho"), elliptical(sigma, own["stretch"], own["tilt"]), strict=True)
    )
