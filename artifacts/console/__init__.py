"""What every app's `admin.py` builds on."""

from artifacts.console.base import ScopedAdmin, ScopeFilter
from artifacts.console.sites import site

__all__ = ["ScopeFilter", "ScopedAdmin", "site"]
