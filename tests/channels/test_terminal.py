"""The real command on a pseudo-terminal, read through a terminal emulator."""

import asyncio
import os
import pty
import termios
from contextlib import asynccontextmanager

import pyte

from support.command import Command, until
from support.model_server import calls, says, script


class Terminal:
    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.screen = pyte.HistoryScreen(80, 24, history=10_000)
        self.screen.write_process_input = self.type
        self.stream = pyte.ByteStream(self.screen)

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def read(self):
        self.stream.feed(os.read(self.descriptor, 2**16))

    @property
    def lines(self):
        scrolled = ["".join(line[x].data for x in range(80)) for line in self.screen.history.top]
        return [line.rstrip() for line in scrolled + self.screen.display if line.strip()]

    async def prompt_after(self, text):
        await until(lambda: self.lines[-1:] == ["You:"] and any(line.startswith(text) for line in self.lines))


@asynccontextmanager
async def on_terminal(bot, *arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    bot.environment |= {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    terminal = Terminal(ours)
    asyncio.get_running_loop().add_reader(ours, terminal.read)
    try:
        async with bot.started(*arguments, preexec_fn=lambda: os.login_tty(theirs)) as process:
            yield terminal, process
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        os.close(ours)
        os.close(theirs)


async def test_a_conversation_with_tools_ctrl_c_and_history(tmp_path, model):
    bot = Command(tmp_path, model.url)
    async with on_terminal(bot, "chat") as (terminal, process):
        await terminal.prompt_after("/help")
        terminal.type(script(calls("exec", command="echo hi") | {"think": "Let me see"}, says("**All** done")) + "\r")
        await terminal.prompt_after("All done")
        thinking, call, result, *answer = terminal.lines[-6:]
        assert (thinking, call) == ("Thinking: Let me see", '→ exec {"command": "echo hi"}')
        assert result.startswith("✓ exec hi") and answer == ["Bot:", "All done", "You:"]

        terminal.type(script(calls("exec", command="sleep 100")) + "\r")
        await until(lambda: '→ exec {"command": "sleep 100"}' in terminal.lines)
        terminal.type("\x03")
        await terminal.prompt_after("Stopped.")

        terminal.type("still there?\r")
        await terminal.prompt_after("ok")
        terminal.type("\x03")
        assert await process.wait() == 0

    async with on_terminal(bot, "chat") as (terminal, process):
        await terminal.prompt_after("/help")
        terminal.type("\x1b[A")
        await until(lambda: terminal.lines[-1] == "You: still there?")
        terminal.type("\x15\x04")
        assert await process.wait() == 0


async def test_one_shot_renders_markdown_on_a_terminal(tmp_path, model):
    async with on_terminal(Command(tmp_path, model.url), "chat", "-m", script(says("- **a**"))) as (terminal, process):
        assert await process.wait() == 0
        await until(lambda: terminal.lines)
        assert terminal.lines == [" • a"]
