import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ncx2
from support import generators

import skillkit
from skillkit.domains.coarse import grid_surface
from skillkit.domains.custom.kinds import DescribedDomain
from skillkit.domains.custom.tiles import Tiles
from skillkit.domains.grids import Grids, GridSurface
from skillkit.domains.registry import make_domain
from skillkit.kernels.noise import Noise
from skillkit.kernels.targets import lattice_targets

noises = st.builds(Noise, st.floats(0.3, 4), st.floats(0.3, 4), st.just(0.0) | st.floats(-0.9, 0.9))


def assert_expects(domain, state, reward, noise, random, tolerance):
    surface = domain.surface(noise)
    chosen = random.integers(len(surface.lattice.cell), size=6)
    aims = np.column_stack([surface.targets.x, surface.targets.y])[chosen].astype(float)
    exact = naive.expected_rewards(reward, aims, noise.covariance, random)
    np.testing.assert_allclose(surface.values(state)[0, chosen], exact, atol=tolerance)
    positions = random.uniform(-8, 8, (200, 2))
    np.testing.assert_allclose(domain.rewards(state.repeat(200, axis=0), positions), reward(*positions.T), atol=1e-6)


@given(generators, noises, st.sampled_from(["add", "first", "highest"]))
def test_overlapping_shapes_placed_by_a_column(random, noise, overlap):
    corners, (shift, *values) = random.uniform(-5, 5, (5, 2)), random.uniform(-1, 1, 4).astype(np.float32).tolist()
    rewards = [
        {"circle": {"x": "-shift", "y": 1, "radius": 3}},
        {"polygon": corners.tolist()},
        {"rectangle": {"x": {"column": "Shift", "times": 2, "plus": 1}, "width": 7, "height": 2}},
    ]
    definition = {"name": "mixed", "overlap": overlap, "outside": 0.25, "state": {"shift": {"from": -1, "to": 1}}}
    definition["reward"] = [reward | {"value": value} for reward, value in zip(rewards, values, strict=True)]

    def reward(x, y):
        box = (abs(x - 2 * shift - 1) < 3.5) & (abs(y) < 1)
        inside = np.column_stack([np.hypot(x + shift, y - 1) < 3, naive.in_polygon(corners, x, y), box])
        highest, first = np.where(inside, values, -9).max(axis=1), np.take(values, inside.argmax(axis=1))
        return np.where(inside.any(axis=1), {"add": inside @ values, "first": first, "highest": highest}[overlap], 0.25)

    assert_expects(DescribedDomain(definition, ""), np.float32([[1, shift]]), reward, noise, random, 4e-3)


@given(generators, noises)
def test_a_grid_starts_at_its_top_row(random, noise):
    cells = random.uniform(-1, 1, (3, 4))
    grid = {"values": cells.tolist(), "x": [-4, 4], "y": [-3, 3], "times": "stake"}
    domain = DescribedDomain({"name": "grid", "grid": grid, "outside": -1, "state": {"stake": [1, 2]}}, "")

    def reward(x, y):
        picked = cells[((3 - y) // 2).astype(int).clip(0, 2), ((x + 4) // 2).astype(int).clip(0, 3)]
        return np.where((abs(x) < 4) & (abs(y) < 3), 2 * picked, -1)

    assert_expects(domain, np.float32([[1, 2]]), reward, noise, random, 4e-3)


@given(generators, noises)
def test_a_function_is_sampled_finely_enough(random, noise):
    def reward(x, y, state={"slope": 0.5}):  # noqa: B006
        return np.exp(-((x - state["slope"] * y) ** 2 + y**2) / 4) + (x > 2)

    domain = skillkit.FunctionDomain(reward, (-6, 6), (-6, 6), state={"slope": [0.5]})
    assert_expects(
        domain, np.float32([[1, 0.5]]), reward, noise, random, 0.005 + 0.012 / noise.narrowest
    )  # the step lies up to half a sample off


@given(generators, noises)
def test_a_large_grid_has_the_same_values_by_way_of_a_coarse_one(random, noise):
    edges, cells = np.r_[-np.inf, np.linspace(-6, 6, 120)], random.random((2, 120, 120), np.float32).round()
    given = Tiles((edges, edges + 1)), lambda _: Grids(cells, np.float32([0, 3]))
    targets = *lattice_targets(np.ones((90, 110), bool), (-5, -4), 0.1), noise
    np.testing.assert_allclose(
        grid_surface(given[0], cells[0].size, given[1], *targets).values(None),
        GridSurface(*given, *targets).values(None),
        atol=2e-5,
    )


def test_a_states_values_do_not_depend_on_the_others():
    surface = make_domain("target-and-penalty.toml").surface(Noise(5, 9, 0.2))
    states = np.float32([[1, 30, -500], [1, 47.5, -20], [1, 30, -500]])
    np.testing.assert_array_equal(surface.values(states), [surface.values(state[None])[0] for state in states])


@pytest.mark.parametrize("sigma", [0.5, 5, 40])
def test_the_archery_face_scores_as_its_rings_say(sigma):
    best = skillkit.aim("archery.toml", sigma).records()[0]
    exact = ncx2.cdf((6.1 * np.arange(1, 11) / sigma) ** 2, 2, 0).sum()
    assert best == {"x": 0, "y": 0, "target": "10", "value": pytest.approx(exact, rel=2e-4)}
