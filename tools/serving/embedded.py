"""The development server: both APIs in this process, on loopback."""

import asyncio
import contextlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import grpc
from aiohttp import web

from tools.serving import rest_api
from tools.serving.config import ServeConfig
from tools.serving.grpc_api import Services
from tools.serving.repository import MAX_REQUEST_BYTES, Repository
from trainers.cli import say
from trainers.runtime import available_cores
from zoo.errors import UserError

_GRACE_SECONDS = 5


@contextlib.contextmanager
def running(
    config: ServeConfig, models: Mapping[str, Path]
) -> Iterator[Callable[[Mapping[str, Path]], None]]:
    """Yields once every model answers, with a function that moves to other versions."""
    repository = Repository()
    if faults := repository.sync(models):
        raise UserError(faults[0])

    def update(wanted: Mapping[str, Path]) -> None:
        say(*(f"warning: {fault}" for fault in repository.sync(wanted)))

    # Both APIs share the threads, which bounds the number of replies in memory.
    with (
        ThreadPoolExecutor(2 * available_cores()) as pool,
        _grpc_server(config, repository, pool),
        _rest_server(config, repository, pool),
    ):
        yield update


@contextlib.contextmanager
def _grpc_server(config: ServeConfig, repository: Repository, pool: Executor) -> Iterator[None]:
    # By default gRPC would share its port with another server without a word.
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_REQUEST_BYTES)]
    server = grpc.server(pool, options=options)
    Services(repository).add_to(server)
    try:
        server.add_insecure_port(f"{config.host}:{config.grpc_port}")
    except RuntimeError:
        raise UserError(f"Port {config.grpc_port} is taken. Choose another --grpc_port.") from None
    server.start()
    try:
        yield
    finally:
        server.stop(_GRACE_SECONDS).wait()


@contextlib.contextmanager
def _rest_server(config: ServeConfig, repository: Repository, pool: Executor) -> Iterator[None]:
    loop = asyncio.new_event_loop()

    async def handle(request: web.Request) -> web.Response:
        try:
            arguments = (repository, request.method, request.path, await request.read())
            status, body = await loop.run_in_executor(pool, rest_api.respond, *arguments)
        except web.HTTPRequestEntityTooLarge as error:
            status, body = error.status, json.dumps({"error": error.text}).encode()
        return web.Response(status=status, body=body, content_type="application/json")

    application = web.Application(client_max_size=MAX_REQUEST_BYTES)
    application.router.add_route("*", "/{path:.*}", handle)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=_GRACE_SECONDS)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, config.host, config.rest_port).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
