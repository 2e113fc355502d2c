"""Sells an option on every date, and hedges it to expiry on real or generated prices."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from zoo.hedging import ledger
from zoo.hedging.baselines import ClosedForm, covariance_forecasts, formula_name
from zoo.hedging.config import OptionConfig
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.history import clean_moves
from zoo.hedging.periods import Date, NoOptionFits, option_life, sale_rows, seen_until
from zoo.hedging.results import HEDGER, NO_HEDGE, Backtest
from zoo.hedging.scenarios import draw_scenarios
from zoo.hedging.strategies import Options, follow, run_hedger
from zoo.market.checks import check_data
from zoo.market.prices import Prices
from zoo.model import Model

# The fewest moves that the baselines' volatilities are fitted to.
FEWEST_MOVES = 20


def run_backtest(
    hedger: Model, prices: Prices, first: Date, last: Date, option: OptionConfig
) -> Backtest:
    card = hedger.card
    contract = Contract.from_card(card)
    check_data(card, prices.between(None, last))
    prices, days = prices.select(contract.assets).between(None, last), option_life(card, option)
    origins, seen = sale_rows(card, prices, first, days), seen_until(card, prices)
    # The baselines may learn from all that the hedger could, and from all before the first sale.
    training_rows = max(origins[0], len(prices.between(None, seen)) if seen else 0)
    if training_rows <= FEWEST_MOVES:
        training_rows = FEWEST_MOVES + 1
        origins = origins[origins >= training_rows]
    length = card["history_length"]
    windows = prices.windows(origins, past=length, future=days, kinds=contract.returns)
    priced = (windows[:, length - 1 :, contract.is_log] > 0).all((1, 2))
    if not priced.any():
        raise NoOptionFits(
            "No option is left to test: the period is too short, or an asset with log returns is "
            "not above zero in it. Give more rows, or train with --returns=difference."
        )
    origins, windows = origins[priced], windows[priced]
    options = sell(card, windows[:, length - 1 :], option)
    outcomes = {HEDGER: run_hedger(hedger, options, windows[:, :length])}

    moves, rows = clean_moves(prices, contract.returns), origins + np.arange(days)[:, None]
    forecasts = covariance_forecasts(moves, moves[: training_rows - 1])
    formula = formula_name(contract)
    for name, covariance in forecasts.items():
        outcomes[f"{formula}, {name}"] = ClosedForm(options, covariance[rows]).delta()
    if contract.has_costs:
        blend = ClosedForm(options, forecasts["blend"][rows])
        outcomes["Whalley-Wilmott, blend"] = blend.whalley_wilmott(card["risk_aversion"])
    common_premium = outcomes[f"{formula}, blend"].premium
    outcomes[NO_HEDGE] = follow(options, common_premium, lambda _, position: position)
    return Backtest(
        card=card,
        option=dataclasses.replace(option, days=days),
        dates=prices.dates[origins],
        calendar=prices.dates,
        in_sample=seen is not None and prices.dates[origins[0] + 1] <= seen,
        skipped=int((~priced).sum()),
        strikes=options.strikes,
        notionals=options.notionals,
        common_premium=common_premium,
        outcomes=outcomes,
    )


def sell(card: Mapping[str, Any], paths: np.ndarray, option: OptionConfig) -> Options:
    """Writes one option at the start of each of `[paths, days + 1, assets]`."""
    contract = Contract.from_card(card)
    paths = np.ascontiguousarray(paths.swapaxes(0, 1), dtype=float)
    strikes = paths[0] @ contract.legs
    if option.strike is None:
        strikes += (option.moneyness - 1) * ledger.notional(contract, tf.constant(paths[0])).numpy()
    else:
        strikes[:] = option.strike
    lots = per_instrument("lot_size", option.lot_size, contract.instruments)
    return Options(contract, paths, strikes, tuple(lot / option.quantity for lot in lots))


def simulated_errors(
    hedgers: Sequence[Model],
    generator: Model,
    prices: Prices,
    option: OptionConfig,
    paths: int,
    seed: int,
) -> list[float]:
    cards = [hedger.card for hedger in hedgers]
    contracts = [Contract.from_card(card) for card in cards]
    assets = list(dict.fromkeys(name for contract in contracts for name in contract.assets))
    drawn = draw_scenarios(
        generator,
        prices,
        assets,
        history_length=max(card["history_length"] for card in cards),
        steps=max(option_life(card, option) for card in cards),
        count=paths,
        seed=seed,
    )
    errors = []
    for hedger, card, contract in zip(hedgers, cards, contracts, strict=True):
        columns = [assets.index(name) for name in contract.assets]
        options = sell(card, drawn.paths[:, : option_life(card, option) + 1, columns], option)
        histories = drawn.histories[:, -card["history_length"] :, columns][drawn.starts]
        error = run_hedger(hedger, options, histories).error / options.notionals
        errors.append(float(100 * np.sqrt(np.mean(np.square(error)))))
    return errors
