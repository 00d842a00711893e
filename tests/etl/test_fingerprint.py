import pytest

from foodchi.etl import fingerprint as module
from foodchi.etl.dishes import rules
from foodchi.etl.fingerprint import fingerprint


def digest(path, text):
    path.write_text(text, encoding="utf-8")
    return fingerprint([path], [])


def test_comments_and_layout_do_not_count_but_code_and_words_do(tmp_path):
    code, words = tmp_path / "a.py", tmp_path / "a.txt"
    plain = digest(code, "class A:\n    def f(self):\n        return 1\n")
    assert plain == digest(code, '"""A."""\n\nclass A:  # B\n  def f(self):\n    """C."""\n    return (1)\n')
    assert plain != digest(code, "class A:\n    def f(self):\n        return 2\n")
    assert digest(words, "soup\n") == digest(words, "# Forms.\n\nsoup\n") != digest(words, "stew\n")


@pytest.mark.parametrize("library", ["opencc", "pypinyin"])
def test_upgrading_a_library_changes_the_mappings_fingerprint(library, monkeypatch):
    monkeypatch.setattr(rules, "_installed", rules._installed.__wrapped__)
    before, real = rules.Rules().fingerprint(), module.version
    monkeypatch.setattr(module, "version", lambda name: "99" if name == library else real(name))
    assert rules.Rules().fingerprint() != before
