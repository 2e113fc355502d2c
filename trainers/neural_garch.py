"""Trains, tests and exports neural_garch, which conditions on the past year."""

from trainers.generator import command
from zoo.generators.neural_garch.config import NeuralGarchConfig

if __name__ == "__main__":
    command(NeuralGarchConfig)
