import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from zoo.errors import TrainingDiverged
from zoo.training.loop import Loop
from zoo.training.monitor import Monitor
from zoo.training.noise import NormalTable


def summing(fail_at=-1):
    total, traces = tf.Variable(0.0), []

    def step(index, seed):
        traces.append(1)
        total.assign_add(tf.cast(index, tf.float32))
        return {"index": tf.where(index == fail_at, np.nan, tf.cast(index, tf.float32))}

    return Loop("sum", step, losses=["index"], state=[total], steps_per_call=4), total, traces


def test_every_step_runs_once_and_is_traced_once_and_logged(tmp_path):
    loop, total, traces = summing()
    curves = loop.run(10, seed=0, monitor=Monitor(tmp_path))
    assert total.numpy() == 45
    assert curves == {"step": [4, 8, 10], "index": [1.5, 5.5, 8.5]}
    loop.run(3, seed=1)
    assert len(traces) == 1
    events = EventAccumulator(str(tmp_path / "logs")).Reload().Tensors("sum/index")
    assert [event.step for event in events] == [4, 8, 10]


def test_a_loss_that_is_not_finite_stops_training():
    loop, total, _ = summing(fail_at=5)
    with pytest.raises(TrainingDiverged, match="by step 8"):
        loop.run(100, seed=0)
    assert total.numpy() == 28


def test_table_draws_are_standard_normal_and_differ_by_seed():
    table = NormalTable([100, 200], seed=0)
    first, second = (table.draw(tf.constant([0, index])).numpy().ravel() for index in (0, 1))
    assert (first.mean(), first.std()) == pytest.approx((0, 1), abs=0.03)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.03
