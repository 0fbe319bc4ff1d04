"""A ratio means something only if the baseline does the same job."""

import naive
import numpy as np
import pytest
from support import BOARD

from skillkit.benchmarks import baselines, jax_baseline, suite, workloads
from skillkit.domains.baseball.domain import Baseball
from skillkit.domains.darts.board import outcome_probabilities
from skillkit.domains.darts.checkouts import SUCCESSORS, Turns
from skillkit.domains.darts.darts_01 import Darts201
from skillkit.domains.darts.darts_1d import Darts1D
from skillkit.domains.darts.darts_2d import Darts2D
from skillkit.kernels.likelihood import one_off_log_likelihoods
from skillkit.kernels.noise import Noise


def test_jeeds_baselines_compute_the_likelihood():
    random, position = np.random.default_rng(0), np.array([4.0, 90.0])
    line, board = Darts1D(), Darts2D()
    edges, numbers = line.draw_states(random, 1), board.draw_states(random, 1)
    sigma, gentle = line.hypotheses.sigmas[2], slice(20)
    exact = naive.log_likelihood(
        naive.LINE[:, None], naive.step_values(edges[0], sigma), sigma, line.hypotheses.lambdas, position
    )
    np.testing.assert_allclose(
        baselines.darts_1d(line.hypotheses)(edges[0], position)[2, gentle], exact[gentle], atol=0.01
    )
    sigma = board.hypotheses.sigmas[8]
    values = board.surface(Noise.round(sigma)).values(numbers)[0, : len(BOARD)]
    exact = naive.log_likelihood(BOARD, values, sigma, board.hypotheses.lambdas, position)
    got = baselines.darts_2d(board.hypotheses, board.rings)(numbers[0], position)
    np.testing.assert_allclose(got[8, gentle], exact[gentle], atol=0.05)


def test_baseball_baseline_agrees_with_ours():
    domain, position = Baseball(), np.array([[0.6, 1.9]])
    hypotheses, state = domain.hypotheses.replace([0.3, 0.7], None, (0, 1)), domain.typical_states()[:1]
    values = baselines.pitch_values(hypotheses, workloads.plate_rewards(domain, state[0]))
    for sigma, theirs in zip(
        hypotheses.sigmas, baselines.baseball(hypotheses, values)(state, position[0]), strict=True
    ):
        surface = domain.surface(Noise.round(sigma))
        relative, offset = one_off_log_likelihoods(
            surface.targets, sigma, hypotheses.exp_sum_basis, surface.values(state), position
        )
        np.testing.assert_allclose(relative[0] + offset, theirs, atol=2e-3)


def test_value_iteration_baseline_converges_to_our_values():
    domain = Darts201()
    darts = baselines.value_iteration(outcome_probabilities(domain.rings, Noise.round(10)), domain.successors)
    np.testing.assert_allclose(darts, domain.surface(Noise.round(10)).value_function.darts_to_finish, rtol=1e-5)


def test_turn_and_aim_baselines_agree_with_ours():
    domain = Darts201()
    table = domain.probabilities(Noise.round(25))
    np.testing.assert_allclose(
        baselines.turns(table, SUCCESSORS[:200]), Turns.solve(table).darts_to_finish[:200], rtol=1e-5
    )
    assert baselines.aim_map(domain.rings, 26.9).max() == pytest.approx(15.30, rel=5e-3)


@pytest.mark.parametrize("noise", [Noise.round(3), Noise(4, 6, 0.5)])
def test_blur_baseline_spreads_a_point_as_the_noise_does(noise):
    grid, offsets = np.zeros((81, 81), np.float32), np.indices((81, 81))[::-1].reshape(2, -1) - 40
    grid[40, 40] = 1
    masses = baselines.blur(noise, 81)(grid).ravel()
    np.testing.assert_allclose(offsets * masses @ offsets.T, noise.covariance, atol=0.02)


def test_jax_baseline_agrees_with_numpy():
    pytest.importorskip("jax")
    hypotheses, throws = Darts2D().hypotheses, np.float32([[4, 90], [-30, 2]])
    values = np.random.default_rng(0).random((len(hypotheses.sigmas), len(baselines.BOARD)), np.float32)
    got = jax_baseline.log_likelihoods(hypotheses, baselines.BOARD)(values, throws)
    expected = [baselines.softmax_log_likelihood(hypotheses, baselines.BOARD, values, throw) for throw in throws]
    np.testing.assert_allclose(got.swapaxes(0, 1), expected, atol=1e-3)


def test_update_baselines():
    logs = -np.random.default_rng(0).random((5, 3, 4))
    joint, log_sigma, log_lambda = np.zeros((3, 4)), np.zeros(3), np.zeros(4)
    for step in logs:
        by_sigma, _ = baselines.jeeds_update(joint, step)
        baselines.meeds_update(log_sigma, log_lambda, step)
    np.testing.assert_allclose(by_sigma / by_sigma.sum(), naive.jeeds(logs)[0][-1])
    np.testing.assert_allclose(naive.softmax(log_lambda), naive.meeds(logs)[1][-1])


def test_every_benchmark_runs(monkeypatch):
    monkeypatch.setattr("skillkit.benchmarks.timing._MOST_RUNS", 1)
    monkeypatch.setattr(suite, "THROWS", dict.fromkeys(suite.THROWS, 80))
    monkeypatch.setattr("skillkit.benchmarks.baselines.value_iteration", lambda *given: None)  # slow, and tested above
    monkeypatch.setattr(suite.stepping, "_ROUNDS", 2)
    monkeypatch.setitem(suite.stepping.BATCHES, "hanabi-large", 4096)
    records = suite.run([], threads=2, full=False)
    assert len(records) == 15
    assert records[0]["skillkit_spread"] is None
    assert records[-1]["skillkit_spread"] > 0
    for record in records:
        assert record["ratio"] == pytest.approx(record["baseline_us"] / record["skillkit_us"])
