"""How titles are mapped."""

from typing import Literal

from foodchi.settings import Settings

Method = Literal["parts", "jaro-winkler"]


class EtlSettings(Settings):
    method: Method = "parts"
    """`jaro-winkler` is the Food χ report's method, kept for comparison."""
    only_own: bool = False
    """Whether a title may only be given a dish of the user's dictionary."""
