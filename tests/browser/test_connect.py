import shlex

from playwright.sync_api import expect

from tests.support.cast import Api


def test_from_an_empty_inbox_to_a_connected_agent(visit, admin, live_server):
    page = visit(admin, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Connect an agent").click()
    page.get_by_label("Codex").check()
    page.get_by_role("button", name="Get the command").click()
    expect(page.get_by_text("/hooks")).to_be_visible()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    *command, token = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert command == ["powercontext", "connect", "codex", "--url", live_server.url, "--token"]

    agent = Api(token, admin.scope.pk)
    agent.send("POST", "scope-bindings/resolve", {})
    expect(page.get_by_text("The token works.")).to_be_visible(timeout=10_000)
    agent("context/prepare", query="Fix the build")
    expect(page.get_by_text("codex is connected.")).to_be_visible(timeout=10_000)
