"""The flags of `tools.serve`."""

import dataclasses
import ipaddress

from zoo.config import Config, setting
from zoo.errors import UserError

IMAGE = "tensorflow/serving:2.19.0"
LOOPBACK = "127.0.0.1"
EVERY_INTERFACE = "0.0.0.0"


@dataclasses.dataclass(frozen=True, kw_only=True)
class ServeConfig(Config):
    output_dir: str = setting("out", "The folder whose models are served.", path=True)
    engine: str = setting(
        "auto",
        "docker: TF Serving's image. binary: tensorflow_model_server on the PATH, which listens "
        "on every interface. auto: whichever of the two is here and can keep to --host. "
        "embedded: a development server that needs neither. none: only write the settings.",
        choices=("auto", "docker", "binary", "embedded", "none"),
    )
    rest_port: int = setting(8501, "Port of the REST API; 0 for any.", minimum=0, maximum=65535)
    grpc_port: int = setting(8500, "Port of the gRPC API; 0 for any.", minimum=0, maximum=65535)
    host: str = setting(
        LOOPBACK,
        f"IPv4 address to listen on; {EVERY_INTERFACE} for every interface. No engine "
        "authenticates its callers.",
    )
    batching: bool = setting(
        False,
        "Let TF Serving merge concurrent requests to a hedger or a trader. One bad request then "
        "fails all that were merged with it.",
    )
    image: str = setting(IMAGE, "The image for --engine=docker and --dockerfile.")
    start_timeout: float = setting(
        600.0, "Seconds to wait for TF Serving, the image's download included.", minimum=1
    )
    dockerfile: str = setting(
        "",
        "Serve nothing, but write to this new folder a Dockerfile and the versions in use.",
        path=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            address = ipaddress.IPv4Address(self.host)
        except ValueError:
            raise UserError(f"--host is {self.host!r}; give an address like {LOOPBACK}.") from None
        if self.engine == "embedded" and not address.is_loopback:
            raise UserError(
                "The embedded server is for development, and listens on loopback only. Drop "
                "--host, or use --engine=docker."
            )
        if self.rest_port == self.grpc_port != 0:
            raise UserError("--rest_port and --grpc_port are the same. Give each its own.")
        if self.image.split() != [self.image] or self.image.startswith("-"):
            raise UserError(f"--image is {self.image!r}; give a name like {IMAGE}.")

    def url(self, scheme: str) -> str:
        """Returns where a client on this machine finds the `http` or the `grpc` API."""
        host = LOOPBACK if self.host == EVERY_INTERFACE else self.host
        return f"{scheme}://{host}:{self.grpc_port if scheme == 'grpc' else self.rest_port}"
