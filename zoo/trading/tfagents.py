"""The one import of TF-Agents."""

# ruff: noqa: F401
from zoo.training.keras2 import keras2_imports

with keras2_imports():
    from tf_agents.agents.dqn.dqn_agent import DdqnAgent, DqnAgent
    from tf_agents.environments.tf_environment import TFEnvironment
    from tf_agents.networks.network import Network
    from tf_agents.specs import BoundedTensorSpec
    from tf_agents.trajectories import PolicyStep, StepType, TimeStep, Transition, time_step_spec
