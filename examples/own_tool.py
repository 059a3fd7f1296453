"""Puts a Python function on Telegram. It needs an `ov.conf` with a model and a Telegram channel."""

import asyncio

from vikinggraph import Runtime

ORDERS = {17: "shipped", 18: "being packed"}


def order_status(number: int) -> str:
    """Look up the status of an order."""
    return ORDERS.get(number, "unknown")


async def main() -> None:
    async with Runtime.open(tools=[order_status]) as bot:
        await bot.serve()


if __name__ == "__main__":
    asyncio.run(main())
