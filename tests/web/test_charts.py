from hypothesis import given
from hypothesis import strategies as st

from foodchi.web import charts


def test_bars_are_in_proportion_on_a_round_axis():
    chart = charts.bars([("a", 1500), ("b", 750), ("c", 0)])
    assert [bar.top for bar in chart.bars] == [0, 50, 100]
    assert [tick.label for tick in chart.y_ticks] == ["0", "500", "1k", "1.5k"]


@given(st.lists(st.tuples(st.floats(0, 2e9), st.floats(0, 1).map(lambda value: round(value, 6)))))
def test_readings_and_their_intervals_stay_inside_the_plot(points):
    readings = [charts.Reading(time, value, value / 2, value * 2) for time, value in points]
    dots = charts.over_time({"ease": readings}).lines["ease"]
    assert len(dots) == len(points)
    assert all(0 <= at <= 100 for dot in dots for at in (dot.x, dot.y, *dot.whisker))
