"""Searching the guide."""

import re

import pytest
from harness import ROOT


def patterns_of(fw, *words):
    return [pattern["id"] for pattern in fw.json("guide", *words)["patterns"]]


@pytest.mark.parametrize(
    ("words", "wanted", "unwanted"),
    [
        (["data loader"], "data_loading", "compute"),
        (["Data", "Loaders"], "starved", "serving"),
        (["dataloader"], "data_loading", "serving"),
        (["checkpoint"], "checkpointing", "starved"),
        (["oom"], "out_of_memory", "memory"),  # Which has "room".
        (["out", "of", "memory"], "out_of_memory", "memory"),
    ],
)
def test_words_that_name_no_topic_are_searched_for(fw, words, wanted, unwanted):
    found = patterns_of(fw, *words)
    assert wanted in found and unwanted not in found


@pytest.mark.parametrize("words", ["checkpoint zebra", "?!", "é"])
def test_a_search_may_find_nothing(fw, words):
    assert "no topic" in fw("guide", words, status=2).stderr


def test_each_cause_of_a_verdict_has_one_entry(fw):
    listed = re.search(r"kCauseNames = \{(.*?)\}", (ROOT / "src/analysis/verdict/cause.h").read_text(), re.S)
    causes = set(re.findall(r"\w+", listed[1])) - {"none", "unknown"}
    patterns = fw.json("guide", "all")["patterns"]
    names = [name for pattern in patterns for name in [pattern["id"], *pattern["explains"]]]
    assert causes and all(names.count(cause) == 1 for cause in causes)
