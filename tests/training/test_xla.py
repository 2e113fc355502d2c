import os

import pytest

from zoo.training.xla import prefer_wide_vectors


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
