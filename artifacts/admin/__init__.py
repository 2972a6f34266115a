from artifacts.admin import people, records, scopes

__all__ = ["people", "records", "scopes"]
