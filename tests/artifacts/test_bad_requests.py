import pytest
from django.db import OperationalError, connection

from powercontext.api import api as ninja_api
from tests.support.cast import error_of
from tests.support.problems import problem_of

BODIES = {
    "empty": (b"", "missing"),
    "not JSON": (b"scope_id=1", "json_invalid"),
    "cut short": (b'{"scope_id": "a', "json_invalid"),
    "not UTF-8": (b'{"scope_id": "\xff"}', "json_invalid"),
    "half a surrogate pair": (b'{"scope_id": "\\ud800"}', "json_invalid"),
    "NaN": (b'{"scope_id": NaN}', "json_invalid"),
    "deep": (b"[" * 100_000 + b"]" * 100_000, "json_invalid"),
    "a list": (b"[]", "model_type"),
    "null": (b"null", "model_type"),
}


def post(api, body, route="/v1/sources/content", method="POST"):
    return api.client.generic(method, route, body, "application/json", headers={"webhook-id": "1"})


def with_metadata(api, value):
    return f'{{"scope_id": "{api.scope_id}", "source_id": "a", "content": "a", "metadata": {{"k": {value}}}}}'


@pytest.mark.parametrize("name", BODIES)
def test_every_route_refuses_an_unreadable_body(api, name):
    body, reason = BODIES[name]
    problems = {
        problem_of(post(api, body, path.replace("{scope_id}", api.scope_id), method.upper()))
        for path, methods in ninja_api.get_openapi_schema()["paths"].items()
        for method, operation in methods.items()
        if "requestBody" in operation
    }

    # The webhook reads its own body, to check its signature, and calls an empty one invalid JSON.
    assert {("body", reason)} <= problems <= {("body", reason), ("body", "json_invalid")}


def test_an_oversized_body_is_told_the_limit(api):
    response = post(api, b" " * (4 * 1024 * 1024 + 1))

    assert error_of(response) == (413, "request_too_large")
    assert "4,194,304 bytes" in response.json()["error"]["message"]


def test_metadata_that_parses_is_stored_or_refused_by_name(api):
    assert problem_of(post(api, with_metadata(api, "1e999"))) == ("metadata", "finite_number")
    assert post(api, with_metadata(api, "[" * 190 + "9" * 4000 + "]" * 190)).status_code == 202


def test_every_problem_is_listed_without_quoting_the_input(api):
    response = api("sources/content", content=["hunter2"], colour="hunter2")

    problems = [(each["field"], each["reason"]) for each in response.json()["error"]["details"]["errors"]]
    assert problems == [("source_id", "missing"), ("content", "string_type"), ("colour", "extra_forbidden")]
    assert b"hunter2" not in response.content


def test_a_wrong_method_or_path_gets_the_usual_error_shape(api):
    response = api.get("candidates/approve")

    assert (error_of(response), response["Allow"]) == ((405, "method_not_allowed"), "POST")
    assert api("no/such/route").json() == {
        "error": {"code": "route_not_found", "message": "No such route.", "details": None}
    }


def test_a_scope_is_never_created_by_using_it(api):
    assert error_of(api("sources/content", scope_id="new", source_id="a", content="a")) == (
        404,
        "scope_not_found",
    )


def test_a_lost_database_is_a_503_that_clients_can_retry(api):
    def refuse(*arguments):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(refuse):
        response = api("candidates/list")

    assert (response.status_code, response.json()["error"]["code"]) == (503, "database_unavailable")
