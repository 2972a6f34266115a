from playwright.sync_api import expect

from artifacts.actions.sources import capture
from review.actions import comment, reject
from tests.support import build

MARKUP = (
    '"></textarea><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
    '<b id="planted" hx-get="/" hx-trigger="load">{{ 7|add:7 }}</b>'
    " [link](javascript:window.ran=1) ![i](/x.png) `<img src=x>`"
)


def test_markup_in_every_field_stays_text(visit, reviewer, agent):
    sources = [
        build.task(agent, MARKUP, objective=MARKUP, command=MARKUP, output=MARKUP),
        capture(agent, "note", MARKUP),
    ]
    everywhere = dict.fromkeys(["situation", "action", "outcome", "lesson"], MARKUP)
    replacement = build.pending(
        agent, build.experience(**everywhere), sources=sources, target=build.approved(reviewer), reason=MARKUP
    )
    skill = build.skill(description=MARKUP, instructions=MARKUP, validation=[MARKUP], metadata={"k": MARKUP})
    rejected = build.pending(agent, skill, sources=sources[:1])
    reject(reviewer, rejected.pk, expected_version=1, reason=MARKUP)
    comment(reviewer, replacement.pk, MARKUP)
    candidates = [replacement, build.pending(agent, skill, sources=sources)]

    page = visit(reviewer)
    urls = [rejected.get_absolute_url()]
    urls += [candidate.get_absolute_url() + path for candidate in candidates for path in ("", "revise/")]
    for url in urls:
        response = page.goto(url)
        assert "default-src 'self'" in response.headers["content-security-policy"]
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("#planted, main img, main script, [href^='javascript:']")).to_have_count(0)
        assert page.evaluate("window.ran") is None


def test_inline_code_hides_its_backticks_unless_they_are_the_change(visit, reviewer, agent):
    target = build.approved(reviewer, build.experience(lesson="Run `make api`", action="Ran make api"))
    build.pending(agent, build.experience(lesson="Run `make api`", action="Ran `make api`"), target=target)
    proposal = visit(reviewer).locator(".proposal")

    expect(proposal.locator(".field-lesson code")).to_have_text("`make api`")
    expect(proposal.locator(".field-lesson .tick").first).to_be_hidden()
    expect(proposal.locator(".field-action .tick").first).to_be_visible()


def test_right_to_left_prose_starts_at_the_right(visit, reviewer, agent):
    build.pending(agent, build.experience(lesson="شغّل `make test` دائما"))
    lesson = visit(reviewer).locator(".proposal .field-lesson dd")

    first, last = lesson.evaluate(
        """(dd) => [[dd.firstChild, 0], [dd.lastChild, dd.lastChild.length - 1]].map(([node, at]) => {
            const letter = new Range();
            letter.setStart(node, at);
            letter.setEnd(node, at + 1);
            return letter.getBoundingClientRect().x;
        })"""
    )

    assert first > last


def test_a_new_word_stands_out_inside_a_flagged_command(visit, reviewer, agent):
    target = build.approved(reviewer, build.experience(lesson="Run `uv sync --frozen`"))
    build.pending(agent, build.experience(lesson="Run `uv sync --locked`"), target=target)
    flagged = visit(reviewer).locator(".proposal .field-lesson mark")

    expect(flagged).to_have_text(["uv sync --", "locked"])
    kept, added = flagged.evaluate_all("(marks) => marks.map((mark) => getComputedStyle(mark).color)")
    assert kept != added
