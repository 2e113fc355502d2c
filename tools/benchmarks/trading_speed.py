"""Times the agents' training, for `tools.benchmarks.speed`."""

from tools.benchmarks.contest import Contest
from tools.benchmarks.peers import trading as peer
from tools.benchmarks.peers.timing import median_seconds
from tools.benchmarks.trading_markets import COST, planted_market
from zoo.trading import TraderConfig, fit_trader

_PEERS = {
    "stable-baselines3": "tools.benchmarks.peers.trading:baselines3",
    "SBX": "tools.benchmarks.peers.trading:sbx",
}
CONTESTS = [
    Contest(work, f"{__name__}:update", _PEERS, 15, {"burst": burst}, process_a_core=True)
    for work, burst in (("DQN update", 1), ("DQN update, the peers in bursts of 64", 64))
]


def update(size: str, threads: int, burst: int) -> float:
    """Returns the seconds of one agent's update, from a whole fit of ten. `burst` is the peers'."""
    days, _ = peer.SHAPES[size]
    candles = planted_market("return_1m" if size == "small" else "storage", days, seed=0).candles
    config = TraderConfig(
        cost=COST,
        steps=8000,
        hidden=peer.HIDDEN,
        batch_size=peer.BATCH,
        actors=peer.STEPS_AN_UPDATE,
        replay_steps=2048,
        all_actions=False,
        penalty=0,
    )
    seconds = median_seconds(lambda: fit_trader(config, candles), budget=5)
    return seconds / (config.steps * config.members)
