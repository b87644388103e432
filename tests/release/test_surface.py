"""Nothing public is removed or changed."""

import pytest

from tests.release import surface


def test_all_that_the_release_offered_is_still_there():
    assert sorted(surface.broken()) == []


@pytest.mark.parametrize(
    ("changed", "is_compatible"),
    [
        (lambda key, timeout=None, extra=1: None, True),
        (lambda key, timeout=None, *, extra=1: None, True),
        (lambda key, timeout=None, *, extra: None, False),
        (lambda key, extra=1, timeout=None: None, False),
        (lambda key, *, timeout=None: None, False),
        (lambda key, /, timeout=None: None, False),
        (lambda key, timeout=5: None, False),
        (lambda name, timeout=None: None, False),
        (lambda key: None, False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(changed, is_compatible):
    released = set(surface.signature_facts("f", lambda key, timeout=None: None))
    assert (released <= set(surface.signature_facts("f", changed))) == is_compatible
