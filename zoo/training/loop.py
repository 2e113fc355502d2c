"""The one training loop: compiled, many steps a call, seeded and resumable."""

import contextlib
import functools
import json
import time
from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.errors import TrainingDiverged
from zoo.training.monitor import Curves, Monitor
from zoo.training.seeds import derive_seed
from zoo.training.xla import prefer_wide_vectors

Losses = dict[str, tf.Tensor]


class Loop:
    """Repeats one training step. It compiles once, however often it is run.

    Args:
        name: The phase, unique within a model's training.
        step: Takes the step's index (int32) and its stateless seed (int32 `[2]`), updates the
            state and returns named scalar losses. It creates no variables.
        losses: The names that `step` returns.
        state: Every variable that `step` changes, the optimisers' included.
        steps_per_call: Steps between two returns to Python.
        jit: Whether to compile with XLA.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[tf.Tensor, tf.Tensor], Losses],
        *,
        losses: Iterable[str],
        state: Iterable[keras.Variable | tf.Variable],
        steps_per_call: int = 25,
        jit: bool = True,
    ) -> None:
        prefer_wide_vectors()
        self.name = name
        self._losses = tuple(losses)
        self.state = [v.value if isinstance(v, keras.Variable) else v for v in state]
        self._steps_per_call = steps_per_call

        def mean_losses(bounds: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
            def body(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                parts = step(index, tf.stack([seed, index]))
                return index + 1, total + tf.stack([parts[key] for key in self._losses])

            initial = (bounds[0], tf.zeros(len(self._losses)))
            _, total = tf.while_loop(
                lambda index, _: index < bounds[1], body, initial, parallel_iterations=1
            )
            return total / tf.cast(bounds[1] - bounds[0], tf.float32)

        # Traced on first use, so that a phase which a checkpoint has finished costs nothing.
        function = tf.function(mean_losses, jit_compile=jit, autograph=False)
        specs = (tf.TensorSpec([2], tf.int32), tf.TensorSpec([], tf.int32))
        self._traced = functools.cache(lambda: function.get_concrete_function(*specs))

    def run(
        self,
        steps: int,
        *,
        seed: int,
        monitor: Monitor | None = None,
        before_call: Callable[[int], None] | None = None,
    ) -> Curves:
        """Trains to `steps`, from the monitor's checkpoint if it has one.

        `before_call` gets the steps done so far. It may refill inputs that depend on that
        number alone, or change `state`.

        Raises:
            TrainingDiverged: A loss or a weight is no longer finite.
        """
        monitor = monitor or Monitor()
        loop_seed = tf.constant(derive_seed(seed, self.name))
        with contextlib.closing(_Record(self.name, self.state, monitor)) as record:
            while record.done < steps:
                if before_call:
                    before_call(record.done)
                end = min(record.done + self._steps_per_call, steps)
                means = self._traced()(tf.constant([record.done, end]), loop_seed).numpy()
                last = end == steps
                self._require_finite([means, *self.state] if last else [means], end)
                losses = dict(zip(self._losses, means.tolist(), strict=True))
                record.add(end, losses, last=last)
                if monitor.progress:
                    monitor.progress(self.name, end, steps, losses)
        monitor.curves[self.name] = record.curves
        return record.curves

    def _require_finite(self, values: list[Any], step: int) -> None:
        if not all(np.isfinite(np.asarray(value)).all() for value in values):
            raise TrainingDiverged(
                f"The {self.name} loss stopped being finite by step {step}, so nothing was "
                "exported. Lower `learning_rate`, or check the data for bad prints."
            )


class _Record:
    """One phase's loss curves, TensorBoard log and checkpoint."""

    def __init__(self, name: str, state: list[tf.Variable], monitor: Monitor) -> None:
        self.curves: Curves = {"step": []}
        self._name = name
        self._seconds = monitor.checkpoint_seconds
        self._saved_at = time.monotonic()
        self._writer = None
        if monitor.directory is None:
            return
        self._saved_curves = tf.Variable("")
        checkpoint = tf.train.Checkpoint(state=state, curves=self._saved_curves)
        folder = monitor.directory / "checkpoints" / name
        self._checkpoints = tf.train.CheckpointManager(checkpoint, str(folder), max_to_keep=1)
        if self._checkpoints.latest_checkpoint:
            checkpoint.restore(self._checkpoints.latest_checkpoint).assert_consumed()
            self.curves = json.loads(self._saved_curves.numpy())
        self._writer = tf.summary.create_file_writer(str(monitor.directory / "logs"))

    @property
    def done(self) -> int:
        return int(self.curves["step"][-1]) if self.curves["step"] else 0

    def add(self, step: int, losses: dict[str, float], *, last: bool) -> None:
        for key, value in {"step": step, **losses}.items():
            self.curves.setdefault(key, []).append(value)
        if self._writer is None:
            return
        with self._writer.as_default(step):
            for key, value in losses.items():
                tf.summary.scalar(f"{self._name}/{key}", value)
        if last or time.monotonic() - self._saved_at >= self._seconds:
            self._saved_curves.assign(json.dumps(self.curves))
            self._checkpoints.save(step)
            self._saved_at = time.monotonic()

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
