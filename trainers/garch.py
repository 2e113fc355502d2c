"""Trains, tests and exports GARCH(1,1) with resampled residuals."""

from trainers.generator import command
from zoo.generators.garch.config import GarchConfig

if __name__ == "__main__":
    command(GarchConfig)
