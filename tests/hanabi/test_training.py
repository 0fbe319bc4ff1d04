import pickle
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import xarray
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import command

from skillkit import InputError
from skillkit.hanabi import Rules, VectorEnv, evaluate, positions, simulate, train
from skillkit.hanabi.learning.actor_envs import LiveEnvs
from skillkit.hanabi.learning.agents import BotPlayer, HanabiEnv
from skillkit.hanabi.learning.beliefs import BeliefLearner, LearnedBelief, score_hands
from skillkit.hanabi.learning.checkpoints import POLICY_FORMAT, load_agent, read_tensors, write_tensors
from skillkit.hanabi.learning.devices import working_type
from skillkit.hanabi.learning.files import shipped_policies
from skillkit.hanabi.learning.network import BeliefNetwork, FilterNetwork
from skillkit.hanabi.learning.settings import PRESETS
from skillkit.hanabi.policies import BOTS

TINY = {"width": 16, "belief_width": 16, "filter_width": 16, "batch": 32, "samples": 200, "threads": 1}
STORED = Path(__file__).parent / "stored"
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "games.jsonl"
    simulate(["cautious", "ranks"], 150, export=path)
    return path


def test_a_few_seconds_of_level_one_play_sensibly(tmp_path):
    (level,) = train(tmp_path, levels=1, samples=60_000, width=64, batch=256, threads=1)
    summary = evaluate(tmp_path, games=300)[0]
    assert summary["self_play"] > 15 and summary["self_play"] == pytest.approx(level["score"], abs=1)
    with xarray.open_dataset(tmp_path / "curves.h5", engine="h5netcdf") as curves:
        assert curves["score"].values[-1] == level["score"] and (np.diff(curves["samples"]) > 0).all()
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("players", [4, 5])
def test_softmax_self_play_learns_with_more_players(tmp_path, no_figure, players):
    settings = {"samples": 25_000, "width": 32, "filter_width": 16, "belief_width": 16, "batch": 128, "rate": 0.003}
    (level,) = train(tmp_path, "softmax-self-play", players=players, fine_tuning=0, threads=1, **settings)
    assert level["score"] > 5  # random play scores 0
    assert evaluate(tmp_path, games=100)[0]["self_play"] == pytest.approx(level["score"], abs=1.5)
    with pytest.raises(InputError, match=f"trained for {players} players, not 2"):
        evaluate(tmp_path, players=2)


def test_off_team_learning_runs_with_three_players(tmp_path, no_figure):
    summary = train(tmp_path, "ot-obl-robust", players=3, levels=2, **TINY)
    assert [record["level"] for record in summary] == [1, 2] and np.isfinite(summary[1]["belief_loss"])


def test_a_run_can_start_from_a_shipped_level(tmp_path, no_figure):
    (added,) = train(tmp_path, levels=2, start="level-1", seed=2, **TINY | {"width": None})
    assert added["level"] == 2 and added["score"] > 15
    kept, shipped = (
        load_agent(file)[1] for file in (tmp_path / "level-1.safetensors", shipped_policies()["level-1"][1])
    )
    assert kept["fingerprint"] == shipped["fingerprint"]


def test_a_new_level_takes_over_the_belief_of_the_level_that_it_starts_from(tmp_path, no_figure):
    train(tmp_path / "low", levels=2, **TINY)
    train(tmp_path / "high", levels=3, start=tmp_path / "low", rate=0, seed=1, **TINY)
    below, above = (load_agent(tmp_path / "high" / f"level-{level}.safetensors")[0].networks() for level in (2, 3))
    torch.testing.assert_close(above.state_dict(), below.state_dict(), rtol=0, atol=0)


def test_shipped_levels_can_train_on_together(tmp_path, no_figure):
    summary = train(tmp_path, "ot-obl-robust", levels=3, start="level-2/seed-3", samples=300, batch=32, threads=1)
    assert [record["level"] for record in summary] == [1, 2, 3] and summary[1]["score"] > 22.5


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_trains_each_of_its_levels(tmp_path, no_figure, records, preset):
    levels = min(PRESETS[preset].get("levels", 2), 2)
    needs = {"clone": {"records": records}, "human-ai": {"partner": records}, "ad-hoc": {"partner_games": 20}}
    summary = train(tmp_path, preset, levels=levels, **TINY, **needs.get(preset, {}))
    assert [record["level"] for record in summary] == [1, 2][:levels]
    assert all(record["score"] >= 0 for record in summary)
    policies = [load_agent(file) for file in sorted(tmp_path.glob("level-*"))]
    assert [details["game"] for _, details in policies] == [PRESETS[preset].get("game", "full")] * levels
    assert ("valid_share" in summary[0]) == preset.startswith("two-life")
    if preset == "rank-agent":
        assert not np.isin(VectorEnv(200, seed=0).policy_actions(str(tmp_path)), range(10, 15)).any()


def test_a_clone_predicts_the_player_it_was_given(tmp_path, no_figure, records):
    moves = positions.from_file(str(records), Rules(), "ranks-2").moves
    assert len(moves) > 4000 and not np.isin(moves, range(10, 15)).any()
    (clone,) = train(
        tmp_path, "clone", records=records, player="ranks-2", samples=20_000, width=64, batch=128, threads=1
    )
    assert clone["accuracy"] > 0.6


def learned(target, behaviour):
    """A belief about one bot, trained mostly on the games of another."""
    torch.manual_seed(0)
    rules, random, public = Rules(), np.random.default_rng(0), FilterNetwork(32).to(working_type(CPU))
    belief = LearnedBelief(BeliefNetwork(32).to(working_type(CPU)), HanabiEnv(2, CPU, public), random)
    own, other = (
        LiveEnvs(rules, *games, random, CPU, bot, None, [public]) for *games, bot in ((16, target), (112, behaviour))
    )
    learner = BeliefLearner(belief, target, own, [(behaviour, other)])
    for step in range(150):
        learner.step(0.005 * (1 - step / 150), step / 150)
    return belief


def gain_over_counting(belief, player):
    states = LiveEnvs(Rules(), 1000, np.random.default_rng(1), CPU, player, None, [belief.env.filter]).states
    log_weights = belief.log_weights(states, belief.env.observe(states)).detach()
    counting, _ = score_hands(states, states.likelihoods_of(None), 0 * log_weights)
    return counting.mean() - score_hands(states, states.likelihoods_of(belief.env.filter), log_weights)[0].mean()


def test_a_belief_learns_its_targets_conventions_and_not_those_of_the_off_team_games():
    conventional = BotPlayer(BOTS["conventional"])
    assert gain_over_counting(learned(conventional, conventional), conventional) > 0.1
    assert gain_over_counting(learned(BotPlayer(BOTS["random"]), conventional), conventional) < 0.02


def test_a_killed_run_resumes(tmp_path):
    options = ["--levels", 2, "--samples", 12_000, "--width", 16, "--belief-width", 16, "--batch", 32, "--threads", 1]
    with subprocess.Popen(
        command("hanabi", "train", "--out", tmp_path, *options), stderr=subprocess.DEVNULL
    ) as process:
        while not (tmp_path / "curves.h5").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "level-2.safetensors").exists()
    with xarray.open_dataset(tmp_path / "curves.h5", engine="h5netcdf") as curves:
        before = curves["seconds"].values.tolist()
    with pytest.raises(InputError, match="levels 2, not 4; give no settings to resume"):
        train(tmp_path, "obl")
    summary = train(tmp_path, threads=1)
    assert summary[-1]["samples"] == pytest.approx(12_000, abs=100)
    with xarray.open_dataset(tmp_path / "curves.h5", engine="h5netcdf") as curves:
        assert curves["seconds"].values[: len(before)].tolist() == before
    assert train(tmp_path) == summary


def test_a_seed_repeats_and_a_run_can_be_built_upon(tmp_path, no_figure):
    def weights(run):
        return load_agent(tmp_path / run / "level-1.safetensors")[0].network.first.weight

    for run, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(tmp_path / run, levels=1, seed=seed, **TINY)
    (added,) = train(tmp_path / "d", levels=2, start=tmp_path / "a", partner="cautious", **TINY)
    assert added["level"] == 2
    assert (
        weights("a").equal(weights("b")) and weights("a").equal(weights("d")) and not weights("a").equal(weights("c"))
    )
    train(tmp_path / "d", levels=1, force=True, **TINY)
    assert not (tmp_path / "d" / "level-2.safetensors").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"minutes": 1, "samples": 5}, "not both"),
        ({"minutes": float("nan")}, "--minutes must be"),
        ({"levels": 2.5}, "levels must be int, not 2.5"),
        ({"preset": "clone"}, "--records"),
        ({"preset": "self-play", "levels": 2}, "is for off-belief learning"),
        ({"partner": "nobody"}, "no policy 'nobody'"),
        ({"device": "abacus"}, "no device 'abacus'"),
        ({"game": "huge"}, "no game 'huge'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path / "run", **changes)
    assert not any(tmp_path.iterdir())


def test_loading_runs_no_code_and_refuses_damage(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    def written(tensors):
        write_tensors(
            tmp_path / "policy",
            POLICY_FORMAT,
            tensors,
            {"game": "full", "colour_hints": True, "players": 2, "raw": False},
        )
        return (tmp_path / "policy").read_bytes()

    whole = (STORED / "run" / "level-1.safetensors").read_bytes()
    tensors = load_agent(STORED / "run" / "level-1.safetensors")[0].networks().state_dict()
    for content, message in [
        (pickle.dumps(Trap()), "is not a trained policy"),
        (whole[:-9], "damaged"),
        (safetensors.torch.save(tensors), "is not a trained policy"),
        (written(tensors | {"policy.head.weight": torch.zeros(3)}), "damaged"),
        (written({name: value / 0 for name, value in tensors.items()}), "damaged"),
        (whole.replace(b'"format_version":"1"', b'"format_version":"3"'), "upgrade skillkit"),
    ]:
        (tmp_path / "policy").write_bytes(content)
        with pytest.raises(InputError, match=message):
            evaluate(tmp_path / "policy")
    assert not (tmp_path / "sprung").exists()


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 700) | st.integers(0, 20_000), st.integers(1, 255))
def test_a_changed_byte_never_gives_another_policy(tmp_path, place, change):
    stored, path = STORED / "run" / "level-1.safetensors", tmp_path / "policy"
    content = bytearray(stored.read_bytes())
    content[place] ^= change
    path.write_bytes(content)
    with (
        read_tensors(stored, POLICY_FORMAT) as (tensors, details),
        suppress(InputError),
        read_tensors(path, POLICY_FORMAT) as read,
    ):
        assert read[1] == details and all(read[0][name].equal(tensors[name]) for name in tensors)
