import json
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import export
from export.versions import CARD, EXAMPLE, list_versions
from zoo.errors import UserError
from zoo.generators import GENERATORS, fit_generator
from zoo.market import demo_prices
from zoo.signature import ServedModel


class Toy(ServedModel):
    kind = "toy"

    def __init__(self, function):
        super().__init__()
        self.function = function
        self.factor = self.add_weight(shape=(), initializer="ones")
        self.built = True

    def describe(self):
        return {}

    def input_specs(self):
        return {"x": tf.TensorSpec([None], tf.float32)}

    def rules(self, x):
        return []

    def answer(self, x):
        return {"y": self.function(x * self.factor)}

    def example_inputs(self):
        return {"x": [1.0]}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (tf.function(lambda x: 2 * x, jit_compile=True, autograph=False), "XLA"),
        (lambda x: x + tf.random.normal([]), "RandomStandardNormal"),
        (lambda x: tf.numpy_function(np.sin, [x], tf.float32), "PyFunc"),
        (lambda x: x / 0, "not finite"),
    ],
)
def test_what_a_server_could_not_run_is_never_published(tmp_path, function, message):
    with pytest.raises(UserError, match=message):
        export.save(Toy(function), tmp_path / "toy")
    assert [path.name for path in tmp_path.rglob("*")] == ["toy"]


def test_each_save_adds_a_version_and_the_newest_is_loaded(tmp_path):
    for function in (tf.sin, tf.cos):
        export.save(Toy(function), tmp_path / "toy")
    assert list_versions(tmp_path / "toy") == [1, 2]
    assert export.load(tmp_path / "toy").serve(x=[0.0])["y"] == 1
    assert export.load(tmp_path / "toy" / "1").serve(x=[0.0])["y"] == 0


def test_a_model_is_called_and_predicts_like_any_keras_model():
    toy = Toy(tf.square)
    outer = keras.Input(())
    for reply in (
        toy([3]),
        toy(x=[3]),
        toy.predict(np.array([3.0])),
        tf.function(toy)(tf.constant([3.0])),
        keras.Model(outer, toy(outer))(np.array([3.0])),
    ):
        assert list(reply["y"]) == [9]
    for ask in (toy, toy.predict):
        with pytest.raises(UserError, match=r"^x must hold finite numbers only\.$"):
            ask([np.nan])
        with pytest.raises(UserError, match="takes x, but was given z"):
            ask({"z": [1.0]})


def test_a_reply_is_the_callers_own_to_change():
    toy, request = Toy(tf.identity), np.ones(1000, np.float32)
    toy.serve(x=request)["y"] *= 2
    assert (toy.serve(x=request)["y"] == 1).all()


def test_a_later_format_a_damaged_model_and_a_wrong_folder_are_named(tmp_path):
    version = export.save(Toy(tf.sin), tmp_path / "toy")
    (version / "saved_model.pb").write_bytes(b"cut short")
    with pytest.raises(UserError, match="damaged"):
        export.load(version)
    (version / CARD).write_text('{"format_version": 2, "kind": "toy"}')
    with pytest.raises(UserError, match="Upgrade"):
        export.load(version)
    with pytest.raises(UserError, match="holds no exported model"):
        export.load(tmp_path)


def test_an_export_carries_neither_the_users_rows_nor_their_order(tmp_path):
    prices = demo_prices()
    model = fit_generator(GENERATORS["garch"](), prices)
    example = json.loads((export.save(model, tmp_path / "garch") / EXAMPLE).read_text())
    history = np.float32(example["inputs"]["history"])[0]
    assert not np.isin(history, prices.levels.to_numpy(np.float32)).all(axis=1).any()
    stored, real = model.pool.days.numpy()[:, 0], prices.moves(["log"] * 4)[:, 0]
    assert abs(np.corrcoef(stored, real)[0, 1]) < 0.1


def test_a_keras_file_of_another_class_is_not_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        archive.writestr(
            "config.json", json.dumps({"module": "keras.layers", "class_name": "Lambda"})
        )
    with pytest.raises(UserError, match="not one of our models"):
        export.load_keras(tmp_path / "model.keras")
