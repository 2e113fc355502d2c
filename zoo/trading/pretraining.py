"""Generated prices for agents to learn from before they see real ones."""

import dataclasses

import pandas as pd

from zoo.cards import GeneratorCard
from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.market.checks import check_market
from zoo.market.misprints import closes
from zoo.model import Model
from zoo.stats.calendar import trading_week

PATHS = 20
PATH_DAYS = 500


def generated_candles(generator: Model, training: Candles, seed: int) -> Candles:
    """Lays a generator's paths end to end as closes alone, each path a contract of its own.

    Args:
        generator: Of one asset, trained on no date after the last of `training`.
        training: The paths start from its last closes.
    """
    card, last = GeneratorCard.of(generator.card), training.dates[-1]
    if len(card.assets) != 1:
        raise UserError("Pre-training takes a generator of one asset. Train it with `columns`.")
    if pd.Timestamp(card.train_end or last) > last:
        raise UserError(
            f"The generator was trained to {card.train_end}, so it would leak test dates. "
            f"Train it with `train_end={last:%Y-%m-%d}` or earlier."
        )
    prices = closes(dataclasses.replace(training, name=card.assets[0]))
    prices = dataclasses.replace(
        prices, simulated=training.simulated, accept_data=training.accept_data
    )
    # The generator read the market as prices, so the hash of its rows says nothing of candles.
    check_market(GeneratorCard(card, data_hash=""), prices)
    history = training.adjusted().close.to_numpy()[None, -card.history_length :, None]
    reply = generator.serve(history=history, num_paths=PATHS, num_steps=PATH_DAYS, seed=seed)
    paths = reply["paths"][0, :, :, 0].astype(float)
    step = pd.offsets.CustomBusinessDay(weekmask=trading_week(training.dates))
    dates = pd.date_range(end=last, periods=PATHS * PATH_DAYS, freq=step, name="date")
    close = pd.Series(paths[:, 1:].ravel(), dates)
    gaps = (paths[:, :-1].ravel() - close.shift()).fillna(0.0)
    bars = pd.DataFrame({**dict.fromkeys(("open", "high", "low", "close"), close), "volume": 0.0})
    return Candles(bars, gaps, gaps != 0, pd.DataFrame(index=dates), True, simulated=True)
