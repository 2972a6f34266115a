"""Lets a higher app add a fragment of its own to a pending Candidate's page."""

from collections import defaultdict

# For each family, names of URLs that take a scope id and a Candidate id.
PANELS: defaultdict[str, list[str]] = defaultdict(list)


def register_panel(family: str, url_name: str) -> None:
    PANELS[family].append(url_name)
