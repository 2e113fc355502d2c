"""What `tools.serve` writes and starts. TF Serving and Docker are stand-ins here."""

import csv
import json
import socket
import sys
from pathlib import Path

import pytest
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from export import promotion
from export.server_settings import MODEL_BATCHING
from tests.serving.support import eventually, publish
from tests.support import run, run_here
from tools.serving import tf_serving
from tools.serving.config import IMAGE, ServeConfig
from tools.serving.launch import background_server
from zoo.errors import UserError

BINARY = tf_serving.BINARY


@pytest.fixture
def output(tmp_path, models):
    folder = tmp_path / 'our "prices", café'
    for name in ("gbm", "gbm", "hedger"):
        publish(models[name], folder / "models" / name)
    return folder


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Leaves nothing on the PATH but the stand-ins that a test installs."""
    folder, log = tmp_path / "bin", tmp_path / "log"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("STAND_IN_LOG", str(log))

    def add(*programs):
        source = Path(__file__).with_name("stand_in.py").read_text()
        for program in programs:
            (folder / program).write_text(f"#!{sys.executable}\n{source}")
            (folder / program).chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return add


def policies(folder):
    config = text_format.Parse((folder / "serving/models.config").read_text(), ModelServerConfig())
    assert {entry.model_platform for entry in config.model_config_list.config} == {"tensorflow"}
    return {
        entry.name: (entry.base_path, list(entry.model_version_policy.specific.versions))
        for entry in config.model_config_list.config
    }


def test_models_config_follows_promotions_and_not_training(output, models):
    gbm, hedger = output / "models/gbm", output / "models/hedger"
    assert run_here("tools.serve", f"--output_dir={output}", "--engine=none") == 0
    assert policies(output) == {"gbm": (str(gbm), []), "hedger": (str(hedger), [])}
    promotion.promote(gbm, 2)
    publish(models["gbm"], gbm)
    assert policies(output)["gbm"][1] == [2]
    assert run_here("tools.serve", f"--output_dir={output}", "--engine=none") == 0
    assert policies(output)["gbm"][1] == [2]
    promotion.roll_back(gbm)
    assert policies(output) == {"gbm": (str(gbm), [1]), "hedger": (str(hedger), [])}


def test_only_models_without_scalar_inputs_are_batched(models):
    batched = {name for name, version in models.items() if (version / MODEL_BATCHING).exists()}
    assert batched == {"hedger", "dqn"}


def test_an_image_holds_the_versions_in_use_and_nothing_else(output, tmp_path, capsys):
    promotion.promote(output / "models/gbm", 1)
    context = tmp_path / "image"
    flags = [f"--output_dir={output}", f"--dockerfile={context}", "--batching"]
    assert run_here("tools.serve", *flags) == 0
    assert sorted(context.glob("models/*/*")) == [
        context / f"models/{n}/1" for n in ("gbm", "hedger")
    ]
    assert policies(context) == {"gbm": ("/models/gbm", [1]), "hedger": ("/models/hedger", [1])}
    lines = (context / "Dockerfile").read_text().splitlines()
    command = json.loads(lines[-1].removeprefix("ENTRYPOINT "))
    assert (lines[0], command[0]) == (f"FROM {IMAGE}", BINARY)
    files = [flag.partition("_file=/")[2] for flag in command if "_file=" in flag]
    assert len(files) == 2 and all((context / name).is_file() for name in files)
    assert run_here("tools.serve", *flags) == 1
    assert "is not empty" in capsys.readouterr().err


def test_the_binary_is_awaited_kept_in_step_and_stopped(output, models, install, capfd):
    log = install(BINARY)
    with background_server(output, "binary") as server:
        answered = [entry[1] for entry in log() if entry[0] == "asked" and entry[2]]
        assert answered == ["/v1/models/gbm/metadata", "/v1/models/hedger/metadata"]
        publish(models["dqn"], output / "models/dqn")
        eventually(lambda: "dqn" in policies(output))
    assert f"--model_config_file={output}/serving/models.config" in log()[0]
    assert f"--port={server.grpc.rpartition(':')[2]}" in log()[0]
    assert "--enable_batching" not in log()[0]
    assert (log()[-1], server.process.returncode) == (["terminated"], 0)
    assert "listens on every interface" in capfd.readouterr().err


def test_docker_publishes_on_loopback_and_removes_its_container(output, install):
    log = install("docker", BINARY)
    with background_server(output, "auto") as server:
        pass
    command = next(entry for entry in log() if entry[:2] == ["docker", "run"])

    def values(flag):
        return [word.partition("=")[2] for word in command if word.startswith(f"--{flag}=")]

    addresses = [url.partition("://")[2] for url in (server.grpc, server.rest)]
    assert values("publish") == [f"{addresses[0]}:8500", f"{addresses[1]}:8501"]
    assert all(address.startswith("127.0.0.1:") for address in addresses)
    assert list(csv.reader(values("mount"))) == [
        ["type=bind", f"source={output / name}", f"target={output / name}", "readonly"]
        for name in ("models", "serving")
    ]
    assert command.index(IMAGE) < command.index("--port=8500")
    assert log()[-2:] == [["terminated"], ["docker", "rm", "--force", *values("name")]]


@pytest.mark.parametrize("engine", ["binary", "none"])
def test_an_address_that_the_binary_cannot_keep_to_is_refused(tmp_path, capsys, engine):
    flags = [f"--output_dir={tmp_path}", f"--engine={engine}", "--host=127.0.0.1"]
    assert run_here("tools.serve", *flags) == 1
    assert "--host would have no effect" in capsys.readouterr().err


def test_no_engine_opens_a_port_to_others_unasked(install, monkeypatch):
    with pytest.raises(UserError, match="--engine=embedded"):
        tf_serving.choose_engine(ServeConfig())
    install(BINARY, "docker")
    monkeypatch.setenv("STAND_IN_FAULT", "no daemon")
    with pytest.raises(UserError, match="listens on every interface"):
        tf_serving.choose_engine(ServeConfig())
    with pytest.raises(UserError, match="Docker is not running"):
        tf_serving.choose_engine(ServeConfig(engine="docker"))
    assert tf_serving.choose_engine(ServeConfig(host="0.0.0.0")) == "binary"
    with pytest.raises(UserError, match="loopback only"):
        ServeConfig(engine="embedded", host="0.0.0.0")


@pytest.mark.parametrize(
    ("fault", "seconds", "message"), [("crash", 60, "exit code 3"), ("slow", 1, "not loaded 'gbm'")]
)
def test_a_failed_start_is_one_line(output, install, monkeypatch, fault, seconds, message):
    install("docker")
    monkeypatch.setenv("STAND_IN_FAULT", fault)
    flags = [f"--output_dir={output}", "--rest_port=0", "--grpc_port=0"]
    result = run("tools.serve", *flags, f"--start_timeout={seconds}", check=False)
    assert result.returncode == 1 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_port_that_is_taken(output, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = ["--rest_port=0", f"--grpc_port={taken.getsockname()[1]}"]
        assert run_here("tools.serve", f"--output_dir={output}", "--engine=embedded", *ports) == 1
    assert "Choose another --grpc_port" in capsys.readouterr().err
