"""How titles are mapped."""

from foodchi.settings import Settings


class EtlSettings(Settings):
    pass
