import pytest

from vikinggraph.core.jobs import now_ms


class Clock:
    def __init__(self):
        self.ms = now_ms()

    def __call__(self):
        return self.ms

    def advance(self, seconds):
        self.ms += seconds * 1000


@pytest.fixture
def clock():
    return Clock()
