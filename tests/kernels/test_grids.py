import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from support import generators

from skillkit.domains.grids import Grids, GridSurface, OpenPlane, Plane, bells
from skillkit.kernels.focal import focal_log_likelihoods
from skillkit.kernels.grids import GridBlur, LowRankBlur
from skillkit.kernels.noise import Noise
from skillkit.kernels.targets import lattice_targets

SAMPLES = np.linspace(-1, 1, 41), np.linspace(0, 3, 61)


def some_plane(random):
    nodes = tuple(np.r_[axis[0], np.sort(random.uniform(axis[0], axis[-1], 5)), axis[-1]] for axis in SAMPLES)
    return Plane(nodes, SAMPLES), Grids(random.random((1, 7, 7), np.float32), random.random(1, np.float32))


def naive_rewards(plane, grids, points):
    read = RegularGridInterpolator(plane.nodes, grids.heights[0].T.astype(float), bounds_error=False, fill_value=0)
    return read(points) + grids.floors[0]


@given(generators)
def test_grid_blur(random):
    rows, columns, depth, width, terms = random.integers(1, (40, 40, 20, 20, 4))
    allowed = random.random((rows, columns)) < 0.8
    allowed[0, 0] = allowed[-1, -1] = True
    _, lattice = lattice_targets(allowed, (0, 0), 1)
    shapes = (terms, rows, depth), (terms, columns, width), (3, depth, width), 3
    down, across, grids, floors = (random.random(shape, np.float32) for shape in shapes)
    centres = np.linspace(*random.uniform(0, depth, 2), rows)
    down *= np.abs(np.arange(depth) - centres[:, None]) < random.choice([0.3, 3, 30])
    exact = np.einsum("trd,gdw,tcw->grc", down, grids.astype(float), across, optimize=True).reshape(3, -1)
    got = GridBlur(lattice, down, across)(grids, floors)[:, : len(lattice.cell)]
    np.testing.assert_allclose(got, exact[:, lattice.cell] + floors[:, None], rtol=1e-5)


@given(generators, st.integers(1, 9), st.floats(1, 15))
def test_a_low_rank_blur_is_the_sum_of_its_terms(random, terms, sigma):
    _, lattice = lattice_targets(np.ones((40, 23), bool), (0, 0), 1)
    down, across = (
        bells(np.arange(count) + random.normal(0, sigma, (terms, 1)), sigma, np.arange(30.0)) for count in (40, 23)
    )
    grids, floors = random.random((2, 30, 30), np.float32), np.float32([0, 1])
    exact = np.einsum("trd,gdw,tcw->grc", down, grids.astype(float), across, optimize=True).reshape(2, -1)
    got = LowRankBlur(lattice, down, across)(grids, floors)[:, : len(lattice.cell)]
    np.testing.assert_allclose(got, exact[:, lattice.cell] + floors[:, None], atol=5e-5 * terms)


@given(generators)
def test_rewards_are_linear_between_nodes_and_the_floor_beyond(random):
    (plane, grids), points = some_plane(random), random.uniform((-1.5, -1), (1.5, 4), (50, 2))
    got = plane.rewards(grids, np.zeros(50, np.int64), points)
    np.testing.assert_allclose(got, naive_rewards(plane, grids, points), atol=1e-6)


@pytest.mark.parametrize("is_open", [False, True])
@given(generators, st.sampled_from([0.0, 0.4, -0.7]))
def test_expected_values(is_open, random, rho):
    (plane, grids), noise = some_plane(random), Noise(*random.uniform(0.15, 0.5, 2), rho)
    targets, lattice = lattice_targets(np.ones((3, 2), bool), (-0.9, 0.1), 1.4)
    values = GridSurface(OpenPlane(plane) if is_open else plane, lambda _: grids, targets, lattice, noise).values(None)
    points = np.stack(np.meshgrid(np.linspace(-4, 4, 161), np.linspace(-3, 6, 181)), axis=-1).reshape(-1, 2).round(9)
    rewards = naive_rewards(plane, grids, points.clip((-1, 0), (1, 3)) if is_open else points)
    covariance = np.outer(noise[:2], noise[:2]) * [[1, rho], [rho, 1]]
    for x, y, value in zip(targets.x[:6], targets.y, values[0], strict=False):
        assert value == pytest.approx(multivariate_normal((x, y), covariance).pdf(points) @ rewards / 400, abs=2e-4)


@given(generators, st.sampled_from([0.0, 0.3, 1.5]))
def test_a_focal_target_counts_only_apart_from_those_before_it(random, gap):
    throws, focal, sigmas = random.normal(size=(4, 2)), random.normal(size=(30, 4, 2)), np.linspace(0.17, 2, 19)
    for throw, targets, got in zip(
        throws, focal.swapaxes(0, 1), focal_log_likelihoods(throws, focal, sigmas, 2, gap), strict=True
    ):
        kept = []
        for target in targets:
            kept += [target] * all(np.hypot(*(target - other)) >= gap for other in kept)
        logs = -np.sum((throw - kept) ** 2, axis=1) / (2 * sigmas[:, None] ** 2)
        np.testing.assert_allclose(got, logsumexp(logs, axis=1) - np.log(2 * np.pi * sigmas**2 * len(kept)), atol=1e-4)
