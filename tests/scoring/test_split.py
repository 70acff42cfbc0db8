import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

from sklearn_talker import TalkerSplit

y = np.tile(list("abcd"), 6)
shared_days = np.repeat(["mon", "tue", "wed"], 8)
own_days = np.char.add(y, shared_days)


def splits(talkers=y, groups=None, **options):
    cv = TalkerSplit(**{"n_splits": 3, **options})
    return [(list(a), list(b)) for a, b in cv.split(talkers, talkers, groups)]


def test_talkers_take_turns_as_impostors():
    assert splits(list("aaabbbccc")) == [
        ([4, 5, 7, 8], [0, 1, 2, 3, 6]),
        ([0, 2, 6, 8], [1, 3, 4, 5, 7]),
        ([0, 1, 3, 4], [2, 5, 6, 7, 8]),
    ]


@pytest.mark.parametrize(("share", "n_impostors"), [(0, 0), (0.01, 1), (0.5, 2)])
def test_impostor_share(share, n_impostors):
    for train, test in splits(impostor_share=share):
        assert len(set(y[test]) - set(y[train])) == n_impostors


@given(st.lists(st.sets(st.integers(0, 5), min_size=2), min_size=2), st.integers(0, 9))
def test_invariants_for_any_calendar(calendars, seed):
    rows = [(t, d) for t, days in enumerate([{0}, {0, 1, 2}, *calendars]) for d in days]
    talkers, days = np.random.RandomState(seed).permutation(rows * 2).T
    options = {"background_talkers": [0], "shuffle": True, "random_state": seed}
    for train, test in splits(talkers, days, **options):
        assert (train, test) == (sorted(train), sorted(test))
        assert set(np.flatnonzero(talkers == 0)) <= set(train)
        assert set(talkers[test]) == set(talkers) - {0}
        assert 1 < len(set(talkers[train])) < len(set(talkers))
        trained = {(talkers[i], days[i]) for i in train}
        assert trained.isdisjoint((talkers[i], days[i]) for i in test)


@pytest.mark.parametrize("days", [shared_days, own_days])
@pytest.mark.parametrize("options", [{}, {"shuffle": True, "random_state": 1}])
def test_a_day_stays_on_one_side(days, options):
    for train, test in splits(groups=days, **options):
        assert set(days[train]).isdisjoint(days[test])
        assert len(train) == 3 * 4


def test_shuffle_is_seeded():
    first, again, other = (splits(shuffle=True, random_state=s) for s in (0, 0, 1))
    assert first == again
    assert other != first != splits()


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_splitter_in_a_search(routing):
    def days_tested(estimator, X, y):
        return len(set(shared_days[X[:, 0]]))

    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(
            DummyClassifier(), {}, scoring=days_tested, cv=TalkerSplit(3)
        )
        search.fit(np.arange(len(y))[:, None], y, groups=shared_days)
    assert search.best_score_ == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_splits": 1}, "n_splits"),
        ({"n_splits": 7}, "no talker has more than 6 utterances"),
        ({"n_splits": 4, "groups": own_days}, "more than 3 recording days"),
        ({"impostor_share": 1}, "impostor_share must"),
        ({"impostor_share": 0.9}, "none of the 4 talkers"),
        ({"impostor_share": "0.1"}, "impostor_share must"),
        ({"background_talkers": "a"}, "background_talkers must"),
        ({"shuffle": "no"}, "shuffle must"),
        ({"random_state": 0}, "shuffle=True"),
        ({"background_talkers": list("abc")}, "at least 2 talkers"),
        ({"talkers": [*y, "eve"]}, "'eve' needs at least 2 utterances"),
        ({"groups": y}, "'a' needs at least 2 recording days"),
        ({"groups": y[1:]}, "inconsistent"),
    ],
)
def test_impossible_requests(options, message):
    with pytest.raises(ValueError, match=message):
        splits(**options)


def test_talkers_are_required():
    with pytest.raises(ValueError, match="y is None"):
        next(TalkerSplit().split(y))
