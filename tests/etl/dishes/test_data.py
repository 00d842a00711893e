"""The shipped files, and how they do on real titles."""

import csv
import gzip
from collections import Counter

import pytest

from benchmarks.mapping_accuracy import pair_scores, reference, scores
from foodchi.etl.dishes import vocabulary
from foodchi.etl.dishes.dictionary import shipped
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import fold, is_chinese


def test_the_dictionary_is_large_bilingual_and_unambiguous():
    assert len(shipped()) >= 1500
    assert all(is_chinese(e.name_zh or "菜") and e.name_en.isascii() and e.family for e in shipped())
    spellings = Counter(fold(text) for entry in shipped() for text in (*entry.names, *entry.aliases))
    assert [text for text, count in spellings.items() if count > 1] == []


@pytest.mark.parametrize("language", ["zh", "en"])
def test_every_word_can_be_met_in_a_folded_title(language):
    assert [text for text in vocabulary.load(language) if fold(text) != text] == []


def test_every_chinese_part_has_a_gloss():
    parts = {part for word in vocabulary.load("zh").values() for part in word.parts}
    assert [part.word for part in parts if not (part.gloss and part.gloss.isascii())] == []


def test_pair_scores_count_pairs():
    assert pair_scores(["a", "a", "a", "b", None], ["x", "x", "y", "y", "y"]) == (1 / 4, 1 / 3)


@pytest.mark.realdata
@pytest.mark.parametrize("language", ["zh", "en"])
def test_precision_and_recall_on_labelled_titles(shared_data, language):
    precision, recall = scores(Matcher(), reference(shared_data, language))
    assert precision >= 0.85 and recall >= 0.70


@pytest.mark.realdata
def test_nine_in_ten_real_chinese_titles_get_a_dish(shared_data):
    matcher = Matcher()
    with gzip.open(shared_data / "titles" / "titles_zh.csv.gz", "rt", encoding="utf-8") as file:
        dishes = [matcher.match(row["title"]).dish for row in csv.DictReader(file)]
    assert dishes.count(None) <= 0.1 * len(dishes)
