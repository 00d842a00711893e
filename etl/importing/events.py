"""The words that apps use for what a user did to a recipe."""

import re
from collections.abc import Mapping

from foodchi.db.writing.stars import StarState
from foodchi.etl.importing.settings import Meaning

IGNORED = -1
STATES: Mapping[Meaning, int] = {
    "like": StarState.STARRED,
    "dislike": StarState.DISLIKED,
    "remove": StarState.REMOVED,
    "ignore": IGNORED,
}

_KEPT = "(liked?|fav|favou?rited?|star(red)?|saved?|bookmark(ed)?|pin(ned)?|loved?|collect(ed)?)"
_USUAL: Mapping[Meaning, str] = {
    "like": f"(add)?{_KEPT}(added)?|cook(ed)?|made|add(ed)?|upvoted?|thumbs?up|rated?|rating|review(ed)?|"
    "收藏|点赞|喜欢|做过|评分",
    "dislike": "disliked?|hated?|downvoted?|thumbs?down|notinterested|不喜欢|踩",
    "remove": f"(un|remove|delete){_KEPT}|{_KEPT}(removed|deleted)|removed?|deleted?|取消(收藏|点赞)",
    "ignore": "(page)?view(ed)?|read|seen|visit(ed)?|click(ed)?|open(ed)?|impression|search(ed)?|"
    "浏览|点击|查看",
}


def word(text: str) -> str:
    """An event without its case and punctuation. A number keeps its sign."""
    return re.sub(r"(?!^-\d)[\W_]", "", text.casefold()) or text


def usual_meaning(text: str) -> Meaning | None:
    """`recipe_saved` means what `saved` does."""
    bare = re.sub("^recipe|recipe$", "", word(text))
    return next((meaning for meaning, words in _USUAL.items() if re.fullmatch(words, bare)), None)
