from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoasr.training.examples import Examples, Label
from phoasr.training.plan import Plan
from phoasr.training.settings import Settings


def examples(count, name="own", speakers=None):
    labels = [Label(key, key * 7 % 13, speakers and f"speaker-{key % speakers}") for key in range(count)]
    return Examples([(name, key) for key in range(count)], labels, "")


def plan_for(count, mixed=(), by_length=False, **settings):
    return Plan(Settings(model="", dataset="", out="", **settings), examples(count), list(mixed), by_length=by_length)


def rows_of(plan, done=0):
    return [[pick.read() for pick in step] for step in plan.steps_after(done)]


@given(st.integers(1, 120), st.integers(1, 9), st.booleans(), st.floats(0, 1))
def test_each_epoch_has_each_row_once_and_can_be_entered_anywhere(count, batch_size, by_length, place):
    plan = plan_for(count, by_length=by_length, batch_size=batch_size, epochs=2)
    steps, done = rows_of(plan), round(place * plan.steps)
    for epoch in steps[: plan.steps // 2], steps[plan.steps // 2 :]:
        assert sorted(row for step in epoch for row in step) == plan.train.split
    assert max(map(len, steps)) <= min(batch_size, min(map(len, steps)) + 1)
    assert rows_of(plan, done) == steps[done:]


def test_steps_by_length_need_little_padding():
    def padding(plan):
        return sum(max(pick.length for pick in step) - pick.length for step in plan.steps_after(0) for pick in step)

    assert padding(plan_for(500, by_length=True)) < padding(plan_for(500)) / 5


def test_a_mixed_dataset_fills_its_share_of_each_step():
    plan = plan_for(120, [(examples(7, "other"), 0.25)], batch_size=8, epochs=2)
    steps = rows_of(plan)
    assert all(Counter(name for name, _ in step) == {"own": 6, "other": 2} for step in steps)
    assert rows_of(plan, 23) == steps[23:]


@pytest.mark.parametrize(
    ("count", "settings", "steps"),
    [(1200, {}, 114), (64, {}, 20), (64, {"max_steps": 50}, 50), (64, {"max_steps": 50, "epochs": 2}, 4)],
)
def test_the_length_of_a_run(count, settings, steps):
    assert plan_for(count, **settings).steps == steps


@pytest.mark.parametrize("schedule", ["linear", "cosine"])
@pytest.mark.parametrize(("steps", "peak"), [(200, 20), (60_000, 5_000), (1, 1)])
def test_the_warm_up_never_swallows_a_run(schedule, steps, peak):
    plan = plan_for(10, max_steps=steps, warmup_steps=5_000, schedule=schedule)
    shares = [plan.rate_share(step) for step in range(1, steps + 1)]
    assert shares.index(1) + 1 == peak and min(shares) > 0
    assert shares[peak:] == sorted(shares[peak:], reverse=True)


@pytest.mark.parametrize(("speakers", "apart"), [(50, True), (2, False), (None, False)])
def test_held_out_rows_are_whole_speakers_where_there_are_enough(speakers, apart):
    train, held, by_group = examples(200, speakers=speakers).hold_out(500)
    assert by_group == apart and 10 <= len(held) <= 20
    assert sorted(train.labels + held.labels) == examples(200, speakers=speakers).labels
    assert {label.group for label in train.labels}.isdisjoint(label.group for label in held.labels) == apart
