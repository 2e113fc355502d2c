"""Trains, tests and exports SIGGAN, the conditional signature GAN."""

from trainers.generator import command
from zoo.generators.siggan.config import SigganConfig

if __name__ == "__main__":
    command(SigganConfig)
