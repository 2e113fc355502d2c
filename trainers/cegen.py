"""Trains, tests and exports CEGEN, the conditional Euler generator."""

from trainers.generator import command
from zoo.generators.cegen.config import CegenConfig

if __name__ == "__main__":
    command(CegenConfig)
