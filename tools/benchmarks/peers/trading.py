"""DQN in stable-baselines3 and SBX, with the network, batch and environment steps of ours.

`burst` is the updates made at a time. At 1 an agent acts and moves its target after each update,
as ours does. At more it does so once a burst, which is SBX's fastest way to run.
"""

from typing import Any

import numpy as np

from tools.benchmarks.peers.timing import median_seconds

# Training days, and features in an observation.
SHAPES = {"small": (1_000, 48), "large": (10_000, 64)}
HIDDEN, BATCH, STEPS_AN_UPDATE, EPISODE_DAYS = (64, 32), 64, 4, 252
UPDATES = 512


def _markets(size: str, count: int) -> Any:
    """Returns `count` episodes stepped by one NumPy call, which is the cheapest environment."""
    from gymnasium import spaces
    from stable_baselines3.common.vec_env import VecEnv

    (days, width), random = SHAPES[size], np.random.default_rng(0)
    features = random.standard_normal((days, width), np.float32)
    moves = random.standard_normal(days, np.float32)

    class Markets(VecEnv):
        def reset(self) -> np.ndarray:
            self.day, self.held = random.integers(days, size=count), np.zeros(count, np.float32)
            self.age = 0
            return features[self.day]

        def step_async(self, actions: np.ndarray) -> None:
            self.position = actions.astype(np.float32) - 1

        def step_wait(self) -> tuple[Any, ...]:
            rewards = self.position * moves[self.day] - 0.1 * np.abs(self.position - self.held)
            self.day, self.held, self.age = (self.day + 1) % days, self.position, self.age + 1
            done = self.age == EPISODE_DAYS
            seen = self.reset() if done else features[self.day]
            return seen, rewards, np.full(count, done), [{}] * count

        def get_attr(self, *_: Any) -> list[None]:
            return [None] * count

        close = set_attr = env_method = env_is_wrapped = get_attr

    return Markets(count, spaces.Box(-np.inf, np.inf, (width,)), spaces.Discrete(3))


def _update_seconds(algorithm: Any, size: str, burst: int, **options: Any) -> float:
    episodes = STEPS_AN_UPDATE * burst
    agent = algorithm(
        "MlpPolicy",
        _markets(size, episodes),
        batch_size=BATCH,
        buffer_size=8192,
        learning_starts=0,
        train_freq=1,
        gradient_steps=burst,
        tau=0.01,
        target_update_interval=episodes,
        exploration_fraction=1e-6,
        seed=0,
        device="cpu",
        **options,
    )

    def learn() -> None:
        agent.learn(STEPS_AN_UPDATE * UPDATES, log_interval=None, reset_num_timesteps=False)

    return median_seconds(learn, budget=5) / UPDATES


def baselines3(size: str, threads: int, burst: int) -> float:
    import torch
    from stable_baselines3 import DQN

    torch.set_num_threads(threads)
    policy = {"net_arch": list(HIDDEN), "optimizer_kwargs": {"fused": True}}
    return _update_seconds(DQN, size, burst, policy_kwargs=policy)


def sbx(size: str, threads: int, burst: int) -> float:
    import flax.linen as nn
    from sbx import DQN
    from sbx.dqn import policies

    # SBX gives both layers one width, so its network is replaced.
    class Network(policies.QNetwork):
        @nn.compact
        def __call__(self, values: Any) -> Any:
            for units in HIDDEN:
                values = nn.relu(nn.Dense(units)(values))
            return nn.Dense(self.n_actions)(values)

    policies.QNetwork = Network
    return _update_seconds(DQN, size, burst)
