import keras
import numpy as np
import pytest
import tensorflow as tf

from zoo.training.recurrence import differentiable_scan


@pytest.mark.parametrize("jit", [False, True])
def test_values_and_gradients_are_those_of_the_loop_written_out(jit):
    random = np.random.default_rng(0)
    inputs, start, upstream = (
        tf.constant(random.standard_normal(shape, np.float32))
        for shape in [(6, 3, 5), (3, 5), (6, 3, 5)]
    )
    kernel = keras.Variable(random.standard_normal((3, 3), np.float32))

    def cell(step, state):
        following = tf.tanh(tf.matmul(kernel.value, state[0]) + step)
        return following * state[0], [following]

    def written_out():
        state, outputs = [start], []
        for step in tf.unstack(inputs):
            output, state = cell(step, state)
            outputs.append(output)
        return tf.stack(outputs)

    def both_ways(run):
        with tf.GradientTape() as tape:
            tape.watch([inputs, start])
            outputs = run()
        return outputs, *tape.gradient(outputs, [inputs, start, kernel.value], upstream)

    scanned = tf.function(
        lambda: both_ways(lambda: differentiable_scan(cell, inputs, [start], [kernel])),
        jit_compile=jit,
        autograph=False,
    )
    for ours, expected in zip(scanned(), both_ways(written_out), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)
