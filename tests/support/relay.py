"""A TCP relay between two loopback ports, whose connections a test can cut."""

import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread


class LoopbackRelay(ThreadingTCPServer):
    """Forwards `url` to `target_port` while used as a context manager."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target_port = target_port
        self.is_connected = True
        self.sockets = []

    def __enter__(self):
        Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.disconnect()
        self.shutdown()
        self.server_close()

    def disconnect(self):
        """Close every connection, and refuse new ones until `reconnect`."""
        self.is_connected = False
        while self.sockets:
            with suppress(OSError):
                self.sockets.pop().shutdown(socket.SHUT_RDWR)

    def reconnect(self):
        self.is_connected = True


class RelayHandler(BaseRequestHandler):
    def handle(self):
        if not self.server.is_connected:
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target_port)) as upstream:
            self.server.sockets += [self.request, upstream]
            Thread(target=copy_stream, args=(self.request, upstream), daemon=True).start()
            copy_stream(upstream, self.request)


def copy_stream(source, destination):
    with suppress(OSError):
        while data := source.recv(65536):
            destination.sendall(data)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_RDWR)
