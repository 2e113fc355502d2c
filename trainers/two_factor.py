"""Trains, tests and exports the Schwartz-Smith model of whole curves. It needs --curves."""

from trainers.generator import command
from zoo.generators.two_factor.config import TwoFactorConfig

if __name__ == "__main__":
    command(TwoFactorConfig)
