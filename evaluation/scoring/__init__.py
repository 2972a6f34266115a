"""Blinded scoring of an experiment's proposals. Only `access` and `views` need Django."""
