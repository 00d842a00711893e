"""The `[serve]` section of the config."""

import ipaddress

from pydantic import Field, SecretStr, field_validator

from foodchi.settings import Settings

_MIN_TOKEN_LENGTH = 16


class ServeSettings(Settings):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    token: SecretStr | None = None
    allowed_hosts: tuple[str, ...] = ()
    """Names besides this machine's own that the Host header may hold, such as a reverse proxy's."""

    @field_validator("token")
    @classmethod
    def _hard_to_guess(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and len(token.get_secret_value()) < _MIN_TOKEN_LENGTH:
            raise ValueError(f"use {_MIN_TOKEN_LENGTH} characters or more, as from `openssl rand -hex 24`")
        return token


def is_loopback(host: str) -> bool:
    """Judged from the text alone: what a name resolves to can be changed by whoever owns it."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
