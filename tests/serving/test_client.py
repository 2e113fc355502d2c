import shutil
import socket

import numpy as np
import pytest

import export
from export import promotion, versions
from export.client import connect
from export.client_transport import NotServed, ServerUnavailable
from tests.battery import assert_same_reply
from tests.serving.support import eventually, example, publish
from zoo.errors import UserError


@pytest.fixture(params=["rest", "grpc"])
def address(request, server):
    return getattr(server, request.param)


@pytest.fixture(scope="module")
def local(models):
    return connect(models["gbm"])


@pytest.mark.parametrize("name", ["gbm", "hedger", "dqn"])
def test_a_remote_model_gives_the_example(address, served, name):
    inputs, outputs = example(served / name / "1").values()
    with connect(served / name, address) as model:
        assert model.card == export.read_card(served / name)
        reply = model.serve(**inputs)
    assert_same_reply(reply, outputs)
    assert all(v.dtype == (np.int32 if k == "target" else np.float32) for k, v in reply.items())


def test_a_reply_above_four_mebibytes(address, served, local):
    inputs = {**example(local.path)["inputs"], "num_paths": 9000, "num_steps": 30}
    with connect(served / "gbm", address) as model:
        reply = model.serve(**inputs)
    assert reply["paths"].nbytes > 4 * 2**20
    assert_same_reply(reply, local.serve(**inputs))


@pytest.mark.parametrize("change", [{"num_paths": 2_000_000_000}, {"history": [[[np.nan] * 4]]}])
def test_a_refusal_reads_as_it_does_locally(address, served, local, change):
    inputs = {**example(local.path)["inputs"], **change}
    with pytest.raises(UserError) as here:
        local.serve(**inputs)
    with connect(served / "gbm", address) as model, pytest.raises(UserError) as there:
        model.serve(**inputs)
    assert str(there.value) == str(here.value)


@pytest.mark.parametrize("change", [{"num_paths": 2.5}, {"num_paths": 2**32 + 2}, {"other": 1}])
def test_nothing_is_cut_to_fit(server, served, local, change):
    (name,) = change
    with connect(served / "gbm", server.rest) as model, pytest.raises(UserError, match=name):
        model.serve(**{**example(local.path)["inputs"], **change})


def test_cards_are_all_that_a_client_needs(address, served, tmp_path):
    for name in ("gbm/2", "other/1", "hedger/2"):
        shutil.copytree(served / "gbm/1" / versions.EXTRAS, tmp_path / name / versions.EXTRAS)
    with pytest.raises(NotServed, match="no model named 'other'"):
        connect(tmp_path / "other", address)
    with pytest.raises(NotServed, match="does not serve version 2"):
        connect(tmp_path / "gbm/2", address)
    with pytest.raises(UserError, match="uses version 1, whose card is not here"):
        connect(tmp_path / "hedger", address)
    shutil.copytree(tmp_path / "gbm/2", tmp_path / "gbm/1")
    with connect(tmp_path / "gbm", address) as model:
        assert model.path == tmp_path / "gbm/1"


def test_a_client_follows_versions_while_their_tensors_mean_the_same(server, served, models):
    base, inputs = served / "followed", example(models["gbm"])["inputs"]

    def in_use(version):
        try:
            with connect(base, server.rest) as model:
                return model.path.name == version
        except NotServed:
            return False

    def answers(model, version):
        return bool(model.serve(**inputs)) and model.path.name == version

    publish(models["gbm"], base)
    eventually(lambda: in_use("1"))
    with connect(base, server.rest) as rest, connect(base, server.grpc) as grpc:
        publish(models["wild"], base)
        eventually(lambda: answers(rest, "2") and answers(grpc, "2"))
        promotion.promote(base, 2)
        publish(models["gbm"], base, assets=rest.card["assets"][::-1])
        promotion.promote(base, 3)
        with pytest.raises(UserError, match="version 3, which differs in assets"):
            eventually(lambda: answers(rest, "3"))


@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_a_port_that_refuses_or_stays_silent(models, scheme):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(ServerUnavailable, match="No model server answers"):
            connect(models["gbm"], address)
    with socket.create_server(("127.0.0.1", 0)) as own:
        address = f"{scheme}://127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(ServerUnavailable, match=r"within 0\.2 s"):
            connect(models["gbm"], address, timeout=0.2)


def test_the_ports_are_not_interchangeable(server, served):
    for address in (server.rest.replace("http", "grpc"), server.grpc.replace("grpc", "http")):
        with pytest.raises(ServerUnavailable):
            connect(served / "gbm", address, timeout=5)


@pytest.mark.parametrize("address", ["127.0.0.1:8501", "grpc://127.0.0.1", "http://127.0.0.1:x"])
def test_an_address_that_cannot_be_read(models, address):
    with pytest.raises(UserError, match="write http://HOST:8501"):
        connect(models["gbm"], address)
