"""Checks that every kind of model must pass."""

import contextlib

import numpy as np
import pytest
import tensorflow as tf

import export
from export.session import SessionModel
from zoo.errors import UserError
from zoo.generators.sampling import start_of


def current_history(model, prices):
    return start_of(model.card, prices).request["history"]


def assert_same_reply(first, second, tolerance=1e-5):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=tolerance, atol=tolerance)


def assert_same_weights(first, second):
    for one, other in zip(first.weights, second.weights, strict=True):
        np.testing.assert_array_equal(one.numpy(), other.numpy(), err_msg=one.path)


def check_keras_round_trip(model, folder):
    model.save(folder / "model.keras")
    reloaded = export.load_keras(folder / "model.keras")
    assert reloaded.card == model.card
    request = model.example_inputs()
    assert_same_reply(reloaded.serve(**request), model.serve(**request), tolerance=0)
    check_keras_manners(reloaded)


def check_keras_manners(model):
    """Calling, `predict` and `summary` do what they do for any Keras model."""
    request, lines = model.example_inputs(), []
    for reply in (model(request), model(**request), model.predict(request, verbose=0)):
        assert_same_reply(reply, model.serve(**request))
    model.summary(print_fn=lambda line, **_: lines.append(line), expand_nested=True)
    assert "unbuilt" not in "".join(lines)
    assert f"Total params: {sum(np.prod(w.shape, dtype=int) for w in model.weights):,} " in "".join(
        lines
    )


def check_export(model, folder):
    """Exports, compares with the model in memory and sends bad requests as C++ would."""
    version = export.save(model, folder / "model")
    request = model.example_inputs()
    loaded = export.load(version)
    assert_same_reply(loaded.serve(**request), model.serve(**request))
    prices = next(name for name, value in request.items() if np.ndim(value) == 3)
    good = np.asarray(request[prices])
    bad_requests = [
        (np.concatenate([good, good], axis=2), "must have shape"),
        (good[:, :, :1] if good.shape[2] > 1 else good[:, :, :0], "must have shape"),
        (good[0], "must have shape"),
        (good * np.nan, "finite"),
    ]
    with contextlib.closing(SessionModel(version)) as session:
        for value, message in bad_requests:
            with pytest.raises(tf.errors.InvalidArgumentError, match=message):
                session.run({**request, prices: value})
            with pytest.raises(UserError, match=message):
                loaded.serve(**{**request, prices: value})
    return version
