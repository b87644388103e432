import pytest

from celery_durable import send_event
from examples.recipes import dunning as recipe


@pytest.fixture(autouse=True)
def _no_good_cards():
    recipe.good_cards.clear()


def test_a_backlog_of_invoices_keeps_to_the_providers_rate(rig, printed, monkeypatch):
    # A window so long that the time which the test takes does not count.
    monkeypatch.setattr(recipe, "PROVIDER", recipe.Limit("slow-provider", rate="10/h"))
    recipe.good_cards.update(range(25))
    results = [recipe.dun.delay("acme", invoice) for invoice in [*range(25), 24]]
    counts = []
    for _ in range(3):
        rig.advance("61m")
        counts.append(len(printed()))
    assert (counts, {each.get() for each in results}) == ([10, 10, 5], {"paid"})


def test_a_card_that_never_works_is_suspended_and_can_be_dunned_again(rig, printed):
    result = rig.run(recipe.dun, "acme", 7)
    for pause in ("1d", "3d", "5d"):
        assert printed() == ["invoice 7: declined", "invoice 7: reminded"]
        rig.advance(pause)
    assert (result.get(), printed()[-1]) == ("suspended", "invoice 7: suspended")
    assert rig.run(recipe.dun, "acme", 7).id != result.id


def test_an_invoice_that_is_settled_some_other_way_is_charged_no_more(rig, printed):
    result = rig.run(recipe.dun, "acme", 7)
    printed()
    send_event.delay("invoice.settled", {"invoice": 7})
    rig.advance("30d")
    assert (rig.get(result).status, printed()) == ("cancelled", [])
