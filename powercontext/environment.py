"""Everything an operator can set, read once from environment variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="POWERCONTEXT_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("powercontext-inbox"))
    database_url: str | None = Field(None, validation_alias="DATABASE_URL")
    redis_url: str | None = Field(None, validation_alias="REDIS_URL")
    secret_key: SecretStr | None = None
    admin_password: SecretStr | None = None
    debug: bool = False

    model: str | None = None
    model_base_url: str | None = None
    model_api_key: SecretStr | None = None
    evidence_bytes: PositiveInt = 65_536
    incubation_quiet_seconds: PositiveInt = 120
