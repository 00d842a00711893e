from foodchi.etl.dishes.memo import Memo


def test_a_value_is_worked_out_once_until_the_memo_fills():
    asked = []
    memo = Memo(lambda key: asked.append(key) or key.upper(), size=2)
    assert [memo[key] for key in "ababca"] == list("ABABCA")
    assert asked == list("abca")
    assert len(memo) == 2
