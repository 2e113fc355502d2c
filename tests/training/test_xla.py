import os

import pytest
import tensorflow as tf

from zoo.training.xla import in_memory, prefer_wide_vectors


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", "--xla_cpu_prefer_vector_width=512"),
        ("--xla_cpu_ftz=true", "--xla_cpu_ftz=true --xla_cpu_prefer_vector_width=512"),
        ("--xla_cpu_prefer_vector_width=256", "--xla_cpu_prefer_vector_width=256"),
        ("my.flags", "my.flags"),
    ],
)
def test_the_users_own_xla_flags_stand(monkeypatch, given, expected):
    monkeypatch.setenv("XLA_FLAGS", given)
    prefer_wide_vectors()
    assert os.environ["XLA_FLAGS"] == expected


def test_tensors_in_memory_keep_their_values_and_pass_through_a_barrier():
    @tf.function(jit_compile=True)
    def product(x):
        held = in_memory({"sum": x + 1, "count": tf.size(x)})
        return held["sum"] * tf.cast(held["count"], tf.float32)

    x = tf.constant([1.0, 2.0])
    assert product(x).numpy().tolist() == [4, 6]
    assert "opt-barrier" in product.experimental_get_compiler_ir(x)("hlo")
