"""Trains, tests and exports TSGAN, the time-series GAN."""

from trainers.generator import command
from zoo.generators.tsgan.config import TsganConfig

if __name__ == "__main__":
    command(TsganConfig)
