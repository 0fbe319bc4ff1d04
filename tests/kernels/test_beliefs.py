import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import generators, normalised

from skillkit.kernels.beliefs import add_to_groups, jeeds_updates, meeds_updates, sigma_updates, summarise
from skillkit.kernels.focal import focal_log_likelihoods
from skillkit.kernels.tallies import accumulate, count_games

sides = st.integers(1, 40)
scales = st.sampled_from([0.1, 3, 300])
STEPS, GROUPS = 30, 3


def evidence(random, sigmas, lambdas, scale):
    relative = -scale * random.random((sigmas, STEPS, lambdas), np.float32)
    offset = -scale * random.random((sigmas, STEPS))
    return relative, offset, random.permutation(STEPS), random.permutation(STEPS) % GROUPS


@pytest.mark.parametrize("method", ["jeeds", "meeds"])
@given(generators, sides, sides, scales)
def test_updates(method, random, sigmas, lambdas, scale):
    relative, offset, rows, groups = evidence(random, sigmas, lambdas, scale)
    if method == "jeeds":
        marginals = jeeds_updates(
            relative, offset, rows, groups, np.zeros((sigmas, GROUPS, lambdas)), np.zeros((sigmas, GROUPS))
        )
    else:
        marginals = meeds_updates(
            relative, offset, rows, groups, np.zeros((GROUPS, sigmas)), np.zeros((GROUPS, lambdas))
        )
    logs = (relative + offset[..., None]).swapaxes(0, 1)[rows]
    for group in range(GROUPS):
        for got, exact in zip(marginals, getattr(naive, method)(logs[groups == group]), strict=True):
            np.testing.assert_allclose(normalised(got[groups == group]), exact, atol=1e-4)


@given(generators, sides)
def test_adding_to_groups(random, lambdas):
    relative, offset, _, groups = evidence(random, 1, lambdas, 3)
    totals, offsets = np.zeros((GROUPS, lambdas)), np.zeros(GROUPS)
    add_to_groups(relative[0], offset[0], groups, totals, offsets)
    members = np.eye(GROUPS)[groups].T
    np.testing.assert_allclose(totals, members @ relative[0])
    np.testing.assert_allclose(offsets, members @ offset[0])


@given(generators, sides, scales, st.sampled_from([-np.inf, -50, -1]))
def test_sigma_updates(random, sigmas, scale, floor):
    logs = -scale * random.random((STEPS, sigmas))
    beliefs = sigma_updates(logs, floor, np.zeros(STEPS, np.int64), np.zeros((1, sigmas)))
    exact = naive.softmax(np.logaddexp(logs, floor).cumsum(axis=0), axis=1)
    np.testing.assert_allclose(normalised(beliefs), exact, atol=2e-5)


@given(generators, sides, st.sampled_from([1, 100, 1e6]))
def test_focal_likelihoods(random, count, scale):
    sigmas, throws = np.linspace(2, 150, count), random.normal(size=(4, 2)) * scale
    focal = random.uniform(-170, 170, (count, 4, 2))
    exact = [naive.focal_log_likelihood(focal[:, index], sigmas, throw) for index, throw in enumerate(throws)]
    np.testing.assert_allclose(focal_log_likelihoods(throws, focal, sigmas, 2), exact, atol=1e-5, rtol=1e-12)


@given(generators, sides)
def test_summaries(random, count):
    weights, grid, bounds = random.random((1, count), np.float32) ** 4, np.arange(count) + 0.5, np.arange(count + 1.0)
    chances = normalised(weights[0].astype(float))
    exact = [chances @ grid, grid[chances.argmax()], *np.interp([0.05, 0.95], np.r_[0, chances.cumsum()], bounds)]
    np.testing.assert_allclose(summarise(weights, grid, bounds)[:, 0], exact)


@given(generators)
def test_running_totals(random):
    steps, groups = random.random((STEPS, 2)), random.integers(0, GROUPS, STEPS)
    exact = [steps[: step + 1][groups[: step + 1] == groups[step]].sum(axis=0) for step in range(STEPS)]
    accumulate(steps, groups, np.zeros((GROUPS, 2)))
    np.testing.assert_allclose(steps, exact)


def test_only_whole_games_are_counted():
    # The tail of an unseen game, a whole one, one that breaks off, and one still open.
    begins, follows, ends = (np.array(list(map(int, flags)), bool) for flags in ("001101010", "010110101", "010010000"))
    lapses = np.array([0, 1, 1, 0, 2, 0, 0, 0, 0])  # those before a game begins do not count
    tallies = count_games(begins, follows, ends, lapses, np.zeros(9, np.int64), np.zeros((1, 3)))
    assert tallies[:, 0].tolist() == [0, 0, 1, 2, 0, 1, 2, 1, 2]
    assert tallies[-1, 1:].tolist() == [5, 1]
