"""The generators' contests: our side of each, and the peers that need no other environment."""

import os
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

import export
from tools.benchmarks.contest import Contest
from tools.benchmarks.generator_laws import correlated, market
from tools.benchmarks.peers.generators import PATHS, TSGAN_LAYERS, TSGAN_SHAPES, TSGAN_WIDTH
from tools.benchmarks.peers.timing import median_seconds
from trainers.runtime import THREAD_VARIABLES, one_thread_an_op
from zoo.generators import GENERATORS, fit_generator, model_class

HERE, TSGM = __name__, "tools.benchmarks.peers.generators"
CONTESTS = [
    Contest("TSGAN iteration", f"{HERE}:tsgan_iteration", {"TSGM": f"{TSGM}:iteration"}, 10),
    *(
        Contest(work, f"{HERE}:tsgan_paths", {"TSGM": f"{TSGM}:paths"}, 50, {"one_batch": whole})
        for work, whole in (
            ("10,000 TSGAN paths", False),
            ("10,000 TSGAN paths, TSGM in one batch", True),
        )
    ),
    Contest("COTGAN iteration", f"{HERE}:cotgan", {"plain graph": f"{HERE}:plain_cotgan"}, 4),
    Contest("Signature, forward and back", f"{HERE}:signing", {"iisignature": f"{HERE}:iisig"}, 8),
    *(
        Contest(
            f"100,000 {name} paths",
            f"{HERE}:paths",
            {"NumPy": f"{HERE}:numpy_paths"},
            2,
            {"name": name},
        )
        for name in ("gbm", "garch")
    ),
]
# Batch, steps, assets; paths, points, channels, depth; steps, assets.
COTGAN_SHAPES = {"small": (32, 30, 4), "large": (128, 60, 12)}
SIGNATURE_SHAPES = {"small": (20_000, 5, 16, 2), "large": (2_000, 5, 16, 3)}
PATH_SHAPES = {"small": (30, 4), "large": (75, 12)}
_STEPS_TIMED = 10


def _untrained(name: str, shape: tuple[int, int, int], **settings: Any) -> tuple[Any, np.ndarray]:
    batch, steps, assets = shape
    config = GENERATORS[name](horizon=steps, **{**settings, "batch_size": batch})
    labels = {"assets": [str(index) for index in range(assets)], "returns": ["log"] * assets}
    model = model_class(name)(config.to_dict(), **labels, rows=2000, seed=0)
    model.scale.assign(np.full(assets, 0.02))
    return model, np.random.default_rng(0).standard_normal((2000, steps, assets), np.float32)


def _per_step(*loops: Any) -> float:
    return median_seconds(lambda: [loop.run(_STEPS_TIMED, seed=0) for loop in loops]) / _STEPS_TIMED


def seconds_from_export(build: Callable[[], Any], num_paths: int, num_steps: int) -> float:
    """Threads as the commands do, which must be settled before the model is built."""
    os.environ.pop(THREAD_VARIABLES[0], None)
    one_thread_an_op()
    model = build()
    request = {**model.example_inputs(), "num_paths": num_paths, "num_steps": num_steps}
    with tempfile.TemporaryDirectory() as folder:
        loaded = export.load(export.save(model, f"{folder}/model"))
    return median_seconds(lambda: loaded.serve(**request))


def tsgan_iteration(size: str, threads: int) -> float:
    from zoo.generators.tsgan.training import examples, phases
    from zoo.training.data import TrainingData

    model, windows = _untrained("tsgan", TSGAN_SHAPES[size], layers=TSGAN_LAYERS, width=TSGAN_WIDTH)
    return _per_step(*phases(model, TrainingData(examples(windows), seed=0)))


def tsgan_paths(size: str, threads: int, one_batch: bool) -> float:
    shape, settings = TSGAN_SHAPES[size], {"layers": TSGAN_LAYERS, "width": TSGAN_WIDTH}
    return seconds_from_export(lambda: _untrained("tsgan", shape, **settings)[0], PATHS, shape[1])


def _cotgan_with_data(size: str) -> tuple[Any, Any]:
    from zoo.generators.cotgan.model import examples
    from zoo.training.data import TrainingData

    model, windows = _untrained("cotgan", COTGAN_SHAPES[size])
    return model, TrainingData(examples(windows), seed=0)


def cotgan(size: str, threads: int) -> float:
    from zoo.generators.cotgan.model import phases

    return _per_step(*phases(*_cotgan_with_data(size)))


def plain_cotgan(size: str, threads: int) -> float:
    """Our step without XLA, a step a call, with four log-domain Sinkhorn loops."""
    import tensorflow as tf

    from zoo.generators.cotgan.model import CotganTraining

    def transport(cost: tf.Tensor, epsilon: tf.Tensor) -> tf.Tensor:
        scores = -tf.stop_gradient(cost) / epsilon

        def iterate(done: tf.Tensor, f: tf.Tensor, g: tf.Tensor) -> tuple[tf.Tensor, ...]:
            f = -tf.reduce_logsumexp(scores + g, axis=1, keepdims=True)
            return done + 1, f, -tf.reduce_logsumexp(scores + f, axis=0, keepdims=True)

        _, f, g = tf.while_loop(
            lambda done, *_: done < 100, iterate, (0, 0 * scores[:, :1], 0 * scores[:1])
        )
        return tf.reduce_sum(tf.exp(scores + f + g) * cost) / cost.shape[0]

    class Plain(CotganTraining):
        def transport_costs(self, costs: tf.Tensor, epsilon: tf.Tensor) -> tf.Tensor:
            epsilon = tf.cast(epsilon, costs.dtype)
            return tf.stack([transport(cost, epsilon) for cost in tf.unstack(costs)])

    step = tf.function(Plain(*_cotgan_with_data(size)).step, autograph=False)
    return median_seconds(lambda: step(tf.constant(0), tf.constant([1, 2]))["divergence"].numpy())


def _signature_inputs(size: str) -> tuple[np.ndarray, np.ndarray, int]:
    *shape, depth = SIGNATURE_SHAPES[size]
    random, terms = np.random.default_rng(0), sum(shape[2] ** (k + 1) for k in range(depth))
    return random.random(shape, np.float32), random.random((shape[0], terms), np.float32), depth


def signing(size: str, threads: int) -> float:
    import tensorflow as tf

    from zoo.generators.siggan.signature import signature
    from zoo.training.xla import prefer_wide_vectors

    prefer_wide_vectors()  # As a training loop does.
    *arrays, depth = _signature_inputs(size)

    @tf.function(jit_compile=True, autograph=False)
    def both_ways(points: tf.Tensor, upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(points)
            signed = signature(points, depth)
        return signed, tape.gradient(signed, points, upstream)

    tensors = [tf.constant(array) for array in arrays]
    return median_seconds(lambda: both_ways(*tensors)[1].numpy())


def iisig(size: str, threads: int) -> float:
    import iisignature

    points, upstream, depth = _signature_inputs(size)
    return median_seconds(
        lambda: (iisignature.sig(points, depth), iisignature.sigbackprop(upstream, points, depth))
    )


def _fitted(name: str, size: str) -> Any:
    moves = 0.02 * correlated(2000, PATH_SHAPES[size][1], 0.4, seed=0)
    return fit_generator(GENERATORS[name](), market(moves, "log"))


def paths(size: str, threads: int, name: str) -> float:
    return seconds_from_export(lambda: _fitted(name, size), 100_000, PATH_SHAPES[size][0])


def numpy_paths(size: str, threads: int, name: str) -> float:
    """The same float32 array of prices, vectorised over paths and assets."""
    (steps, assets), random = PATH_SHAPES[size], np.random.default_rng(0)
    residuals = correlated(2000, assets, 0.4, seed=0).astype(np.float32)
    factor = 0.02 * np.linalg.cholesky(np.cov(residuals.T)).astype(np.float32)

    def gbm_moves() -> np.ndarray:
        noise = random.standard_normal((steps * 100_000, assets), np.float32)
        return (noise @ factor.T - np.float32(2e-4)).reshape(steps, -1, assets)

    def garch_moves() -> np.ndarray:
        moves = residuals.take(random.integers(0, len(residuals), (steps, 100_000)), axis=0)
        variance = np.full(moves.shape[1:], 4e-4, np.float32)
        for day in moves:
            day *= np.sqrt(variance)
            variance = np.minimum(2e-5 + 0.1 * day * day + 0.85 * variance, 1e-2)
        return moves

    def prices(draw: Callable[[], np.ndarray]) -> np.ndarray:
        totals = np.zeros((steps + 1, 100_000, assets), np.float32)
        for day, move in enumerate(draw()):
            np.add(totals[day], move, out=totals[day + 1])
        np.exp(totals, out=totals)
        totals *= 50
        return np.ascontiguousarray(totals.transpose(1, 0, 2))

    return median_seconds(lambda: prices(gbm_moves if name == "gbm" else garch_moves))
