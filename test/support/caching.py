"""Memoization for oracles. The modes of a test run consecutively on equal inputs, so a small cache suffices."""

import functools
import pickle

CACHE_SIZE = 4


def cache_recent_results(function):
    """Like lru_cache, for unhashable arguments such as arrays. Callers must not modify the result."""

    @functools.lru_cache(CACHE_SIZE)
    def call_with_pickled_arguments(pickled):
        arguments, options = pickle.loads(pickled)
        return function(*arguments, **options)

    @functools.wraps(function)
    def call_cached(*arguments, **options):
        return call_with_pickled_arguments(pickle.dumps((arguments, options)))

    return call_cached
