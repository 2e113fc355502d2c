"""pfhedge's hedger of an at-the-money call on GBM, with the network and batch of ours."""

import time
from typing import Any

from tools.benchmarks.peers.timing import median_seconds

# Paths in a batch, dates and width. The small case is pfhedge's default.
SHAPES = {"small": (1000, 30, 32), "large": (4000, 60, 64)}
LAYERS, DAYS_A_YEAR, VOLATILITY, TEST_PATHS = 4, 250, 0.2, 20_000
# Both sides reach the delta soonest on small batches and with a falling, large step size.
RACE_BATCH, RACE_RATE = 128, 0.02
RACE_STEPS = (20, 40, 80, 160, 320, 640, 1280, 2560)


def _hedger(size: str, threads: int, position_input: bool = False) -> tuple[Any, Any]:
    import torch
    from pfhedge.instruments import BrownianStock, EuropeanOption
    from pfhedge.nn import Hedger, MultiLayerPerceptron

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    _, dates, width = SHAPES[size]
    stock = BrownianStock(sigma=VOLATILITY, dt=1 / DAYS_A_YEAR)
    option = EuropeanOption(stock, maturity=dates / DAYS_A_YEAR)
    features = ["log_moneyness", "time_to_maturity", *["prev_hedge"] * position_input]
    network = MultiLayerPerceptron(len(features), n_layers=LAYERS, n_units=width)
    return Hedger(network, features), option


def _descend(hedger: Any, option: Any, adam: Any) -> None:
    """Minimises the variance of the error, which is its mean square at the best premium."""
    adam.zero_grad()
    (100 * hedger.compute_pl(option)).var().backward()
    adam.step()


def step(size: str, threads: int, position_input: bool) -> float:
    """Times a step on paths that are drawn already, as ours are."""
    import torch

    hedger, option = _hedger(size, threads, position_input)
    option.simulate(SHAPES[size][0])
    adam = torch.optim.Adam(hedger.parameters(), fused=True)
    return median_seconds(lambda: _descend(hedger, option, adam), warm_up=3)


def race(size: str, threads: int, **_: object) -> float:
    """Times the shortest of `RACE_STEPS` that ends within 2% of the delta's error."""
    import torch
    from pfhedge.nn import BlackScholes, Hedger

    for steps in RACE_STEPS:
        hedger, option = _hedger(size, threads)
        # On its raw inputs pfhedge is still far off after the last of the steps.
        scales = torch.tensor([VOLATILITY * option.maturity**0.5, option.maturity])
        hedger.model.register_forward_pre_hook(lambda _, given, by=scales: given[0] / by)
        adam = torch.optim.Adam(hedger.parameters(), RACE_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, steps, 0.02 * RACE_RATE)
        started = time.perf_counter()
        for _step in range(steps):
            option.simulate(RACE_BATCH)
            _descend(hedger, option, adam)
            schedule.step()
        seconds = time.perf_counter() - started
        formula = BlackScholes(option)
        option.simulate(TEST_PATHS)
        with torch.no_grad():
            delta = Hedger(formula, formula.inputs()).compute_pl(option).std()
            if hedger.compute_pl(option).std() <= 1.02 * delta:
                return seconds
    raise RuntimeError("pfhedge did not come within 2% of the delta.")
