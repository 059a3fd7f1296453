"""A set-up that passes `doctor` answers its first message. One run checks several models, to save start-up time."""

from support.command import Command


def line_on(finished, name):
    (line,) = (line for line in finished.stdout.splitlines() if f" Model {name}:" in line)
    return line


async def test_doctor_sends_what_a_turn_sends_and_fails_where_a_turn_would(bot, serve, tmp_path_factory):
    healthy, responses = await serve("openai", "gpt-5.4"), await serve("responses")
    no_tools, no_results = await serve("openai", "gpt-6-astra"), await serve("vllm", takes_results=False)
    models = {
        "responses": responses.settings(api="responses"),
        "notools": no_tools.settings(api="chat"),
        "noresults": no_results.settings(),
        "key": healthy.settings(api_key="sk-wrong"),
        "name": healthy.settings(model="typo"),
        "address": healthy.settings(api_base=f"{healthy.url}/wrong"),
    }
    command = Command(tmp_path_factory.mktemp("doctor"), "", agents=healthy.settings(models=models))
    finished = await command.run("doctor")
    verdicts = {name: line_on(finished, name).split()[0] for name in ("default", *models)}
    assert verdicts == dict.fromkeys(models, "FAIL") | {"default": "ok", "responses": "ok"}
    assert finished.code == 1
    for name, setting in {"key": "api_key", "name": "bot.agents.models.name.model", "address": "api_base"}.items():
        assert setting in line_on(finished, name)

    checks = [request for vendor in (healthy, responses) for request in vendor.requests if request.results]
    assert [request.body["stream"] for request in checks] == [True, True]
    await bot.start(agents=healthy.settings(models=models))
    await bot.hear("hi")
    assert [sorted(request.tools) for request in checks] == [sorted(healthy.last.tools)] * 2
