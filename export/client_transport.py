"""What the REST and gRPC clients share: their interface and the wording of their errors."""

import dataclasses

import numpy as np

from zoo.errors import UserError
from zoo.model import refusal


class NotServed(UserError):
    """The server has no such model or version."""


class ServerUnavailable(UserError):
    """The server was not reached, or did not answer in time. A later try may succeed."""


@dataclasses.dataclass(frozen=True)
class Served:
    """A version that a server holds, with the type of each tensor."""

    version: int
    inputs: dict[str, np.dtype]
    outputs: dict[str, np.dtype]


def numpy_type(name: str) -> np.dtype:
    """Takes the name of a TensorFlow type.

    >>> numpy_type("DT_FLOAT"), numpy_type("DT_INT64")
    (dtype('float32'), dtype('int64'))
    """
    return np.dtype("float32" if name == "DT_FLOAT" else name.removeprefix("DT_").lower())


class Transport:
    """One model on one server."""

    def __init__(self, server: str, name: str, timeout: float) -> None:
        self.server, self.name, self.timeout = server, name, timeout

    def describe(self, version: int | None) -> Served:
        """Asks for one version, or for whichever the server is using."""
        raise NotImplementedError

    def predict(self, served: Served, inputs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def unreachable(self) -> UserError:
        return ServerUnavailable(
            f"No model server answers at {self.server}. Start one with tools.serve, or check the "
            "address: http:// goes with the REST port and grpc:// with the gRPC port."
        )

    def timed_out(self) -> UserError:
        return ServerUnavailable(
            f"{self.server} did not answer within {self.timeout:g} s. Ask for less, or raise "
            "`timeout`."
        )

    def not_served(self, version: int | None) -> UserError:
        if version is None:
            return NotServed(f"{self.server} has no model named {self.name!r}. Check `model`.")
        return NotServed(
            f"{self.server} does not serve version {version} of {self.name!r}. Give "
            "OUT/models/NAME for the version in use, or promote this one."
        )

    def refused(self, message: str) -> UserError:
        """Gives a model's own refusal in the words of a local call."""
        return refusal(message) or UserError(f"{self.server} refused the request: {message}")
