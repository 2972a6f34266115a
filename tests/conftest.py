pytest_plugins = [
    "tests.support.services",
    "tests.support.browser",
    "tests.support.cast",
]
