"""Running an experiment. Unlike replay, this needs the database and a model."""
