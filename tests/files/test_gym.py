import sys
from collections import Counter, defaultdict

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env

import tdsim
from tdsim.worlds.grid import Grid


def merged(entries):
    chances = defaultdict(float)
    for chance, to, reward, ends in entries:
        chances[int(to), float(reward), bool(ends)] += chance
    return {key: chance for key, chance in chances.items() if chance}


def assert_has_table(exp, env, actions=None):
    """`actions` are tdsim's numbers for Gymnasium's."""
    mdp, table = exp.mdp, env.unwrapped.P
    assert mdp.starts.tolist() == np.flatnonzero(env.unwrapped.initial_state_distrib).tolist()
    assert mdp.offered.shape == (len(table), env.action_space.n)
    for state in np.flatnonzero(mdp.choices):
        for theirs, ours in enumerate(actions or range(env.action_space.n)):
            pair = state * env.action_space.n + ours
            outcomes = range(mdp.first[pair], mdp.first[pair + 1])
            entries = [(mdp.probability[k], mdp.next_state[k], mdp.reward[k], mdp.ends[k]) for k in outcomes]
            assert merged(entries) == pytest.approx(merged(table[state][theirs]))


@pytest.mark.parametrize(
    ("name", "value", "limit", "is_grid"),
    [
        ("FrozenLake-v1", 0.542026, 100, True),
        ("FrozenLake8x8-v1", 0.414640, 200, True),
        ("CliffWalking-v1", -12.247898, 1000, True),
        ("Taxi-v4", 6.327464, 200, False),
    ],
)
def test_gymnasium_keeps_its_numbers_also_when_saved(tmp_path, name, value, limit, is_grid):
    exp = tdsim.load(f"gym:{name}")
    assert tdsim.solve(exp).start_value == pytest.approx(value, abs=1e-6)
    assert (exp.settings["max_steps"], isinstance(exp.world, Grid)) == (limit, is_grid)
    assert_has_table(exp, gymnasium.make(name))
    exp.save(tmp_path / "saved.toml")
    assert tdsim.load(tmp_path / "saved.toml") == exp


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("FrozenLake-v1,is_slippery=False,map_name=8x8", {"is_slippery": False, "map_name": "8x8"}),
        ("CliffWalkingSlippery-v1", {}),
    ],
)
def test_options_and_variants_are_grids_too(source, options):
    exp = tdsim.load(f"gym:{source}")
    assert isinstance(exp.world, Grid)
    assert_has_table(exp, gymnasium.make(source.split(",")[0], **options))


@pytest.mark.parametrize(
    ("options", "slip"),
    [
        *((f"is_slippery={word}", 0) for word in ("no", "Off", "False", "0")),
        *((f"is_slippery={word}", 2 / 3) for word in ("yes", "ON", "true", "1")),
        ("success_rate=3/4", 0.25),
        ("success_rate=.5", 0.5),
    ],
)
@pytest.mark.parametrize("name", ["FrozenLake-v1", "FrozenLake"])
def test_an_option_means_what_it_says(name, options, slip):
    assert tdsim.load(f"gym:{name},{options}").world.slip == pytest.approx(slip)


def test_options_of_an_environment_that_checks_nothing(monkeypatch):
    given = []

    class Careless(FrozenLakeEnv):
        def __init__(self, name="a", size=4, windy: "bool | None" = None, extra=None, **others):
            given.append((name, size, windy, extra, others))
            super().__init__()

    monkeypatch.setitem(gymnasium.registry, "Odd-v0", gymnasium.envs.registration.EnvSpec("Odd-v0", Careless))
    tdsim.load('gym:Odd-v0,name=007,size=1e3,windy=off,extra="No",is_slippery=no')
    assert repr(given) == "[('007', 1000, False, 'No', {'is_slippery': False})]"
    for option, message in (("extra=no", "could be misread"), ("wndy=true", "Did you mean 'windy'")):
        with pytest.raises(tdsim.TdsimError, match=message):
            tdsim.load(f"gym:Odd-v0,{option}")


@pytest.mark.parametrize(("declared", "within"), [(True, 1e-12), (False, 0.03)])
def test_unequal_starts(declared, within, monkeypatch):
    class Uneven(gymnasium.Env):
        observation_space, action_space = gymnasium.spaces.Discrete(3), gymnasium.spaces.Discrete(1)

        def __init__(self):
            self.P = {state: {0: [(1.0, 1, float(state), True)]} for state in range(3)}
            if declared:
                self.initial_state_distrib = np.array([0.8, 0, 0.2])

        def reset(self, seed=None, options=None):
            super().reset(seed=seed)
            return 0 if self.np_random.random() < 0.8 else 2, {}

    monkeypatch.setitem(gymnasium.registry, "Odd-v0", gymnasium.envs.registration.EnvSpec("Odd-v0", Uneven))
    exp = tdsim.load("gym:Odd-v0")
    assert tdsim.make_env(exp).initial_state_distrib == pytest.approx([0.8, 0, 0.2], abs=within)
    assert tdsim.solve(exp).start_value == pytest.approx(0.4, abs=2 * within)


def test_a_lake_with_other_rules_stays_a_table(monkeypatch):
    def make(**_):
        env = gymnasium.make("FrozenLake-v1").unwrapped
        env.P[1][0] = [(1.0, 14, 2.0, False)]
        return env

    monkeypatch.setitem(gymnasium.registry, "Odd-v0", gymnasium.envs.registration.EnvSpec("Odd-v0", make))
    exp = tdsim.load("gym:Odd-v0")
    assert exp.world.states == tuple(range(16))
    assert_has_table(exp, make())


@pytest.mark.parametrize(
    ("preset", "name", "actions"),
    [
        ("frozen-lake", "FrozenLake-v1", (3, 2, 1, 0)),
        ("frozen-lake-8x8", "FrozenLake8x8-v1", (3, 2, 1, 0)),
        ("cliff", "CliffWalking-v1", (0, 1, 2, 3)),
    ],
)
def test_presets_have_gymnasiums_dynamics(preset, name, actions):
    assert_has_table(tdsim.load(preset), gymnasium.make(name), actions)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Taxi-v4,fickle_passenger=true", "Turn fickle_passenger off"),
        ("CartPole-v1", "no table of transitions"),
        ("FrozenLak-v1", "Did you mean: `FrozenLake`"),
        ("FrozenLake-v1,slippery=1", "no option 'slippery'. Did you mean 'is_slippery'"),
        ("FrozenLak-v1,is_slippery=no", "Did you mean: `FrozenLake`"),
        ("FrozenLake-v1,is_slippery=flase", "is_slippery must be true or false, not 'flase'"),
        ("FrozenLake-v1,is_slippery=0.5", "must be true or false"),
        ('FrozenLake-v1,is_slippery="false"', "must be true or false"),
        ("FrozenLake-v1,is_slippery=", "is not a valid option"),
        ("FrozenLake-v1,is_slippery=no,is_slippery=yes", "is_slippery is given twice"),
        ("FrozenLake-v1,success_rate=true", "success_rate must be a finite number, not true"),
        ("FrozenLake-v1,success_rate=high", "must be a finite number"),
        ("FrozenLake-v1,success_rate=nan", "must be a finite number"),
        ("FrozenLake-v1,max_episode_steps=true", "must be a finite number"),
        ('FrozenLake-v1,reward_schedule="123"', "must be a list"),
        ("FrozenLake-v1,8x8", "is not a valid option"),
        ("tabnanny:FrozenLake-v1", "Import it yourself"),
    ],
)
def test_what_cannot_be_shown_truly_is_refused(source, message):
    with pytest.raises(tdsim.TdsimError, match=f"gym:{source}: .*{message}"):
        tdsim.load(f"gym:{source}")
    assert "tabnanny" not in sys.modules


def test_without_the_extra_the_cure_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(tdsim.TdsimError, match=r"-m pip install gymnasium$"):
        tdsim.load("gym:FrozenLake-v1")


@pytest.mark.parametrize("source", ["cliff", "expedition", "inventory", "bandit", "gym:FrozenLake-v1"])
def test_make_env_passes_check_env(source):
    check_env(tdsim.make_env(source))


def test_an_environment_steps_as_its_world_does():
    env = tdsim.make_env("cliff", max_steps=14)
    assert env.reset(seed=0)[0] == 36
    assert env.step(1)[:4] == (36, -100, False, False)
    assert [env.step(action)[:4] for action in [0, *[1] * 11, 2]][-2:] == [
        (35, -1, False, False),
        (47, -1, True, False),
    ]
    env.reset()
    assert [env.step(3)[3] for _ in range(14)] == [False] * 13 + [True]
    assert env.P[36][1] == [(1.0, 36, -100, False)]


def test_an_environment_draws_by_the_chances(experiment):
    env = tdsim.make_env(experiment("... .S. ...", "slip_weights = { forward = 0.7, left = 0.2, stay = 0.1 }"))
    env.reset(seed=1)
    counts = Counter((env.reset(), env.step(0)[0])[1] for _ in range(2000))
    assert {state: count / 2000 for state, count in counts.items()} == pytest.approx({1: 0.7, 3: 0.2, 4: 0.1}, abs=0.03)


def test_an_action_that_is_not_on_offer_is_masked():
    env = tdsim.make_env("inventory")
    full = env.experiment.world.states.index(3)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1, 1, 1]
    assert env.P[full][3] == env.P[full][0]


@pytest.mark.parametrize("desc", ['["SFF","FHG"]', "['SFF', 'FHG']", "[SFF,FHG]", "(SFF, FHG,)"])
def test_options_take_lists_and_keep_their_case(desc):
    exp = tdsim.load(f"gym:FrozenLake-v1,desc={desc},reward_schedule=(10,-5,-1),is_slippery=false")
    # Two steps on the ice, and then the goal.
    assert exp.world.rows == ("S..", ".HG")
    assert tdsim.solve(exp).start_value == pytest.approx(-1 - 0.99 + 10 * 0.99**2)


@pytest.mark.parametrize(
    ("option", "message"),
    [("desc=[SF,FG", "not closed"), ("desc=SFFG", "must be a list"), ("success_rate=[1]", "finite number")],
)
def test_a_mistake_in_a_list_is_named(option, message):
    with pytest.raises(tdsim.TdsimError, match=message):
        tdsim.load(f"gym:FrozenLake-v1,{option}")


def test_a_loop_that_goes_on_after_the_end_is_cut_off():
    env = tdsim.make_env(tdsim.load("bandit", max_steps=2))
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(3)] == [(True, False), (True, False), (True, True)]
