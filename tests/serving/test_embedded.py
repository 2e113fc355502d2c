"""What the embedded server does beyond the protocol."""

import gc
import shutil
import weakref

import pytest
from tensorflow_serving.apis.model_pb2 import ModelSpec

from export import versions
from export.warmup import read_warmup
from tests.battery import assert_same_reply
from tests.serving.support import example, publish
from tools import serve
from tools.serving import grpc_api, rest_api
from tools.serving.repository import Refusal, Repository

GBM = ModelSpec(name="gbm")


@pytest.fixture
def repository(models):
    loaded = Repository()
    assert loaded.sync({"gbm": models["gbm"]}) == []
    return loaded


def test_a_replaced_version_finishes_its_request_and_is_then_freed(repository, models, tmp_path):
    old = repository.find(GBM)
    repository.sync({"gbm": shutil.copytree(models["wild"], tmp_path / "2")})
    inputs, outputs = example(models["gbm"]).values()
    assert_same_reply(old.run(inputs), outputs)
    graph = weakref.ref(old.model._session.graph)
    del old
    gc.collect()
    assert graph() is None
    repository.sync({})
    with pytest.raises(Refusal, match="not found"):
        repository.find(GBM)


def test_a_short_request_cannot_ask_for_a_vast_tensor(repository, models):
    class Context:
        def abort(self, code, message):
            raise Refusal(message, code)

    (request,) = read_warmup(models["gbm"])
    request.model_spec.name, history = "gbm", request.inputs["history"]
    history.ClearField("tensor_content")
    history.float_val.append(50)
    history.tensor_shape.dim[0].size = 10**8
    with pytest.raises(Refusal, match="too large"):
        grpc_api.Services(repository).Predict(request, Context())


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deeply_nested_json_is_a_bad_request(repository, depth):
    nested = "[" * depth + "1" + "]" * depth
    body = f'{{"inputs": {{"history": {nested}, "num_paths": 1, "num_steps": 1, "seed": 1}}}}'
    assert rest_api.respond(repository, "POST", "/v1/models/gbm:predict", body.encode())[0] == 400


def test_a_damaged_promotion_changes_nothing_that_is_served(models, tmp_path):
    base = tmp_path / "models/gbm"
    before = {"gbm": publish(models["gbm"], base)}
    publish(models["gbm"], base)
    (base / versions.PROMOTION).write_text("{")
    other = publish(models["gbm"], base.with_name("other"))
    wanted, (fault,) = serve._look(str(tmp_path), before)
    assert wanted == {**before, "other": other} and "is damaged" in fault
