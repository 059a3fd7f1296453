"""An HTTPS proxy behind which a stand-in answers under its vendor's real name."""

import asyncio
import ssl
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import trustme


async def _pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def tunnel(host, vendor, folder):
    """Yield the environment in which a process reaches `vendor` as `host`, and no other host."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(host).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "authority.pem")

    async def connect(reader, writer):
        if not (await reader.readuntil(b"\r\n\r\n")).startswith(f"CONNECT {host}:443 ".encode()):
            writer.close()
            return
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await writer.start_tls(context)
        answers, requests = await asyncio.open_connection("127.0.0.1", urlsplit(vendor.url).port)
        await asyncio.gather(_pipe(reader, requests), _pipe(answers, writer))

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as server:
        proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        variables = {"https_proxy": proxy, "http_proxy": proxy, "all_proxy": proxy, "no_proxy": ""}
        variables |= {name.upper(): value for name, value in variables.items()}
        yield variables | {"SSL_CERT_FILE": str(folder / "authority.pem")}
