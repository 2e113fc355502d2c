"""Generated prices for agents to learn from before they see real ones."""

import pandas as pd

from zoo.errors import UserError
from zoo.market.candles import Candles
from zoo.model import Model

PATHS = 20
PATH_DAYS = 500


def generated_candles(generator: Model, training: Candles, seed: int) -> Candles:
    """Lays a generator's paths end to end as closes alone, each path a contract of its own.

    Args:
        generator: Of one asset, trained on no date after the last of `training`.
        training: The paths start from its last closes.
    """
    card, last = generator.card, training.dates[-1]
    if len(card["assets"]) != 1:
        raise UserError("Pre-training takes a generator of one asset. Train it with --columns.")
    if pd.Timestamp(card.get("train_end", last)) > last:
        raise UserError(
            f"The generator was trained to {card['train_end']}, so it would leak test dates. "
            f"Train it with --train_end={last:%Y-%m-%d} or earlier."
        )
    history = training.adjusted().close.to_numpy()[None, -card["history_length"] :, None]
    reply = generator.serve(history=history, num_paths=PATHS, num_steps=PATH_DAYS, seed=seed)
    paths = reply["paths"][0, :, :, 0].astype(float)
    dates = pd.bdate_range(end=last, periods=PATHS * PATH_DAYS, name="date")
    closes = pd.Series(paths[:, 1:].ravel(), dates)
    gaps = (paths[:, :-1].ravel() - closes.shift()).fillna(0.0)
    bars = pd.DataFrame({**dict.fromkeys(("open", "high", "low", "close"), closes), "volume": 0.0})
    return Candles(bars, gaps, gaps != 0, pd.DataFrame(index=dates), True, simulated=True)
