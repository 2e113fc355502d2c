"""Sells an option on every date, and hedges it to expiry on real or generated prices."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from zoo.cards import HedgerCard
from zoo.errors import UserError
from zoo.hedging.config import OptionConfig
from zoo.hedging.contract import Contract
from zoo.hedging.estimators import ABSOLUTE, BLEND
from zoo.hedging.implied import check_implied
from zoo.hedging.ledger import Outcome, Sales
from zoo.hedging.periods import Date, option_life, sale_rows, seen_until
from zoo.hedging.replay import FEWEST_MOVES, Replay, sell
from zoo.hedging.requests import ask, readable
from zoo.hedging.results import HEDGER, NO_HEDGE, Backtest, measured_risk
from zoo.hedging.scenarios import draw_scenarios
from zoo.market.checks import check_data
from zoo.market.curves import Curves
from zoo.market.prices import Prices
from zoo.model import Model

AT_THE_MONEY = OptionConfig()
# Multiples of the textbook's band that are tried.
WIDTHS = 2 ** np.arange(-4, 2.5, 0.5)


def backtest(
    hedger: Model,
    prices: Prices | Curves,
    first: Date = None,
    last: Date = None,
    *,
    option: OptionConfig = AT_THE_MONEY,
    implied_vol: pd.DataFrame | None = None,
) -> Backtest:
    """Hedges every option whose life lies from `first` to `last`, beside the baselines.

    By default `first` is the last date that the hedger or its generator trained on.
    `implied_vol`, from `read_implied_vol`, adds baselines, and goes to a hedger that takes it.
    """
    card, contract = HedgerCard.of(hedger.card), Contract.from_card(hedger.card)
    check_data(card, prices.between(None, last))
    if implied_vol is not None:
        check_implied(contract, implied_vol, prices.dates)
    elif card.takes_implied_vol:
        raise UserError("This hedger reads implied volatility. Give its history as `implied_vol`.")
    prices, days = prices.select(card.assets).between(None, last), option_life(card, option)
    origins, seen = sale_rows(card, prices, first, days), seen_until(card, prices)
    # The baselines may learn from all that the hedger could, and from all before the first sale.
    training_rows = max(origins[0], len(prices.between(None, seen)) if seen else 0)
    if training_rows <= FEWEST_MOVES:
        training_rows = FEWEST_MOVES + 1
        origins = origins[origins >= training_rows]
    option = dataclasses.replace(option, days=days)
    replay = Replay(contract, option, prices, implied_vol, card.history_length, training_rows)
    sold = replay.sell_on(origins)
    sales, formulas = sold.sales, replay.formulas(sold)
    outcomes = {HEDGER: run_hedger(hedger, sales, sold.histories(card.history_length))}
    outcomes |= {f"{contract.formula}, {name}": one.delta() for name, one in formulas.items()}
    if contract.has_costs:
        aversion, width = card.risk_aversion, _best_width(card, replay)
        outcomes[f"Whalley-Wilmott, {BLEND}"] = formulas[BLEND].whalley_wilmott(aversion)
        outcomes["Whalley-Wilmott, tuned"] = formulas[ABSOLUTE].whalley_wilmott(aversion, width)
    common_premium = formulas[BLEND].premium
    outcomes[NO_HEDGE] = sales.follow(common_premium, lambda _, position: position)
    return Backtest(
        card=card,
        option=option,
        dates=prices.dates[sold.rows],
        calendar=prices.dates,
        in_sample=seen is not None and prices.dates[sold.rows[0] + 1] <= seen,
        skipped=len(origins) - len(sold.rows),
        strikes=sales.strikes,
        notionals=sales.notionals,
        common_premium=common_premium,
        hindsight_premium=sold.hindsight_premium(),
        outcomes=outcomes,
    )


def _best_width(card: HedgerCard, replay: Replay) -> float:
    """Returns the band's width with the least risk on the training rows, or the textbook's."""
    if not (sold := replay.sell_in_training()):
        return 1.0
    formula = replay.formulas(sold)[ABSOLUTE]
    errors = [formula.whalley_wilmott(card.risk_aversion, width).error for width in WIDTHS]
    risks = measured_risk(card, 100 * np.transpose(errors / sold.sales.notionals))
    return WIDTHS[risks.argmin()]


def run_hedger(hedger: Model, sales: Sales, histories: np.ndarray) -> Outcome:
    """Asks a hedger on each day, by its signature. `histories` end on the day of each sale."""
    card, length, averages = HedgerCard.of(hedger.card), histories.shape[1], sales.averages
    prices = np.concatenate([histories, sales.paths[:, 1:]], 1, dtype=np.float32)
    known = {"implied_vol": np.zeros_like(averages), **sales.known}

    def reply(day: int, position: np.ndarray) -> dict[str, np.ndarray]:
        return ask(
            hedger,
            history=readable(card, prices[:, day : day + length]),
            strike=sales.strikes,
            days_left=np.full(len(prices), sales.days - day),
            position=position,
            average=averages[:, day],
            **{name: values[:, day] for name, values in known.items()},
        )

    first = reply(0, np.zeros((len(prices), len(card.instruments))))
    return sales.follow(
        first["premium"], lambda day, held: (reply(day, held) if day else first)["hedge"]
    )


def error_on_generator(
    hedgers: Sequence[Model],
    generator: Model,
    prices: Prices | Curves,
    *,
    option: OptionConfig = AT_THE_MONEY,
    paths: int = 4096,
    seed: int = 0,
) -> list[float]:
    """Returns each hedger's root mean square error, in % of the notional, on a generator's paths.

    The paths start from dates all over `prices`, keep their drift, and are the same for all.
    """
    cards = [HedgerCard.of(hedger.card) for hedger in hedgers]
    contracts = list(map(Contract.from_card, cards))
    assets = list(dict.fromkeys(name for contract in contracts for name in contract.assets))
    drawn = draw_scenarios(
        generator,
        prices,
        assets,
        history_length=max(card.history_length for card in cards),
        steps=max(option_life(card, option) for card in cards),
        count=paths,
        seed=seed,
    )
    errors, left = [], None if drawn.contract_days is None else drawn.contract_days[drawn.starts]
    for hedger, card, contract in zip(hedgers, cards, contracts, strict=True):
        columns, days = [assets.index(name) for name in contract.assets], option_life(card, option)
        sales = sell(contract, drawn.paths[:, : days + 1, columns], option, left)
        histories = drawn.histories[:, -card.history_length :, columns][drawn.starts]
        error = run_hedger(hedger, sales, histories).error / sales.notionals
        errors.append(float(100 * np.sqrt(np.mean(np.square(error)))))
    return errors
