import pytest

from examples.recipes import approval as recipe

PAID = ["paid expense 7"]


def asked(*people):
    return [f"asked {person} about expense 7" for person in people]


@pytest.fixture
def result(rig, printed):
    result = recipe.submit(7, ["a", "b", "c"], "director")
    rig.drain()
    assert printed() == asked("a", "b", "c")
    return result


def vote(rig, **votes):
    for voter, approve in votes.items():
        recipe.cast_vote(7, voter, approve)
    rig.drain()


def test_a_double_click_and_a_strangers_vote_make_no_quorum(rig, result, printed):
    vote(rig, a=True, stranger=True)
    vote(rig, a=True, b=False)
    assert rig.get(result).status == "waiting"
    vote(rig, c=True)
    assert rig.get(result).result is True
    assert printed() == PAID


def test_two_refusals_end_it_unpaid(rig, result, printed):
    vote(rig, a=False, c=False)
    assert rig.get(result).result is False
    assert printed() == []


def test_the_silent_are_reminded_every_two_days_and_the_director_after_seven(rig, result, printed):
    rig.advance("1d")
    vote(rig, a=True)
    days = {}
    for day in range(2, 9):
        rig.advance("1d")
        if lines := printed():
            days[day] = lines
    assert days == {**dict.fromkeys((2, 4, 6), asked("b", "c")), 7: asked("director")}
    vote(rig, b=True)
    assert rig.get(result).status == "waiting"
    vote(rig, director=True)
    assert printed() == PAID


def test_silence_from_everyone_is_a_refusal(rig, result):
    rig.advance("7d")
    rig.advance("3d")
    assert rig.get(result).result is False


@pytest.mark.parametrize(("day", "status"), [("5d", "completed"), ("8d", "waiting")])
def test_votes_count_by_when_they_were_sent_though_no_worker_ran(rig, result, day, status):
    rig.skip(day)
    recipe.cast_vote(7, "a", True)
    recipe.cast_vote(7, "b", True)
    rig.advance("4d")
    assert rig.get(result).status == status


def test_a_withdrawal_cancels(rig, result, printed):
    vote(rig, a=True)
    recipe.withdraw(7)
    vote(rig, b=True)
    assert rig.get(result).status == "cancelled"
    assert printed() == []


def test_a_withdrawal_during_the_payment_is_too_late(rig, result, monkeypatch):
    def pay(*_):
        recipe.withdraw(7)
        rig.deliver(rig.queue.pop())

    monkeypatch.setattr(recipe, "pay", pay)
    vote(rig, a=True, b=True)
    assert rig.get(result).result is True
