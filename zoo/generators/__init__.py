"""Price-path generators. TensorFlow is imported when one is first built."""

import importlib
from typing import Any

from zoo.errors import UserError
from zoo.generators.cegen.config import CegenConfig
from zoo.generators.config import GeneratorConfig
from zoo.generators.cotgan.config import CotganConfig
from zoo.generators.curves.fitting import WARM_UP
from zoo.generators.curves.settings import check_curves, shape_of
from zoo.generators.garch.config import GarchConfig
from zoo.generators.gbm.config import GbmConfig
from zoo.generators.neural_garch.config import NeuralGarchConfig
from zoo.generators.sampling import sample
from zoo.generators.siggan.config import SigganConfig
from zoo.generators.tsgan.config import TsganConfig
from zoo.generators.two_factor.config import TwoFactorConfig
from zoo.generators.windows import training_moves
from zoo.limits import MAX_ASSETS
from zoo.market.curves import Curves
from zoo.market.flat_stretches import quoted_days
from zoo.market.misprints import check_misprints
from zoo.market.prices import Prices
from zoo.training.monitor import Monitor

__all__ = [
    "CURVE_GENERATORS",
    "GENERATORS",
    "CegenConfig",
    "CotganConfig",
    "GarchConfig",
    "GbmConfig",
    "NeuralGarchConfig",
    "SigganConfig",
    "TsganConfig",
    "TwoFactorConfig",
    "check_trainable",
    "fit_generator",
    "model_class",
    "sample",
]

GENERATORS: dict[str, type[GeneratorConfig]] = {
    config.generator: config
    for config in (
        GbmConfig,
        GarchConfig,
        NeuralGarchConfig,
        CegenConfig,
        SigganConfig,
        CotganConfig,
        TsganConfig,
    )
}


# With curves there is one more, which is the simplest.
CURVE_GENERATORS: dict[str, type[GeneratorConfig]] = {
    TwoFactorConfig.generator: TwoFactorConfig,
    **GENERATORS,
}


def model_class(generator: str) -> type[Any]:
    return importlib.import_module(f"{__name__}.{generator}.model").MODEL


def check_trainable(config: GeneratorConfig, prices: Prices | Curves) -> None:
    """Refuses training rows that no generator could learn from."""
    needed = max(60, 2 * config.horizon + 2) + WARM_UP * isinstance(prices, Curves)
    if len(prices) < needed:
        raise UserError(
            f"There are {len(prices)} training rows, and a horizon of {config.horizon} needs "
            f"{needed}. Give more history, or change `start`, `train_end` or `horizon`."
        )
    if len(prices.assets) > MAX_ASSETS:
        raise UserError(f"A generator takes up to {MAX_ASSETS} assets. Pick some with `columns`.")
    check_misprints(prices)
    if isinstance(prices, Curves):
        check_curves(config, prices)
        return
    if config.months or isinstance(config, TwoFactorConfig):
        what = "`months`" if config.months else "The two-factor model"
        raise UserError(f"{what} needs `curves`, with a price for each delivery month.")
    quoted_days(prices, needed - 1)
    moves = training_moves(prices, prices.return_kinds(config.returns), config.jump_filter)
    for asset, column in zip(prices.assets, moves.T, strict=True):
        if not column.any():
            raise UserError(
                f"{asset!r} does not move in the training period. Leave it out with `columns`."
            )


def fit_generator(
    config: GeneratorConfig,
    prices: Prices | Curves,
    *,
    seed: int = 0,
    monitor: Monitor | None = None,
) -> Any:
    """Trains the generator that `config` describes on all of `prices`, which may be `Curves`.

    >>> from zoo.market import demo_prices
    >>> model = fit_generator(GbmConfig(), demo_prices())
    >>> sample(model, demo_prices(), num_paths=10, num_steps=5).shape
    (60, 4)
    """
    check_trainable(config, prices)
    labels = {"config": config.to_dict(), "assets": prices.assets, "seed": seed}
    if isinstance(prices, Curves):
        folder = config.generator if isinstance(config, TwoFactorConfig) else "curves"
        shape = shape_of(config, prices)
        model = model_class(folder)(**labels, **shape, generator=config.generator, rows=len(prices))
        model.fit_curves(prices, monitor or Monitor())
    else:
        kinds = prices.return_kinds(config.returns)
        moves = training_moves(prices, kinds, config.jump_filter)
        model = model_class(config.generator)(**labels, returns=kinds, rows=len(moves) + 1)
        model.fit_moves(moves, monitor or Monitor())
    model.record_origin(prices, config, seed, flat_rows=len(prices) - model.rows)
    return model
