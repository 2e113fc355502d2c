"""Trains, tests and exports COTGAN, the causal optimal transport GAN."""

from trainers.generator import command
from zoo.generators.cotgan.config import CotganConfig

if __name__ == "__main__":
    command(CotganConfig)
