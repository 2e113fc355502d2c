"""Generators with known laws, written in NumPy, and small hedgers trained on them."""

import dataclasses

import numpy as np
import pandas as pd

from zoo.hedging import HedgerConfig, fit_hedger
from zoo.hedging.backtesting import run_hedger
from zoo.hedging.contract import Contract
from zoo.hedging.ledger import Sales
from zoo.market import Prices

ASSETS = ["gas", "coal"]
VOLATILITIES = np.array([0.025, 0.015])
CORRELATION = 0.6
COVARIANCE = np.outer(VOLATILITIES, VOLATILITIES) * [[1, CORRELATION], [CORRELATION, 1]]
HORIZON, HISTORY = 10, 20


@dataclasses.dataclass(frozen=True)
class Walk:
    """Normal moves. Each has the mean `drift`, plus `momentum` times the move before."""

    returns: str = "log"
    drift: float = 0.0
    momentum: float = 0.0

    @property
    def card(self):
        return {
            "kind": "generator",
            "assets": ASSETS,
            "history_length": 2,
            "returns": [self.returns] * 2,
        }

    def serve(self, *, history, num_paths, num_steps, seed):
        is_log = self.returns == "log"
        levels = (np.log(history) if is_log else np.asarray(history))[:, None]
        shape = (num_steps, len(history), num_paths)
        shocks = np.random.default_rng(seed).multivariate_normal([0, 0], COVARIANCE, shape)
        move, path = levels[:, :, 1] - levels[:, :, 0], [levels[:, :, 1].repeat(num_paths, 1)]
        for shock in shocks:
            move = shock + self.drift + self.momentum * move - is_log * VOLATILITIES**2 / 2
            path.append(path[-1] + move)
        paths = np.stack(path, 2)
        return {"paths": (np.exp(paths) if is_log else paths).astype(np.float32)}

    def paths(self, count, steps, seed=1):
        """Returns `[count, steps + 1, 2]`, from 1 for log prices and from 0 for others."""
        start = np.full((1, 2, 2), float(self.returns == "log"))
        reply = self.serve(history=start, num_paths=count, num_steps=steps, seed=seed)
        return reply["paths"][0].astype(float)

    def prices(self, rows=400):
        dates = pd.bdate_range("2019-01-01", periods=rows)
        levels = Walk(self.returns).paths(1, rows - 1, seed=0)[0]
        return Prices.from_levels(pd.DataFrame(levels, dates, ASSETS))


GBM = Walk()


@dataclasses.dataclass(frozen=True)
class RecentVolatility(Walk):
    """Goes on at the volatility of the history."""

    length: int = HISTORY

    @property
    def card(self):
        return {**super().card, "history_length": self.length}

    def serve(self, *, history, **request):
        scale = np.sqrt(np.square(np.diff(np.log(history), axis=1)).mean(1) / np.diag(COVARIANCE))
        paths = GBM.serve(history=np.ones((len(history), 2, 2)), **request)["paths"]
        return {"paths": history[:, None, -1:] * paths ** scale[:, None, None]}

    def prices(self):
        return GBM.prices()


def small_config(**settings):
    sizes = {"horizon": HORIZON, "history_length": HISTORY, "steps": 300, "pool_paths": 8192}
    return HedgerConfig(**{**sizes, **settings})


def train(walk=GBM, **settings):
    return fit_hedger(small_config(**settings), walk, walk.prices())


def contract_of(returns="log", **settings):
    return Contract.settle(HedgerConfig(**settings), GBM.prices(), [returns] * 2)


def sell(hedger, strike, days=HORIZON, walk=GBM, count=4096):
    """Returns the hedger's outcome on new paths, and the options that it hedged."""
    contract = Contract.from_card(hedger.card)
    columns = [ASSETS.index(name) for name in contract.assets]
    histories = walk.paths(count, hedger.card["history_length"] - 1, seed=2)[:, ::-1, columns]
    paths = walk.paths(count, days)[..., columns]
    options = Sales(contract, paths, np.full(count, float(strike)))
    return run_hedger(hedger, options, histories), options


def quote(hedger, *, price=1.0, strike=1.0, days_left=HORIZON, position=0.0, **more):
    """Asks about one option on a history that has stood still, unless one is given."""
    card = hedger.card
    request = {
        "history": np.full((1, card["history_length"], len(card["assets"])), price),
        "strike": [strike],
        "days_left": [days_left],
        "position": np.full((1, len(card["instruments"])), position),
    }
    reply = hedger.serve(**{**request, **more})
    return reply["hedge"][0], reply["premium"][0]


def rms(values):
    return np.sqrt(np.mean(np.square(values)))
