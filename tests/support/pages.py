"""A signed-in browser that fails the test on any script error or breach of the content security policy."""

import pytest
from django.conf import settings
from django.urls import reverse

from tests.support.cast import signed_in


@pytest.fixture
def visit(live_server, new_context):
    """`visit(access, "inbox")` opens a page of that person's scope, in a browser of their own."""
    problems = []

    def open_page(access, url_name="inbox", *args, query=None, **browser_options):
        context = new_context(**{"base_url": live_server.url, **browser_options})
        session = signed_in(access).cookies[settings.SESSION_COOKIE_NAME]
        context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda note: "Content Security Policy" in note.text and problems.append(note.text))
        page.on("response", lambda response: response.status >= 500 and problems.append(response.url))
        page.goto(reverse(url_name, args=[access.scope.pk, *args], query=query))
        return page

    yield open_page
    assert not problems
