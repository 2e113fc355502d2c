"""The base of every exported model: one guarded signature, shared by Python and the export."""

import contextlib
import json
import types
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from zoo.cards import Card
from zoo.config import Config
from zoo.errors import UserError
from zoo.files import plain
from zoo.limits import MAX_BATCH
from zoo.market import Candles
from zoo.market.checks import sketch
from zoo.market.misprints import MarketData
from zoo.model import as_request, refusal

Tensors = dict[str, tf.Tensor]
# A scalar that must be true, and what to tell the caller when it is not.
Rule = tuple[tf.Tensor, str]


class ServedModel(keras.Model):
    """A Keras model that answers one signature on raw prices.

    A subclass creates all its weights in `__init__`, from plain values that `get_config`
    returns, and implements the five methods below. Shapes and finiteness are checked here.
    """

    kind: ClassVar[str]
    # As JSON, since Keras would wrap a dict to track it.
    _origin = "{}"
    # In memory alone, to try the model on before it is exported.
    training_data: MarketData | None = None

    def describe(self) -> dict[str, Any]:
        """Returns the card's `assets`, `history_length` and whatever labels a tensor."""
        raise NotImplementedError

    def input_specs(self) -> dict[str, tf.TensorSpec]:
        """Returns each input's type. `None` may only stand first, for the shared batch size."""
        raise NotImplementedError

    def rules(self, **inputs: tf.Tensor) -> list[Rule]:
        """Returns the limits on well-shaped, finite inputs."""
        raise NotImplementedError

    def answer(self, **inputs: tf.Tensor) -> Tensors:
        """Computes the reply to a valid request, with stateless ops and without XLA."""
        raise NotImplementedError

    def example_inputs(self) -> dict[str, np.ndarray]:
        """Returns a small request made of simulated prices."""
        raise NotImplementedError

    def default_inputs(self) -> dict[str, Any]:
        """Returns the inputs that a Keras call or `predict` may leave out."""
        return {}

    @property
    def card(self) -> Card:
        return Card.of({"kind": self.kind, **self.describe(), **json.loads(self._origin)})

    def record_origin(self, data: MarketData, config: Config, seed: int, **facts: Any) -> None:
        """Puts what the model was trained on onto its card, and into its `.keras` file."""
        # Keras would otherwise track the rows and try to save them.
        object.__setattr__(self, "training_data", data)
        own, reading = data, {}
        if not isinstance(data, Candles):
            own, reading = data.select(self.card.assets), {"data_rolls": data.roll_rule}
        origin = {
            "simulated": data.simulated,
            "train_start": data.dates[0],
            "train_end": data.dates[-1],
            "data_hash": data.digest(),
            "data_notes": data.notes,
            "data_sketch": sketch(own),
            "flags": {**config.to_dict(), **reading, "seed": seed},
        }
        self._origin = json.dumps(plain(origin | facts))

    def save_assets(self, dir_path: str) -> None:
        (Path(dir_path) / "origin.json").write_text(self._origin)

    def load_assets(self, dir_path: str) -> None:
        self._origin = (Path(dir_path) / "origin.json").read_text()

    def __call__(self, inputs: Any = None, *, training: Any = None, **named: Any) -> Tensors:
        """Takes a request as a dict or as keywords, or its first input alone. Gives tensors."""
        request, specs = self._request(inputs, named), self.input_specs()
        # The tensors of an enclosing graph or Keras model have no values to check.
        if not tf.executing_eagerly() or keras.KerasTensor in map(type, request.values()):
            return super().__call__({n: keras.ops.cast(request[n], specs[n].dtype) for n in specs})
        with _refusals():
            return super().__call__(_as_tensors(request, specs))

    def call(self, inputs: Tensors) -> Tensors:
        return self.respond(**inputs)

    def predict(self, x: Any, batch_size: Any = None, verbose: Any = None) -> dict[str, np.ndarray]:
        """Takes what a call does, and gives arrays. All rows go in one request, whatever the
        `batch_size`: a generator's batches would share their seed, and so their draws."""
        return self.serve(**self._request(x, {}))

    def _request(self, inputs: Any, named: dict[str, Any]) -> dict[str, Any]:
        if inputs is not None and not isinstance(inputs, Mapping):
            inputs = {next(iter(self.input_specs())): inputs}
        return {**self.default_inputs(), **(inputs or {}), **named}

    def respond(self, **inputs: tf.Tensor) -> Tensors:
        """Checks a request and answers it. This is the exported graph."""
        inputs = _require(_shape_rules(inputs, self.input_specs()), inputs)
        finite = [
            (tf.reduce_all(tf.math.is_finite(value)), f"{name} must hold finite numbers only")
            for name, value in inputs.items()
            if value.dtype.is_floating
        ]
        return self.answer(**_require(finite + self.rules(**inputs), inputs))

    def serve(self, **inputs: ArrayLike) -> dict[str, np.ndarray]:
        """Answers a request by the same graph as the export."""
        specs = self.input_specs()
        if "_signature" not in vars(self):
            traced = tf.function(self.respond, autograph=False).get_concrete_function(**specs)
            # Keras would otherwise track the function and try to save it.
            object.__setattr__(self, "_signature", traced)
        return call_signature(self._signature, specs, inputs)


def call_signature(
    function: Callable[..., Tensors],
    specs: Mapping[str, tf.TensorSpec],
    inputs: Mapping[str, ArrayLike],
) -> dict[str, np.ndarray]:
    """Calls a signature on arrays, and turns a refusal into a `UserError`."""
    with _refusals():
        reply = function(**_as_tensors(inputs, specs))
    return {name: _as_array(tensor) for name, tensor in reply.items()}


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except tf.errors.InvalidArgumentError as error:
        raise refusal(error.message) or error from None


def _as_tensors(inputs: Mapping[str, ArrayLike], specs: Mapping[str, tf.TensorSpec]) -> Tensors:
    arrays = as_request(inputs, {name: spec.dtype.as_numpy_dtype for name, spec in specs.items()})
    for name, array in arrays.items():
        if not specs[name].shape.is_compatible_with(array.shape):
            raise UserError(f"{_shape_message(name, specs[name])}, not {list(array.shape)}.")
    return {name: tf.constant(array) for name, array in arrays.items()}


def _as_array(tensor: tf.Tensor) -> np.ndarray:
    # numpy() would copy the reply, which takes a tenth of a large request's time. A view is
    # read-only, but nothing else holds this tensor, so the caller may as well write to it.
    view = np.asarray(tensor)
    layout = view.__array_interface__ | {"data": (view.ctypes.data, False)}
    return np.asarray(types.SimpleNamespace(__array_interface__=layout, owner=view))


def _shape_message(name: str, spec: tf.TensorSpec) -> str:
    sizes = ", ".join("B" if size is None else str(size) for size in spec.shape)
    return f"{name} must have shape [{sizes}]" if sizes else f"{name} must be a scalar"


def _shape_rules(inputs: Tensors, specs: Mapping[str, tf.TensorSpec]) -> list[Rule]:
    # Outside Python nothing enforces a signature's shapes. The raw op reads the real one, where
    # tf.shape would hand back the declared one; the extra axis keeps the graph optimiser from
    # doing the same for a scalar.
    shapes = {name: tf.raw_ops.Shape(input=inputs[name][None])[1:] for name in specs}
    first = next(name for name, spec in specs.items() if spec.shape.rank)
    batch = tf.reduce_sum(shapes[first][:1])
    rules = []
    for name, spec in specs.items():
        expected = [batch if size is None else size for size in spec.shape] + [-1]
        actual = tf.concat([shapes[name], [-1] * len(expected)], 0)[: len(expected)]
        rules.append((tf.reduce_all(tf.equal(actual, expected)), _shape_message(name, spec)))
    in_range = (batch >= 1) & (batch <= MAX_BATCH)
    return [*rules, (in_range, f"a request must have from 1 to {MAX_BATCH:,} rows")]


def _require(rules: list[Rule], inputs: Tensors) -> Tensors:
    # The work waits for the check: otherwise an oversized request allocates before it is refused.
    holds = tf.stack([condition for condition, _ in rules])
    message = tf.gather([text for _, text in rules], tf.argmin(tf.cast(holds, tf.int32)))
    check = tf.raw_ops.Assert(condition=tf.reduce_all(holds), data=[message])
    with tf.control_dependencies([check] if check is not None else []):
        return {name: tf.identity(value) for name, value in inputs.items()}
