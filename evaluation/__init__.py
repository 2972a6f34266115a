"""Record, replay and compare Dream attempts, in files. Only `live` and the scoring pages need Django."""
