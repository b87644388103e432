import pytest

from examples.recipes import agent as recipe


@pytest.fixture
def chat(rig):
    return rig.run(recipe.agent, []).id


@pytest.mark.parametrize(
    ("reaction", "said"),
    [
        (lambda rig, chat: recipe.decide(recipe.questions[-1], True), "ran delete on logs"),
        (lambda rig, chat: recipe.decide(recipe.questions[-1], False), "not allowed"),
        (lambda rig, chat: rig.advance("1d"), "not allowed"),
        (lambda rig, chat: recipe.tell(chat, "stop"), "stop"),
    ],
    ids=["yes", "no", "silence", "message"],
)
def test_a_risky_tool_runs_only_after_a_yes(rig, chat, printed, reaction, said):
    recipe.tell(chat, "delete logs")
    rig.drain()
    recipe.decide("another call", True)
    rig.drain()
    assert printed() == ["May I delete logs?"]
    reaction(rig, chat)
    recipe.decide(recipe.questions[-1], True)
    rig.drain()
    assert printed() == [f"Noted: {said}"]
    ran = any(step.key.startswith("tool-") for step in rig.get(chat).steps)
    assert ran == said.startswith("ran")


def test_a_quiet_chat_ends(rig, chat):
    rig.advance("7d")
    assert rig.get(chat).status == "completed"


def test_messages_stream_in_across_fresh_starts_and_tokens_never_repeat(rig, chat, monkeypatch):
    unsent = [f"search {i}" for i in range(30)]
    sent, tokens, seen = list(unsent), [], []

    def send_one():
        if unsent:
            recipe.tell(chat, unsent.pop(0))
            rig.deliver(rig.queue.pop())  # Matched at once, so it lies unread in the stream.

    def use_tool(call, token):
        tokens.append(token)
        send_one()
        return "found"

    def shorten(whole):
        rig.effect("shorten")
        send_one()
        return whole

    def think(whole, think=recipe.think):
        seen[:] = [line["text"] for line in whole if line["role"] == "user"]
        return think(whole)

    for stand_in in (use_tool, shorten, think):
        monkeypatch.setattr(recipe, stand_in.__name__, stand_in)
    monkeypatch.setattr(recipe, "MOST_KEYS", 10)
    send_one()
    rig.drain()
    assert seen == sent
    assert rig.ran["shorten"] > 3
    assert len(set(tokens)) == len(tokens) > rig.ran["shorten"]
