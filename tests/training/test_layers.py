"""The dense layer, and the files in which release 0.1 stored its forerunners."""

import keras
import numpy as np
import pytest

from zoo.training.layers import Affine, adopt

RANDOM = np.random.default_rng(0)


def holding(layer):
    model = keras.Model()
    model.body = layer
    model.built = layer.built = True
    return model


def scrambled(layer):
    layer.set_weights([RANDOM.normal(size=weight.shape) for weight in layer.weights])
    return layer


def moved(source, target, folder):
    holding(source).save_weights(folder / "stored.weights.h5")
    holding(target).load_weights(folder / "stored.weights.h5")
    return target


class Owner(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.dense = [Affine(3, 3), Affine(3, 2)]

    def load_own_variables(self, store):
        adopt(self.dense, store)


def test_each_member_of_a_stack_is_a_layer_of_its_own():
    layer, x = scrambled(Affine(3, 2, stack=[4])), RANDOM.normal(size=(3, 5))
    kernel, bias = layer.get_weights()
    np.testing.assert_allclose(layer(x), np.einsum("mui,ib->mub", kernel, x) + bias, atol=1e-5)
    rows = Affine(3, 2, stack=[4], features_last=True)
    rows.set_weights([kernel.mT, bias.mT])
    np.testing.assert_allclose(rows(x.T), layer(x).numpy().mT, atol=1e-5)


def test_a_stored_keras_dense_layer_gives_the_same_outputs(tmp_path):
    dense, x = keras.layers.Dense(3), RANDOM.normal(size=(5, 3))
    dense.build(x.shape)
    layer = moved(scrambled(dense), Affine(3, 3), tmp_path)
    np.testing.assert_allclose(layer(x.T), np.transpose(dense(x)), atol=1e-5)


def test_weights_stored_with_the_owner_reach_its_layers_and_are_saved_again(tmp_path):
    old = keras.layers.Layer()
    for shape in [(3, 3), (3, 1), (2, 3), (2, 1)]:
        old.add_weight(shape)
    migrated = moved(scrambled(old), Owner(), tmp_path)
    again = moved(migrated, Owner(), tmp_path)
    for stored, loaded in zip(old.get_weights(), again.get_weights(), strict=True):
        np.testing.assert_array_equal(stored, loaded)


def test_a_file_without_the_weights_is_refused(tmp_path):
    with pytest.raises(ValueError, match="could not be loaded"):
        moved(keras.layers.Layer(), Owner(), tmp_path)
