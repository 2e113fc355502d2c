import pytest

from tests.hedging.markets import Walk, train


@pytest.fixture(scope="session")
def call():
    return train(initial_volatility=1.6, steps=600)


@pytest.fixture(scope="session")
def costly():
    """Trained on a generator with a strong drift and momentum, which it must not trade on."""
    walk = Walk(drift=0.005, momentum=0.3)
    return train(walk, risk="entropic", cost_rate=0.005, max_position=0.85, steps=600)


@pytest.fixture(scope="session")
def asian():
    return train(payoff="asian", averaging_days=4)
