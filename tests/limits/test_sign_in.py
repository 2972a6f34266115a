import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from artifacts.actions.members import remove_member, set_role
from artifacts.actions.people import holder_of_link, invite, redeem_link, reissue_invitation, reset_password
from artifacts.errors import Forbidden, NotFound
from artifacts.models import Role, Token, User
from tests.support import build
from tests.support.cast import PASSWORD, Api, error_of, signed_in


def sign_in(address, password=PASSWORD, username="owner", **fields):
    form = {"username": username, "password": password, **fields}
    return Client(REMOTE_ADDR=address).post("/login/", form)


def test_guessing_locks_out_one_address_for_a_while(admin, reviewer):
    statuses = [sign_in("192.0.2.1", "guess", note="\0").status_code for _ in range(10)]
    locked = sign_in("192.0.2.1")

    assert statuses == [200] * 9 + [429]
    assert (locked.status_code, locked["Retry-After"]) == (429, "900")
    assert "guess" not in str(list(AccessAttempt.objects.values()))
    assert sign_in("192.0.2.2").status_code == 302
    assert sign_in("192.0.2.1", username="reviewer").status_code == 302
    assert sign_in("192.0.2.1").status_code == 429
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in("192.0.2.1").status_code == 302


def test_one_network_cannot_try_many_names(admin, settings):
    settings.AUTH_FAILURES_PER_MINUTE = 3
    assert [sign_in("2001:db8::1").status_code for _ in range(4)] == [302] * 4

    statuses = [sign_in(f"2001:db8::{number}", username=f"name{number}").status_code for number in range(4)]

    assert statuses == [200, 200, 200, 429]
    assert sign_in("2001:db8:1::1").status_code == 302


def test_removal_ends_an_open_session_and_a_token_at_once(admin, reviewer):
    browser, api, candidate = signed_in(reviewer), Api.of(reviewer), build.pending(admin)
    assert browser.get(candidate.get_absolute_url()).status_code == api("candidates/list").status_code == 200

    remove_member(admin, reviewer.user)

    assert browser.get(candidate.get_absolute_url()).status_code == 404
    approval = api("candidates/approve", candidate_id=candidate.pk, expected_version=1)
    assert error_of(approval) == error_of(api("candidates/list")) == (404, "scope_not_found")


def parts(link):
    _, person_id, key = link.strip("/").split("/")
    return int(person_id), key


@pytest.fixture
def link(admin):
    return invite(admin, username="new", full_name="", role=Role.VIEWER)


def test_a_new_invitation_ends_the_lost_one_and_survives_a_reload(admin, link):
    browser, (person_id, _) = signed_in(admin), parts(link)
    path = f"/scopes/{admin.scope.pk}/settings/members/{person_id}/reinvite/"
    assert path in browser.get(f"/scopes/{admin.scope.pk}/settings/members/").text

    new = re.search(r"/welcome/[^<]+", browser.post(path, {"csrfmiddlewaretoken": "a"}).text)[0]
    browser.post(path, {"csrfmiddlewaretoken": "a"})

    assert holder_of_link(*parts(new)).username == "new"
    with pytest.raises(NotFound):
        holder_of_link(*parts(link))


@pytest.mark.parametrize("change", ["used", "reset", "staff", "shared", "moved"])
def test_an_invitation_is_not_a_way_into_an_account(admin, stranger, link, change):
    person = User.objects.get(username="new")
    match change:
        case "used":
            redeem_link(*parts(link), password=PASSWORD)
        case "reset":
            Client().post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
            reset_password(User.objects.create_superuser("root"), person)
        case "staff":
            User.objects.filter(pk=person.pk).update(is_staff=True)
        case "shared":
            set_role(stranger, person, Role.VIEWER)
        case "moved":
            remove_member(admin, person)
            set_role(stranger, person, Role.VIEWER)

    for access in (admin, stranger):
        with pytest.raises(Forbidden):
            reissue_invitation(access, person)


@pytest.mark.parametrize("path", ["/account/tokens/", "{}/agents/", "{}/connect/"])
def test_reloading_makes_no_second_token(admin, path):
    browser, path = signed_in(admin), path.format(f"/scopes/{admin.scope.pk}/settings")

    def fill_in():
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
        return {"csrfmiddlewaretoken": token, "name": "laptop", "kind": "codex"}

    form = fill_in()
    browser.post(path, form)

    assert "already sent" in browser.post(path, form, follow=True).text
    assert Token.objects.count() == 1
    browser.post(path, fill_in())
    assert Token.objects.count() == 2
