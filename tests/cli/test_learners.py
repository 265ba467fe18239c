import sys

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from pycredal import BinaryRelevance, C45Classifier, CalibratedLabelRanking, CredalC45Classifier
from pycredal._registry import wrappers
from pycredal.cli._learners import learners, parse_learner
from pycredal.datasets import load, one_hot

IRIS, SEGMENTS = load("iris"), load("digit-segments")


@pytest.mark.parametrize(
    ("text", "multilabel", "expected"),
    [
        ("credal-c45:s=2,prune=false", False, CredalC45Classifier(s=2, prune=False)),
        ("C45", True, CalibratedLabelRanking(C45Classifier())),
        ("BR/c45:max_depth=3", True, BinaryRelevance(C45Classifier(max_depth=3))),
        ("clr:voting=soft/c45", True, CalibratedLabelRanking(C45Classifier(), voting="soft")),
        (
            "sklearn.svm.SVC:C=3",
            True,
            one_hot(CalibratedLabelRanking(SVC(C=3, random_state=7))),
        ),
        (
            "sklearn.svm.SVC:class_weight={'a/b': 2, 'c': 1}, kernel=poly",
            False,
            one_hot(SVC(class_weight={"a/b": 2, "c": 1}, kernel="poly", random_state=7)),
        ),
        (
            "sklearn.ensemble.RandomForestClassifier:random_state=1",
            True,
            one_hot(RandomForestClassifier(random_state=1)),
        ),
        ("pycredal.BinaryRelevance", True, BinaryRelevance()),
    ],
)
def test_syntax(text, multilabel, expected):
    assert repr(parse_learner(text, multilabel=multilabel, seed=7)) == repr(expected)


@pytest.mark.parametrize("name", learners())
def test_every_name_learns(name):
    text = "network:gridsearchcv__cv=2" if name == "network" else name
    try:
        learner, data = parse_learner(text, multilabel=False, seed=0), IRIS
    except ValueError:
        learner, data = parse_learner(text, multilabel=True, seed=0), SEGMENTS
    assert learner.fit(data.X[::2], data.y[::2]).score(data.X[1::2], data.y[1::2]) > 0.6


@pytest.mark.parametrize("wrapper", wrappers())
def test_every_wrapper_learns(wrapper):
    X, Y = SEGMENTS.X[:200], SEGMENTS.y[:200]
    assert parse_learner(f"{wrapper}/c45", multilabel=True, seed=0).fit(X, Y).score(X, Y) > 0.6


def test_a_function_or_an_object_in_the_current_folder(tmp_path, monkeypatch):
    source = "from sklearn.svm import SVC\nready = SVC(C=5)\ndef make(cost): return SVC(C=cost)"
    (tmp_path / "my_learners.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    made = parse_learner("my_learners.make:cost=2,degree=4", multilabel=False)[-1]
    assert (made.C, made.degree) == (2, 4)
    assert parse_learner("my_learners.ready:degree=4", multilabel=False)[-1].C == 5
    assert sys.modules.pop("my_learners").ready.degree == 3


def test_categories_are_encoded_for_whoever_learns_from_them(tmp_path, monkeypatch):
    (tmp_path / "variants.py").write_text(
        "import pycredal, sklearn.svm\n"
        "class Tree(pycredal.CredalC45Classifier): pass\n"
        "ranking = pycredal.CalibratedLabelRanking(sklearn.svm.SVC())"
    )
    monkeypatch.syspath_prepend(tmp_path)
    ranking = parse_learner("variants.ranking", multilabel=True)
    tree = parse_learner("variants.Tree", multilabel=False)
    assert type(tree) is sys.modules.pop("variants").Tree
    assert repr(ranking) == repr(one_hot(CalibratedLabelRanking(SVC())))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("credal-c4.5", "try credal-c45"),
        ("svm", "choose from bagged, c45"),
        ("bp/c45", "no wrapper 'bp'"),
        ("br/c45", "one class column"),
        ("pycredal.BinaryRelevance", "one class column"),
        ("credal-c45:2", "name=value"),
        ("credal-c45:z=2", "'z'.*'s'"),
        ("sklearn.svm.SVM", "cannot import"),
        ("sklearn.svm", "must end in a classifier"),
        ("sklearn.svm.SVR", "regressor"),
        ("sklearn.preprocessing.StandardScaler", "not a scikit-learn classifier"),
        ("collections.OrderedDict", "not a scikit-learn classifier"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(ValueError, match=message):
        parse_learner(text, multilabel=False)


def test_a_learner_of_labels_takes_no_wrapper():
    with pytest.raises(ValueError, match="leave the wrapper out"):
        parse_learner("br/bagged", multilabel=True)


@pytest.mark.parametrize("multilabel", [False, True])
def test_no_noise_is_the_word_none(multilabel):
    learner = parse_learner("noise-aware:noise=none,n_jobs=none", multilabel=multilabel)
    assert (learner.noise, learner.n_jobs) == ("none", None)
