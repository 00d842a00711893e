import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.etl.dishes.baseline import JaroWinklerMatcher
from foodchi.etl.dishes.describe import describe
from foodchi.etl.dishes.dictionary import Entry, shipped
from foodchi.etl.dishes.explain import explain
from foodchi.etl.dishes.matcher import Matcher
from foodchi.etl.dishes.text import MAX_TITLE_LENGTH, fold

MATCHER = Matcher()


def dish(title):
    return MATCHER.match(title).dish


SAME = {
    "番茄炒蛋": [
        "鸡蛋炒西红柿",
        "蕃茄炒雞蛋",
        "妈妈的番茄🍅炒蛋（超简单）",
        "【快手菜】西红柿炒蛋｜10分钟搞定",
    ],
    "宫保鸡丁": ["超级下饭的宮保雞丁", "宫爆鸡丁②", "小林厨房之宫保鸡丁", "宫保鸡丁好吃到全家多吃两碗饭"],
    "红烧肉": ["不放酱油的红烧肉", "紅燒肉", "红烧肉（附炒糖色的方法）", "红 烧 肉"],
    "戚风蛋糕": ["８寸戚风（不回缩）", "戚风蛋糕的做法", "零失败六寸原味戚风"],
    "抹茶戚风蛋糕": ["抹茶味的戚风", "抹茶 戚风", "戚风蛋糕（抹茶味）", "无奶油抹茶戚风"],
    "南瓜米糊": ["南瓜米糊（破壁机）", "豆浆机版南瓜米糊"],
    "银耳雪梨汤": ["雪梨炖银耳", "冰糖雪耳梨水", "雪梨枸杞银耳糖水"],
    "烤鸡翅": ["烤箱版鸡翅", "香烤翅中"],
    "蚂蚁上树": ["川味蚂蚁上树", "家常蚂蚁上数"],
    "芦笋杏鲍菇": ["芦笋炒杏鲍菇", "杏鲍菇炒芦笋"],
    "菠萝牛肉炒饭": ["凤梨（菠萝）牛肉炒饭", "牛肉粒菠萝蛋炒饭"],
    "香蕉面包": ["超好吃的 banana bread"],
    "macaroni and cheese": ["Mom's best mac 'n' cheese", "MAC & CHEESE", "macaroni and cheese for a crowd"],
    "chocolate chip cookies": [
        "Ginger's chewy chocolate-chip cookie",
        "egg free chocolate chip cookies by Pat",
    ],
    "zucchini bread": ["zuchini bread (bread machine)", "courgette loaf", "zucchini bread, no nuts"],
    "meatloaf": [
        "Linda's fabulous meatloaf",
        "grandmas meatloaf",
        "scrumdiddlyumptious meatloaf",
        "gobsmack your guests meatloaf",
    ],
    "cathead biscuits": ["cathead biscuits", "Mom's cathead biscuits"],
    "肉松蛋糕卷": ["蛋糕卷（肉松）", "肉松的蛋糕卷"],
    "steak marinade": ["marinade for steak", "easy steak marinade"],
    "finnish rice pudding": ["riisipuuro or Finnish rice pudding"],
    "pasta alla gricia": ["pasta alla gricia", "easy pasta alla gricia tonight"],
    "lentil soup": ["vegetarian lentil soup", "vegan lentil soup"],
    "beef stroganoff": ["beef stroganoff with sour cream"],
    "creme brulee": ["Crème Brûlée"],
    "garlic salmon with leeks": ["salmon and leeks in garlic sauce", "easy leek garlic salmon"],
    "ham macaroni and cheese": ["mac and cheese with ham", "ham mac n cheese"],
    "plum pancakes": ["plum pancakes with fig sauce"],
    "slow-cooked rabbit": ["crock pot rabbit", "rabbit (slow cooker)"],
}


@pytest.mark.parametrize("name", SAME)
def test_titles_of_one_dish_get_one_name(name):
    assert {title: dish(title) for title in SAME[name]} == dict.fromkeys(SAME[name], name)


@pytest.mark.parametrize(
    "titles",
    [
        ["红烧肉", "红烧羊肉", "红烧鸭肉", "红烧肉丸"],
        ["戚风蛋糕", "抹茶戚风蛋糕", "红枣戚风蛋糕"],
        ["可乐鸡翅", "可乐鸡饭", "鸡翅", "烤鸡翅", "炸鸡翅"],
        ["土豆炖牛肉", "土豆炒牛肉", "土豆牛肉饼"],
        ["火烧", "火烧云吐司", "吐司"],
        ["咸鸭蛋", "咸鸭蛋蒸豆腐"],
        ["饺子", "饺子馅", "饺子皮", "熊猫饺子"],
        ["蒜苔炒肉", "蒜苗炒肉", "蒜蓉炒肉"],
        ["清蒸鱼", "清蒸瓜子斑鱼", "清蒸老虎鱼"],
        ["coleslaw", "coleslaw dressing", "apple coleslaw"],
        ["cake", "wacky cake", "banana cake", "banana bread"],
        ["chicken salsa", "salsa chicken", "chicken diane", "chicken"],
        ["南瓜饼", "南瓜饼（豆沙馅）", "华夫饼", "糯米华夫饼"],
        ["馒头", "爱心💗馒头", "油条", "噜咕油条"],
        ["biscuits", "cathead biscuits", "cookies", "Christmas cookies"],
        ["apple pie", "deep dish apple pie", "tuna spaghetti", "tuna penne"],
        ["chicken salad", "chicken salad with maple dressing", "beef stew", "ground beef stew"],
        ["peach muffins", "sour cream peach muffins", "peach spice muffins", "upside down peach muffins"],
        ["plum tart", "French plum tart", "plum galette"],
        ["burritos", "vegetarian burritos", "doughnuts", "doughnut holes"],
        ["pheasant stew", "peasant stew"],
        ["banana nut bread", "mango coconut banana nut bread"],
    ],
    ids=lambda titles: titles[0],
)
def test_different_dishes_stay_apart(titles):
    names = [dish(title) for title in titles]
    assert None not in names
    assert len(set(names)) == len(titles), names


@pytest.mark.parametrize(
    "title",
    [
        None,
        "",
        " ",
        "🍰🍰",
        "12345",
        "上班族的减脂便当（第3周）",
        "空气炸锅食谱合集",
        "生姜的保存方法",
        "蛋糕抹面入门",
        "my weekly meal plan",
        "what I ate today",
        "sdfgh",
    ],
)
def test_a_title_that_names_no_dish_gets_none(title):
    assert MATCHER.match(title) == (None, None, "none")


def test_every_dictionary_name_maps_to_itself_even_amid_noise():
    for entry in shipped():
        if entry.name_zh:
            assert dish(entry.name_zh) == dish(f"超好吃的{entry.name_zh}（附视频）") == entry.name_zh
        assert dish(entry.name_en) == entry.name_en


def test_confidence_falls_with_doubt():
    titles = ["番茄炒蛋", "简单的番茄炒蛋", "芦笋炒杏鲍菇", "芦笋炒杏鲍菇嗷呜", "好吃的杏鲍菇"]
    confidences = [MATCHER.match(title).confidence for title in titles]
    assert confidences == sorted(set(confidences), reverse=True)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("番茄炒蛋", ("tomato and egg stir-fry", "fan qie chao dan", "egg")),
        ("抹茶核桃贝果", ("matcha walnut bagels", "mo cha he tao bei guo", "bread")),
        ("香菇萝卜蒸鳕鱼", ("steamed cod with shiitake and radish", "xiang gu luo bo zheng xue yu", "fish")),
        ("garlic salmon with leeks", ("garlic salmon with leeks", None, "fish")),
    ],
)
def test_a_dish_has_an_english_name_pinyin_and_a_family(name, description):
    assert describe(MATCHER, name)[:4] == (name, *description)


def test_the_reason_names_what_was_used_and_left_out():
    reason = explain(MATCHER, "懒人版西红柿炒牛舌").reason
    used, left_out = reason.split("Left out")
    assert "西红柿 (= 番茄)" in used and "牛舌" in used and "懒人 (noise)" in left_out


def test_a_users_dish_is_found_amid_noise_and_can_take_over_a_shipped_one():
    own = [Entry("噜噜饼", "lulu cake", ("咕叽饼",), "snack"), Entry("西红柿炒蛋", None, ("番茄炒蛋",))]
    matcher = Matcher(own)
    assert matcher.match("超简单的咕叽饼").dish == "噜噜饼"
    assert matcher.match("best lulu cakes").dish == "lulu cake"
    assert matcher.match("巧克力咕叽饼").dish == "巧克力噜噜饼"
    assert matcher.names("家常鸡蛋炒番茄") == ["西红柿炒蛋", "tomato and egg stir-fry"]
    assert dish("咕叽饼") != "噜噜饼"


def test_jaro_winkler_takes_the_nearest_name_above_a_half():
    matcher = JaroWinklerMatcher()
    assert matcher.match("宫保鸡丁儿") == ("宫保鸡丁", pytest.approx(0.96), "jaro-winkler")
    assert matcher.match("螣虺").dish is None


def test_only_the_start_of_a_long_title_is_read():
    assert dish("红烧肉" + "，好吃" * 1_000_000 + "抹茶红豆蛋糕卷") == "红烧肉"
    assert len(fold("ﷺ" * 10_000)) == MAX_TITLE_LENGTH


WORDS = st.sampled_from(
    sorted(MATCHER.chinese.words) + [f" {word} " for word in sorted(MATCHER.english.words)]
)
GLUE = st.sampled_from(
    ["的", "版", "(", ")", "无", "馅", "嗷", " with ", " and ", " or ", " no ", " s ", " zork "]
)
TITLES = st.lists(WORDS | GLUE | st.text(st.characters(), max_size=3), max_size=7).map("".join)


@given(st.lists(TITLES, min_size=10, max_size=10))
def test_any_title_gets_a_storable_name_that_does_not_depend_on_earlier_titles(titles):
    matches = [MATCHER.match(title) for title in titles]
    for language in (MATCHER.chinese, MATCHER.english):
        language.dishes.clear()
    assert MATCHER.match_all(reversed(titles)) == matches[::-1]
    for title, match in zip(titles, matches, strict=True):
        assert explain(MATCHER, title).reason
        if match.dish is not None:
            assert match.dish.isprintable() and match.dish == match.dish.strip() != ""
            assert 0 < match.confidence <= 1


@pytest.mark.parametrize("kind", [Matcher, JaroWinklerMatcher])
def test_a_dictionary_of_ones_own_can_be_the_only_one(kind):
    matcher = kind([Entry("噜噜饼", "lulu cake", ("咕叽饼",))], only_own=True)
    titles = ["噜噜饼儿", "咕叽饼", "lulu cakes", "红烧肉"]
    assert [match.dish for match in matcher.match_all(titles)] == ["噜噜饼", "噜噜饼", "lulu cake", None]
