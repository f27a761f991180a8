import inputs
import numpy as np
import pytest
from checks import assert_same_bits

import kentron

X = inputs.make("normal", 300, 6)
BAD_VALUES = {
    "init": ["kmeans", None, len],
    "effort": [-1, 0.5, "high", True],
    "n_init": [0, 1.5, "many", None],
    "max_iter": [0, -1, 2.5, None, True],
    "tol": [-0.1, 1.5, np.nan, "tight", None],
    "empty": ["ignore", None, 0],
    "train_size": [0, 0.5, "half"],
    "random_state": [-1, 0.5, "seed"],
    "n_threads": [0, -1, 1.5, "all"],
    "verbose": ["yes", -1, None],
    "callback": ["print", 1],
}


def start_of(random_state, init="k-means++"):
    result = kentron.fit(X, 12, init=init, effort=0, max_iter=1, random_state=random_state)
    return result.centers.tobytes()


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, values in BAD_VALUES.items() for value in values]
)
def test_a_bad_value_names_its_option(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        kentron.fit(X, 3, **{name: value})


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="'algorithm'"):
        kentron.fit(X, 3, algorithm="elkan")


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"'maxiter'.*Did you mean 'max_iter'"):
        kentron.fit(X, 3, maxiter=5)


def test_numpy_scalars_serve_as_numbers():
    plain = {"n_init": 2, "max_iter": 4, "tol": 0.03125, "random_state": 7, "n_threads": 2}
    scalars = {name: np.array(value)[()] for name, value in plain.items()}
    assert_same_bits(kentron.fit(X, np.uint8(5), **scalars), kentron.fit(X, 5, **plain))


def test_the_default_seed_is_zero():
    assert_same_bits(kentron.fit(X, 12), kentron.fit(X, 12, random_state=0))


@pytest.mark.parametrize("init", inputs.NAMED_STARTS)
@pytest.mark.parametrize("seeded", [int, np.random.default_rng, np.random.RandomState])
def test_the_seed_alone_decides_the_start(seeded, init):
    assert start_of(seeded(1), init) == start_of(seeded(1), init)
    assert start_of(seeded(1), init) != start_of(seeded(2), init)


@pytest.mark.parametrize("seeded", [np.random.default_rng, np.random.RandomState])
def test_a_generator_moves_on_between_fits(seeded):
    generator = seeded(1)
    assert start_of(generator) != start_of(generator)


def test_no_seed_draws_fresh_entropy():
    assert start_of(None) != start_of(None)
