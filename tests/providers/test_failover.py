import itertools

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from support.model_server import says, script
from support.respond import respond
from vikinggraph.config.model_plan import Credential, ModelPlan
from vikinggraph.core import errors
from vikinggraph.core.events import ignore
from vikinggraph.providers.endpoint import Request
from vikinggraph.providers.failover import Failover

TIMEOUT, LIMITED = errors.ModelUnavailable("timed out"), errors.ModelRateLimited("slow down", retry_after=5)


class Flaky:
    def __init__(self, name, failures):
        self.name, self.failures = name, list(failures)

    async def prepare(self):
        pass

    async def complete(self, request, emit):
        if self.failures:
            raise self.failures.pop(0)
        return AIMessage(self.name)


class Rig:
    def __init__(self, *failures, **settings):
        self.now, self.waits = 0.0, []
        endpoints = [Flaky(name, own) for name, own in zip(("primary", "fallback"), failures, strict=False)]
        plan = ModelPlan((Credential("a", "openai", "m"),), "test", **settings)
        self.failover = Failover(endpoints, plan, lambda: self.now, self.sleep)

    async def sleep(self, seconds):
        self.waits.append(seconds)
        self.now += seconds

    async def ask(self):
        return (await self.failover.complete(Request([]), ignore)).text


@pytest.mark.parametrize("position", range(4))
async def test_the_fallback_answers_whatever_the_order(position):
    failures = [TIMEOUT] * 3
    failures.insert(position, LIMITED)
    rig = Rig(failures, [])
    assert await rig.ask() == "fallback"
    assert len(rig.waits) == 3
    assert position == 3 or rig.waits.pop(position) == 5
    assert all(earlier < later for earlier, later in itertools.pairwise(rig.waits))


async def test_retries_share_one_deadline_and_end_in_one_message():
    rig = Rig([LIMITED] * 99, [LIMITED] * 99, timeout=22, max_retries=50)
    with pytest.raises(errors.ModelUnavailable, match=r"^Every model failed\. slow down \| slow down$"):
        await rig.ask()
    assert rig.waits == [5] * 4


@pytest.mark.parametrize("failure", [errors.ModelAccessDenied("no"), errors.ModelRateLimited("wait", retry_after=60)])
async def test_a_denial_or_a_long_wait_moves_on_at_once(failure):
    rig = Rig([failure], [])
    assert (await rig.ask(), rig.waits) == ("fallback", [])


@pytest.mark.parametrize("kind", [errors.ModelRequestInvalid, errors.ModelRequestTooLong, errors.ModelError])
async def test_a_bad_request_goes_nowhere_else(kind):
    with pytest.raises(kind):
        await Rig([kind("bad")], []).ask()


async def test_fails_back_by_count_and_by_time():
    rig = Rig([TIMEOUT], [], max_retries=0, failback_request_count=2)
    assert [await rig.ask() for _ in range(3)] == ["fallback", "fallback", "primary"]
    rig = Rig([TIMEOUT], [], max_retries=0)
    assert [await rig.ask() for _ in range(2)] == ["fallback", "fallback"]
    rig.now += 600
    assert await rig.ask() == "primary"


async def test_a_silent_primary_leaves_time_for_another_model_at_the_same_endpoint(connect, model):
    chat = connect(model.url, models=["primary", "fallback"], plan={"timeout": 2, "max_retries": 3})
    step = says("Here.", models={"primary": {"cut": 1, "stall": 60}})
    assert (await respond(chat, [HumanMessage(script(step))], [], ignore)).text == "Here."


async def test_a_stream_that_stalls_midway_is_not_sent_elsewhere(connect, model):
    chat = connect(model.url, models=["primary", "fallback"], plan={"timeout": 1.5})
    with pytest.raises(errors.ModelUnavailable, match="timed out"):
        await respond(chat, [HumanMessage(script({"words": 5, "cut": 3, "stall": 60}))], [], ignore)
    assert len(model.bodies) == 1
