"""TF Serving's protocol, with no client of ours. It runs unchanged against every engine.

Expected codes and wording are those of TF Serving's source: http_rest_api_handler.cc,
json_tensor.cc, predict_util.cc, get_model_status_impl.cc and get_model_metadata_impl.cc.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import requests
import tensorflow as tf
from tensorflow_serving.apis import get_model_metadata_pb2, get_model_status_pb2, predict_pb2
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from export import promotion
from export.warmup import read_warmup
from tests.battery import assert_same_reply
from tests.serving.support import eventually, example, publish

NAMES = ["gbm", "hedger", "dqn"]


@pytest.fixture(scope="module")
def rest(server):
    def ask(path, body=None):
        data = body if isinstance(body, str | None) else json.dumps(body)
        with requests.Session() as session:
            session.trust_env = False
            url = f"{server.rest}/v1/models/{path}"
            reply = session.request("GET" if body is None else "POST", url, data=data, timeout=60)
        return reply.status_code, reply.json()

    return ask


@pytest.fixture(scope="module")
def channel(server):
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(server.grpc.removeprefix("grpc://"), options) as opened:
        yield opened


@pytest.fixture(scope="module")
def stub(channel):
    return PredictionServiceStub(channel)


def request_for(models, name, **changes):
    """Returns the export's own warm-up request."""
    (request,) = read_warmup(models[name])
    request.model_spec.name = name
    for key, value in changes.items():
        request.inputs[key].CopyFrom(tf.make_tensor_proto(value))
    return request


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as caught:
        call(request, timeout=60)
    return caught.value.code().name, caught.value.details()


def available(rest, name):
    states = rest(name)[1].get("model_version_status", [])
    return [int(state["version"]) for state in states if state["state"] == "AVAILABLE"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", ["", "/versions/1"])
def test_rest_columns_give_the_example(rest, models, name, version):
    inputs, outputs = example(models[name]).values()
    code, reply = rest(f"{name}{version}:predict", {"inputs": inputs})
    assert (code, list(reply)) == (200, ["outputs"])
    named = {"paths": reply["outputs"]} if name == "gbm" else reply["outputs"]
    assert_same_reply(named, outputs)


@pytest.mark.parametrize("name", ["hedger", "dqn"])
def test_rest_rows_give_the_example(rest, models, name):
    inputs, outputs = example(models[name]).values()
    rows = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]
    code, reply = rest(f"{name}:predict", {"signature_name": "serving_default", "instances": rows})
    assert code == 200
    assert_same_reply({key: [row[key] for row in reply["predictions"]] for key in outputs}, outputs)
    assert all(type(row.get("target", 0)) is int for row in reply["predictions"])


@pytest.mark.parametrize("name", NAMES)
def test_grpc_gives_the_example_in_typed_fields(stub, models, name):
    reply = stub.Predict(request_for(models, name), timeout=60)
    spec = reply.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == (name, 1, "serving_default")
    assert all(tensor.float_val or tensor.int_val for tensor in reply.outputs.values())
    arrays = {key: tf.make_ndarray(tensor) for key, tensor in reply.outputs.items()}
    assert_same_reply(arrays, example(models[name])["outputs"])


def test_output_filter(stub, models):
    request = request_for(models, "hedger")
    request.output_filter.append("premium")
    assert list(stub.Predict(request, timeout=60).outputs) == ["premium"]
    request.output_filter.append("gamma")
    assert "alias not found" in refusal(stub.Predict, request)[1]


def test_both_apis_keep_every_bit_of_a_seed_and_a_price(rest, stub, models):
    def paths(seed):
        inputs = {**example(models["gbm"])["inputs"], "seed": seed}
        return np.float32(rest("gbm:predict", {"inputs": inputs})[1]["outputs"])

    seed = 2**62 + 1
    reply = stub.Predict(request_for(models, "gbm", seed=np.int64(seed)), timeout=60)
    np.testing.assert_array_equal(paths(seed), tf.make_ndarray(reply.outputs["paths"]))
    assert not np.array_equal(paths(seed), paths(seed - 1))


def test_status(rest, channel):
    healthy = {"error_code": "OK", "error_message": ""}
    expected = {"model_version_status": [{"version": "1", "state": "AVAILABLE", "status": healthy}]}
    assert rest("gbm") == rest("gbm/versions/1") == (200, expected)
    request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": "gbm"})
    (status,) = ModelServiceStub(channel).GetModelStatus(request, timeout=60).model_version_status
    assert (status.version, status.state) == (1, status.AVAILABLE)


def test_metadata(rest, stub):
    code, reply = rest("gbm/metadata")
    assert code == 200
    assert reply["model_spec"] == {"name": "gbm", "signature_name": "", "version": "1"}
    inputs = reply["metadata"]["signature_def"]["signature_def"]["serving_default"]["inputs"]
    assert inputs["seed"]["dtype"] == "DT_INT64"
    assert [dim["size"] for dim in inputs["history"]["tensor_shape"]["dim"]] == ["-1", "1", "4"]

    request = get_model_metadata_pb2.GetModelMetadataRequest(model_spec={"name": "gbm"})
    assert refusal(stub.GetModelMetadata, request)[0] == "INVALID_ARGUMENT"
    request.metadata_field.append("signature_def")
    signatures = get_model_metadata_pb2.SignatureDefMap()
    assert stub.GetModelMetadata(request, timeout=60).metadata["signature_def"].Unpack(signatures)
    assert set(signatures.signature_def["serving_default"].inputs) == set(inputs)


@pytest.mark.parametrize(
    ("path", "body", "code", "message"),
    [
        ("absent", None, 404, "Could not find any versions of model absent"),
        ("gbm/versions/7", None, 404, "Could not find version 7 of model gbm"),
        ("absent/metadata", None, 404, "Servable not found for request: Latest(absent)"),
        ("gbm/versions/7:predict", {"inputs": {}}, 404, "Specific(gbm, 7)"),
        ("gbm/labels/stable:predict", {"inputs": {}}, 400, "Unrecognized servable version label"),
        ("gbm:guess", {}, 400, "Malformed request"),
        ("gbm:predict", '{"inputs": ', 400, "JSON Parse error"),
        ("gbm:predict", [], 400, "object"),
        ("gbm:predict", {}, 400, "Missing 'inputs' or 'instances' key"),
        ("gbm:predict", {"inputs": {}}, 400, "Missing named input"),
        ("gbm:predict", {"inputs": {}, "instances": [{}]}, 400, "only one of"),
        ("gbm:predict", {"instances": []}, 400, "'instances'"),
        ("gbm:predict", {"signature_name": "other", "inputs": {}}, 400, "not found"),
    ],
)
def test_rest_errors(rest, path, body, code, message):
    status, reply = rest(path, body)
    assert (status, list(reply)) == (code, ["error"])
    assert message in reply["error"]


@pytest.mark.parametrize(
    "change",
    [
        {"num_paths": 1.5},
        {"num_paths": 2**31},
        {"num_paths": True},
        {"history": [[["50", 50, 50, 50]]]},
        {"history": [[[50, 50, 50, 50]], [[50]]]},
        {"history": None},
    ],
)
def test_rest_converts_no_value_of_another_type(rest, models, change):
    assert rest("gbm:predict", {"inputs": {**example(models["gbm"])["inputs"], **change}})[0] == 400


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_paths": np.int32(2_000_000_000)}, "lower num_paths"),
        ({"num_steps": np.int32(-1)}, "num_steps must be from 1"),
        ({"num_paths": np.int32([2])}, "num_paths must be a scalar"),
        ({"history": np.ones((1, 1, 1), np.float32)}, "history must have shape [B, 1, 4]"),
        ({"history": np.ones(4, np.float32)}, "history must have shape [B, 1, 4]"),
        ({"history": np.full((1, 1, 4), np.nan, np.float32)}, "history must hold finite"),
        ({"history": np.full((1, 1, 4), np.inf, np.float32)}, "history must hold finite"),
    ],
)
def test_the_model_refuses_and_the_server_lives(rest, stub, models, change, message):
    inputs = example(models["gbm"])["inputs"]
    bad = {**inputs, **{name: value.tolist() for name, value in change.items()}}
    status, reply = rest("gbm:predict", {"inputs": bad})
    code, details = refusal(stub.Predict, request_for(models, "gbm", **change))
    assert (status, code) == (400, "INVALID_ARGUMENT")
    assert message in reply["error"] and message in details
    assert rest("gbm:predict", {"inputs": inputs})[0] == 200


def test_grpc_errors(stub, models):
    def code(change=lambda _: None, **inputs):
        request = request_for(models, "gbm", **inputs)
        change(request)
        return refusal(stub.Predict, request)[0]

    assert refusal(stub.Predict, predict_pb2.PredictRequest())[0] == "INVALID_ARGUMENT"
    assert code(lambda r: setattr(r.model_spec, "name", "absent")) == "NOT_FOUND"
    assert code(lambda r: setattr(r.model_spec.version, "value", 7)) == "NOT_FOUND"
    assert code(lambda r: setattr(r.model_spec, "signature_name", "x")) == "FAILED_PRECONDITION"
    assert code(lambda r: r.inputs.pop("seed")) == "INVALID_ARGUMENT"
    assert (
        code(lambda r: setattr(r.inputs["history"], "tensor_content", b"1")) == "INVALID_ARGUMENT"
    )
    assert code(strike=1.0) == "INVALID_ARGUMENT"
    assert code(history=np.ones((1, 1, 4), np.float64)) == "INVALID_ARGUMENT"


def test_versions_change_under_load_and_a_promotion_holds(rest, stub, served, models):
    base, done = served / "daily", threading.Event()
    publish(models["gbm"], base)
    eventually(lambda: available(rest, "daily") == [1])
    request = request_for(models, "gbm")
    request.model_spec.name = "daily"

    def keep_asking():
        answered_by = set()
        while not done.wait(0.02):
            answered_by.add(stub.Predict(request, timeout=60).model_spec.version.value)
        return answered_by

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            publish(models["wild"], base)
            eventually(lambda: available(rest, "daily") == [2])
            assert rest("daily/versions/1")[1]["model_version_status"][0]["state"] != "AVAILABLE"
            promotion.roll_back(base)
            eventually(lambda: available(rest, "daily") == [1])
            # A model that appears later shows that the server has looked at the folder again.
            publish(models["wild"], base)
            publish(models["gbm"], served / "later")
            eventually(lambda: available(rest, "later") == [1])
            assert available(rest, "daily") == [1]
            publish(models["wild"], base)
            promotion.promote(base, 4)
            eventually(lambda: available(rest, "daily") == [4])
        finally:
            done.set()
    assert 3 not in set().union(*(client.result() for client in clients))
    paths = tf.make_ndarray(stub.Predict(request, timeout=60).outputs["paths"])
    assert not np.allclose(paths, example(models["gbm"])["outputs"]["paths"])


def test_a_damaged_version_leaves_the_last_one_serving(rest, served, models, tmp_path):
    base = served / "fragile"
    publish(models["gbm"], base)
    eventually(lambda: available(rest, "fragile") == [1])
    damaged = publish(models["gbm"], tmp_path / "damaged")
    (damaged / "saved_model.pb").write_bytes(b"not a model")
    publish(damaged, base)

    def newest():
        return rest("fragile/versions/2")[1].get("model_version_status", [{}])[0]

    eventually(lambda: newest().get("state") == "END")
    assert newest()["status"]["error_code"] != "OK"
    assert rest("fragile:predict", {"inputs": example(models["gbm"])["inputs"]})[0] == 200
