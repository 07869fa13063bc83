"""A gRPC server on loopback that passes each call on to a real one, notes it, and misbehaves on demand."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc

from pkgeval_store.cache.rpc import Message
from pkgeval_store.wire import field


def finished(*, result=b"", code=0, message=b"", cached=False):
    """The `Operation` of an action that is over."""
    response = field(1, result) + field(2, cached) + field(3, field(1, code) + field(2, message))
    return field(1, b"made-up") + field(3, True) + field(5, field(2, response))


class Relay(grpc.GenericRpcHandler):
    """`faults` maps a method's name to a function of the call, which gives the answers.

    The probe's `Execute` is noted as `Probe`, so that faults and counts concern the steps alone.
    """

    def __init__(self, url, tls=None):
        self.calls, self.faults = [], {}
        self._channel = grpc.insecure_channel(url.removeprefix("grpc://"))
        self._is_greeted = False
        self._server = grpc.server(ThreadPoolExecutor(32), [self])
        port = (
            self._server.add_secure_port("127.0.0.1:0", tls)
            if tls
            else self._server.add_insecure_port("127.0.0.1:0")
        )
        self.url = f"grpc{'s' * bool(tls)}://127.0.0.1:{port}"
        self._server.start()

    def service(self, details):
        def answer(requests, context):
            name, requests = details.method.rpartition("/")[2], list(requests)
            if name == "GetCapabilities":
                self._is_greeted = True
            elif name == "Execute" and self._is_greeted:
                name, self._is_greeted = "Probe", False
            call = SimpleNamespace(
                name=name, requests=requests, context=context, headers=dict(details.invocation_metadata)
            )
            call.real = lambda: self._channel.stream_stream(details.method)(iter(requests))
            self.calls.append(call)
            call.number = len(self.called(name))
            try:
                yield from self.faults.get(name, lambda call: call.real())(call)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        return grpc.stream_stream_rpc_method_handler(answer)

    def called(self, name):
        return [call for call in self.calls if call.name == name]

    @property
    def uploads(self):
        """The bytes of each blob that was sent."""
        small = [
            blob.data(2)
            for c in self.called("BatchUpdateBlobs")
            for blob in Message(c.requests[0]).messages(2)
        ]
        return small + [b"".join(Message(part).data(10) for part in c.requests) for c in self.called("Write")]

    def close(self):
        self._server.stop(0).wait()
        self._channel.close()
