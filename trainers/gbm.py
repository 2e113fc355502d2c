"""Trains, tests and exports GBM, the paper's baseline."""

from trainers.generator import command
from zoo.generators.gbm.config import GbmConfig

if __name__ == "__main__":
    command(GbmConfig)
