import pytest

from artifacts.reading import read
from tests.support import build


@pytest.mark.parametrize(
    ("report", "title"),
    [
        (
            {"invoked": "true", "validation": "failed", "outcome": "failure"},
            "Skill invoked: validation failed, outcome failure",
        ),
        ({"selected": True, "invoked": "false"}, "Skill selected, not invoked"),
        ({"selected": True, "invoked": "unknown"}, "Skill selected, use unknown"),
        ({"selected": False, "invoked": "false"}, "Skill offered, not selected"),
    ],
)
def test_a_usage_report_is_titled_by_what_came_of_the_skill(reviewer, agent, report, title):
    skill = build.approved(reviewer, build.skill())

    assert read(build.use(agent, skill, **report)).title == title
