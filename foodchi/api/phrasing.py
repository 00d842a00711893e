"""Rewrites a message for a Python caller: `--level dish` as `level="dish"`, `foodchi etl` as `db.etl()`.

Messages are written once, for the command line. The Python names come from the methods' own signatures, so
a flag or a command that Python lacks is left as it is.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Literal, get_args, get_origin

_KEYWORD_OF_FLAG = {"tag": "tags", "list": "list_name"}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)"""
_NEXT_WORDS = rf"(?P<word>{_QUOTED}|[^\s`]*[^\s`.,;:)])(?P<more>(?: or [a-z]+\b)*)"
_FLAG = rf"(?<![\w/=-])--(?P<flag>[a-z][a-z-]*)(?: (?!--){_NEXT_WORDS})?"
_COMMAND = r"`foodchi (?P<command>[a-z][a-z -]*?)(?P<flags>(?: --[^`]*)?)`"
# The word after a flag is its value if it is quoted, a placeholder, a number, a pair or an address.
_LOOKS_LIKE_A_VALUE = re.compile(r"""['"]|[A-Z]+$|auto$|.*[\d=/]""")


class Phrasing:
    """`methods` are by command name. Where two share a keyword, the type in `called` counts."""

    def __init__(self, methods: Mapping[str, Callable[..., object]], called: Callable[..., object]) -> None:
        self._methods = methods
        self._types = {
            name: parameter.annotation
            for method in [*methods.values(), called]
            for name, parameter in inspect.signature(method).parameters.items()
        }

    def __call__(self, message: str) -> str:
        return re.sub(f"{_QUOTED}|{_COMMAND}|(?P<other>`foodchi [^`]*`)|{_FLAG}", self._rewrite, message)

    def _rewrite(self, found: re.Match[str]) -> str:
        if found["flag"]:
            return self._argument(found)
        if method := self._methods.get(found["command"]):
            arguments = [self._argument(flag, in_call=True) for flag in re.finditer(_FLAG, found["flags"])]
            return f"`db.{method.__name__}({', '.join(arguments)})`"
        return found[0]

    def _argument(self, found: re.Match[str], *, in_call: bool = False) -> str:
        name, word = _KEYWORD_OF_FLAG.get(found["flag"], found["flag"].replace("-", "_")), found["word"]
        if name not in self._types:
            return found[0]
        if found.start() == 0 and found.string[found.end() :].startswith(":"):
            return name
        kinds = (self._types[name], *get_args(self._types[name]))
        rest = f" {word}{found['more']}" if word else ""
        if bool in kinds:
            return f"{name}=True{rest}"
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        if word and (in_call or word in choices or _LOOKS_LIKE_A_VALUE.match(word)):
            is_bare = word[0] in "'\"" or int in kinds or float in kinds
            more = re.sub(
                r"\w+", lambda each: f'"{each[0]}"' if each[0] in choices else each[0], found["more"]
            )
            return f"{name}={word}{more}" if is_bare else f'{name}="{word}"{more}'
        return f"`{name}=`{rest}"
