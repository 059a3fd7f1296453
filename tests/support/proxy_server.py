"""A proxy that speaks SOCKS5 (RFC 1928 and 1929) and HTTP on one port. It takes every name in .test for loopback."""

import asyncio
import base64
import socket
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote, urlsplit

USER, PASSWORD = "ann", "hunter2/@:"


class ProxyServer:
    def __init__(self):
        self.port = 0
        self.asked = []
        """The host and port of each connection that it made."""
        self.silent = False
        self.writers = []

    def url(self, scheme="socks5", password=PASSWORD):
        return f"{scheme}://{USER}:{quote(password, safe='')}@127.0.0.1:{self.port}"

    @property
    def hosts(self):
        return {host for host, _ in self.asked}

    async def serve(self, reader, writer):
        self.writers.append(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            first = await reader.readexactly(1)
            if self.silent:
                await reader.read()
            elif far := await (self._socks(reader, writer) if first == b"\x05" else self._http(first, reader, writer)):
                await asyncio.gather(_relay(reader, far[1]), _relay(far[0], writer))
        writer.close()

    async def _socks(self, reader, writer):
        async def field():
            return await reader.readexactly((await reader.readexactly(1))[0])

        if 2 not in await field():
            return writer.write(b"\x05\xff")
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        if (await field(), await field()) != (USER.encode(), PASSWORD.encode()):
            return writer.write(b"\x01\x01")
        writer.write(b"\x01\x00")
        kind = (await reader.readexactly(4))[3]
        host = (await field()).decode() if kind == 3 else socket.inet_ntoa(await reader.readexactly(4))
        far = await self._open(host, int.from_bytes(await reader.readexactly(2)))
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        return far

    async def _http(self, first, reader, writer):
        head = first + await reader.readuntil(b"\r\n\r\n")
        if b"Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()) not in head:
            return writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
        method, target, _ = head.decode().split(" ", 2)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        far = await self._open(url.hostname, url.port)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            far[1].write(head)
        return far

    async def _open(self, host, port):
        self.asked.append((host, port))
        if host != "127.0.0.1" and not host.endswith(".test"):
            raise ConnectionRefusedError
        far = await asyncio.open_connection("127.0.0.1", port)
        self.writers.append(far[1])
        return far


async def _relay(reader, writer):
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def proxy_server():
    proxy = ProxyServer()
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    proxy.port = server.sockets[0].getsockname()[1]
    try:
        yield proxy
    finally:
        server.close()
        for writer in proxy.writers:
            writer.close()
