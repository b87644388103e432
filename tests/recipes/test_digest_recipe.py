from examples.recipes.digest import Notice, notify


def test_each_user_gets_one_mail_a_while_after_the_first_notice(rig, printed):
    for user, text in [(1, "a"), (2, "b"), (1, "c")]:
        notify.delay(Notice(user=user, text=text))
    rig.advance("14m")
    assert printed() == []
    rig.advance("1m")
    assert sorted(printed()) == ["to 1: a; c", "to 2: b"]


def test_a_flood_is_spread_over_days_and_loses_nothing(rig, printed):
    for number in range(100):
        notify.delay(Notice(user=1, text=str(number)))
    rig.drain()
    today = printed()
    assert len(today) == 4
    rig.advance("1d")
    texts = [text for line in today + printed() for text in line.removeprefix("to 1: ").split("; ")]
    assert texts == [str(number) for number in range(100)]
