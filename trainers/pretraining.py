"""The flag that pre-trains trading agents on a generator's paths."""

import dataclasses

import export
from zoo.config import Config, setting
from zoo.market.candles import Candles
from zoo.trading.pretraining import generated_candles


@dataclasses.dataclass(frozen=True, kw_only=True)
class PretrainConfig(Config):
    pretrain_generator: str = setting(
        "", "A generator of this market, on whose paths the agents train first.", path=True
    )

    def pinned(self) -> "PretrainConfig":
        """Names the generator's version, so that saved flags repeat the run."""
        if not self.pretrain_generator:
            return self
        version = export.resolve(self.pretrain_generator)
        export.read_card(version, kind="generator")
        return PretrainConfig(pretrain_generator=str(version))

    def generate(self, training: Candles, seed: int) -> Candles | None:
        if not self.pretrain_generator:
            return None
        return generated_candles(export.load(self.pretrain_generator), training, seed)
