import pytest

from celery_durable import executions
from examples.recipes import imports as recipe


@pytest.fixture(autouse=True)
def _empty_crm():
    recipe.contacts.clear()


def test_a_bad_row_is_reported_and_the_others_are_imported(rig, printed):
    assert rig.run(recipe.import_contacts, 1).get(timeout=5) == {"imported": 7, "rejected": 1}
    assert printed() == ["upload 1: line 3: 'user3' is not an address"]
    assert len(recipe.contacts) == 7


def test_in_an_outage_only_five_rows_keep_trying(rig, monkeypatch):
    def down(row, key):
        raise ConnectionError

    with monkeypatch.context() as outage:
        outage.setattr(recipe, "create_contact", down)
        result = rig.run(recipe.import_contacts, 1)
    assert [each.status for each in executions.list(task=recipe.import_contact)] == ["retrying"] * 5
    rig.advance("1m")
    assert result.get(timeout=5) == {"imported": 7, "rejected": 1}
