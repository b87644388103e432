import os
import subprocess
import sys

import pytest

from tests.dashboard.visitor import Visitor

PAGES = ["", "events", "execution?id=guarded", "value?id=guarded&name=arguments"]
ACTIONS = ["cancel?id=guarded", "retry?id=guarded", "send?id=guarded&key=ok"]
ACTIONS += ["verify?id=guarded", "delete?id=guarded", "delete-event?seq=1", "delete-many"]
ACTIONS += ["pass-on?id=guarded"]
PAYLOAD = {"payload": '{"order": {"id": 1}}'}


@pytest.fixture(autouse=True)
def _nothing_changes(mounted, standalone):
    shops = mounted.shop, standalone.shop
    for shop in shops:
        shop.start("shop.approval", "guarded", 1)
    yield
    assert [shop.get("guarded").status for shop in shops] == ["waiting", "waiting"]


def csrf_field(visitor):
    return visitor.get("execution", id="guarded").form("cancel")[1]


def test_a_stranger_is_sent_to_log_in(mounted):
    for address in PAGES + ACTIONS:
        page = Visitor(mounted.root).request("POST" if address in ACTIONS else "GET", address)
        assert page.status == 302
        assert page.headers["Location"].startswith("/accounts/login/?next=/ops/durable/")


def test_viewing_takes_both_staff_status_and_the_permission(mounted):
    for address in PAGES:
        users = mounted.customer, mounted.staff, mounted.blind, mounted.viewer
        assert [user.get(address).status for user in users] == [403, 403, 403, 200]


def test_a_viewer_is_offered_no_action_and_can_take_none(mounted):
    assert list(mounted.viewer.get("execution", id="guarded").forms) == ["/ops/durable/"]
    fields = {**csrf_field(mounted.operator), **PAYLOAD}
    for user in mounted.viewer, mounted.blind, mounted.customer:
        user.cookies["csrftoken"] = mounted.operator.cookies["csrftoken"]
        assert [user.request("POST", each, fields).status for each in ACTIONS] == [403] * len(
            ACTIONS
        )


@pytest.mark.parametrize("address", ACTIONS)
def test_an_action_takes_a_post_from_our_own_form(mounted, standalone, address):
    for visitor in mounted.operator, standalone.visitor:
        fields = {**csrf_field(visitor), **PAYLOAD}
        assert visitor.get(address).status == 405
        assert visitor.request("POST", address, PAYLOAD).status == 403
        wrong = {**fields, "csrfmiddlewaretoken": "a" * 64}
        assert visitor.request("POST", address, wrong).status == 403
        assert visitor.request("POST", address, fields, Origin="http://other.test").status == 403


def test_a_stale_form_says_that_nothing_was_done_and_leads_back(mounted):
    fields = {**csrf_field(mounted.operator), "csrfmiddlewaretoken": "a" * 64}
    page = mounted.operator.request("POST", "cancel?id=guarded", fields)
    assert (page.status, "Nothing was done" in page.text) == (403, True)
    assert page.links("execution?") == ["/ops/durable/execution?id=guarded"]


def test_only_a_mounted_dashboard_links_to_its_site(mounted, standalone):
    for user in mounted.viewer, mounted.staff:
        assert user.get().links(id="site") == ["/"]
    assert standalone.visitor.get().links(id="site") == []


def test_an_operators_cancel_names_them(mounted):
    mounted.shop.start("shop.approval", "doomed", 2)
    page = mounted.operator.get("execution", id="doomed")
    assert page.links("flower") == ["/flower/", "/flower/task/doomed"]
    assert "Cancelled." in mounted.operator.submit(page.form("cancel")).text
    assert "by operator" in mounted.shop.get("doomed").error.message


def test_a_send_is_matched_at_once_despite_atomic_requests(mounted):
    mounted.shop.start("shop.approval", "atomic", 1)
    form = mounted.operator.get("execution", id="atomic").form("send")
    assert "was delivered" in mounted.operator.submit(form, **PAYLOAD).text


def test_the_projects_locale_does_not_reach_the_drawing(mounted):
    elements = mounted.viewer.get("execution", id="guarded").elements
    [bar] = [attrs for tag, attrs in elements if tag == "rect"]
    assert float(bar["x"].rstrip("%")) + float(bar["width"].rstrip("%")) == pytest.approx(100)


def test_the_permissions_upset_no_management_command(mounted):
    code = (
        "import django; django.setup(); from django.core.management import call_command as run; "
        "run('check', '--fail-level=WARNING'); run('makemigrations', '--check', '--dry-run'); "
        "run('remove_stale_contenttypes', '--no-input'); run('dumpdata'); run('dumpdata', '--all')"
    )
    env = {**os.environ, **mounted.env}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert b"act_on_dashboard" in done.stdout


def test_the_standalone_server_needs_its_token(standalone):
    stranger = Visitor(standalone.root)
    fields = {**csrf_field(standalone.visitor), **PAYLOAD}
    assert {stranger.get(address).status for address in PAGES} == {403}
    assert {stranger.request("POST", each, fields).status for each in ACTIONS} == {403}
    assert {stranger.get(token=token).status for token in ("", "wrong", "é")} == {403}
    assert not stranger.cookies
    stranger.cookies = dict.fromkeys(standalone.visitor.cookies, "wrong")
    assert stranger.get().status == 403
    assert standalone.log.read_text().count("token=") == 1


def test_the_standalone_server_answers_only_to_loopback_names(standalone):
    hosts = {"localhost:9": 200, "other.test": 400, "127.0.0.1.other.test": 400, "": 400}
    assert standalone.root.startswith("http://127.0.0.1:")
    assert {h: standalone.visitor.request("GET", "", Host=h).status for h in hosts} == hosts


@pytest.mark.parametrize("logging_setup", ["pass", "import logging; logging.basicConfig()"])
def test_a_projects_app_is_served_standalone_and_logs_an_action_once(mounted, serve, logging_setup):
    env = {**mounted.env, "PROJECT_HOSTS": "shop.test"}
    site = serve(f"{logging_setup}; from tests.dashboard.project import app", **env)
    name = mounted.shop.start("shop.approval", f"logged-{len(logging_setup)}", 3)
    site.visitor.submit(site.visitor.get("execution", id=name).form("cancel"))
    assert mounted.shop.get(name).status == "cancelled"
    assert site.log.read_text().count(f"asked to cancel '{name}'") == 1
