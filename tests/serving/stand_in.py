"""Stands in for `tensorflow_model_server` and for `docker`, to test how they are started.

It logs its arguments and answers metadata requests on loopback, after two refusals. It loads no
model, and shows nothing about how the real programs take those arguments.
"""

import itertools
import json
import os
import re
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

REQUESTS = itertools.count()
METADATA = {
    "model_spec": {"version": "1"},
    "metadata": {
        "signature_def": {"signature_def": {"serving_default": {"inputs": {}, "outputs": {}}}}
    },
}


def log(*words):
    with Path(os.environ["STAND_IN_LOG"]).open("a") as file:
        print(json.dumps(words), file=file)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_loaded = next(REQUESTS) >= 2 and os.environ.get("STAND_IN_FAULT") != "slow"
        log("asked", self.path, is_loaded)
        self.send_response(200 if is_loaded else 404)
        self.end_headers()
        self.wfile.write(json.dumps(METADATA if is_loaded else {"error": "loading"}).encode())

    def log_message(self, *_):
        pass


def main(program, arguments):
    log(program, *arguments)
    if program == "docker" and arguments[0] != "run":
        return 1 if os.environ.get("STAND_IN_FAULT") == "no daemon" else 0
    if os.environ.get("STAND_IN_FAULT") == "crash":
        return 3
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(log("terminated")))
    pattern = r"--publish=\S+:(\d+):8501" if program == "docker" else r"--rest_api_port=(\d+)"
    port = int(re.search(pattern, " ".join(arguments))[1])
    return HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[0]).name, sys.argv[1:]))
