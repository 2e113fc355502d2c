"""Sells an option on every date, and hedges it to expiry on real or generated prices."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from zoo.cards import HedgerCard
from zoo.hedging.baselines import ClosedForm, covariance_forecasts
from zoo.hedging.config import OptionConfig
from zoo.hedging.contract import Contract, per_instrument
from zoo.hedging.history import clean_moves
from zoo.hedging.ledger import Outcome, Sales
from zoo.hedging.periods import Date, NoOptionFits, option_life, sale_rows, seen_until
from zoo.hedging.requests import ask, readable
from zoo.hedging.results import HEDGER, NO_HEDGE, Backtest
from zoo.hedging.scenarios import draw_scenarios
from zoo.market.checks import check_data
from zoo.market.prices import Prices
from zoo.model import Model

# The fewest moves that the baselines' volatilities are fitted to.
FEWEST_MOVES = 20
AT_THE_MONEY = OptionConfig()


def backtest(
    hedger: Model,
    prices: Prices,
    first: Date = None,
    last: Date = None,
    *,
    option: OptionConfig = AT_THE_MONEY,
) -> Backtest:
    """Hedges every option whose life lies from `first` to `last`, beside the baselines.

    By default `first` is the last date that the hedger or its generator trained on.
    """
    card, contract = HedgerCard.of(hedger.card), Contract.from_card(hedger.card)
    check_data(card, prices.between(None, last))
    prices, days = prices.select(contract.assets).between(None, last), option_life(card, option)
    origins, seen = sale_rows(card, prices, first, days), seen_until(card, prices)
    # The baselines may learn from all that the hedger could, and from all before the first sale.
    training_rows = max(origins[0], len(prices.between(None, seen)) if seen else 0)
    if training_rows <= FEWEST_MOVES:
        training_rows = FEWEST_MOVES + 1
        origins = origins[origins >= training_rows]
    length = card.history_length
    windows = prices.windows(origins, past=length, future=days, kinds=contract.returns)
    priced = (windows[:, length - 1 :, contract.is_log] > 0).all((1, 2))
    if not priced.any():
        raise NoOptionFits(
            "No option is left to test: the period is too short, or an asset with log returns is "
            "not above zero in it. Give more rows, or train with `returns=difference`."
        )
    origins, windows = origins[priced], windows[priced]
    sales = sell(contract, windows[:, length - 1 :], option)
    outcomes = {HEDGER: run_hedger(hedger, sales, windows[:, :length])}

    moves, rows = clean_moves(prices, contract.returns), origins[:, None] + np.arange(days)
    forecasts = covariance_forecasts(moves, moves[: training_rows - 1])
    for name, covariance in forecasts.items():
        outcomes[f"{contract.formula}, {name}"] = ClosedForm(sales, covariance[rows]).delta()
    if contract.has_costs:
        blend = ClosedForm(sales, forecasts["blend"][rows])
        outcomes["Whalley-Wilmott, blend"] = blend.whalley_wilmott(card.risk_aversion)
    common_premium = outcomes[f"{contract.formula}, blend"].premium
    outcomes[NO_HEDGE] = sales.follow(common_premium, lambda _, position: position)
    return Backtest(
        card=card,
        option=dataclasses.replace(option, days=days),
        dates=prices.dates[origins],
        calendar=prices.dates,
        in_sample=seen is not None and prices.dates[origins[0] + 1] <= seen,
        skipped=int((~priced).sum()),
        strikes=sales.strikes,
        notionals=sales.notionals,
        common_premium=common_premium,
        outcomes=outcomes,
    )


def sell(contract: Contract, paths: np.ndarray, option: OptionConfig) -> Sales:
    """Writes one option at the start of each of `[paths, days + 1, assets]`."""
    paths = np.array(paths, float)
    strikes = contract.option().level(paths[:, 0])
    if option.strike is None:
        strikes += (option.moneyness - 1) * contract.notional(paths[:, 0])
    else:
        strikes[:] = option.strike
    lots = per_instrument("lot_size", option.lot_size, contract.instruments)
    return Sales(contract, paths, strikes, tuple(lot / option.quantity for lot in lots))


def run_hedger(hedger: Model, sales: Sales, histories: np.ndarray) -> Outcome:
    """Asks a hedger on each day, by its signature. `histories` end on the day of each sale."""
    card, length, averages = HedgerCard.of(hedger.card), histories.shape[1], sales.averages
    prices = np.concatenate([histories, sales.paths[:, 1:]], 1, dtype=np.float32)

    def reply(day: int, position: np.ndarray) -> dict[str, np.ndarray]:
        return ask(
            hedger,
            history=readable(card, prices[:, day : day + length]),
            strike=sales.strikes,
            days_left=np.full(len(prices), sales.days - day),
            position=position,
            average=averages[:, day],
        )

    first = reply(0, np.zeros((len(prices), len(card.instruments))))
    return sales.follow(
        first["premium"], lambda day, held: (reply(day, held) if day else first)["hedge"]
    )


def error_on_generator(
    hedgers: Sequence[Model],
    generator: Model,
    prices: Prices,
    *,
    option: OptionConfig = AT_THE_MONEY,
    paths: int = 4096,
    seed: int = 0,
) -> list[float]:
    """Returns each hedger's root mean square error, in % of the notional, on a generator's paths.

    The paths start from dates all over `prices`, keep their drift, and are the same for all.
    """
    cards = [HedgerCard.of(hedger.card) for hedger in hedgers]
    assets = list(dict.fromkeys(name for card in cards for name in card.assets))
    drawn = draw_scenarios(
        generator,
        prices,
        assets,
        history_length=max(card.history_length for card in cards),
        steps=max(option_life(card, option) for card in cards),
        count=paths,
        seed=seed,
    )
    errors = []
    for hedger, card in zip(hedgers, cards, strict=True):
        columns, days = [assets.index(name) for name in card.assets], option_life(card, option)
        sales = sell(Contract.from_card(card), drawn.paths[:, : days + 1, columns], option)
        histories = drawn.histories[:, -card.history_length :, columns][drawn.starts]
        error = run_hedger(hedger, sales, histories).error / sales.notionals
        errors.append(float(100 * np.sqrt(np.mean(np.square(error)))))
    return errors
