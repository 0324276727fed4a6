"""Reads formulas from text in a test."""

import io

import pytest

import dnfcount


def stream(text, name):
    opened = io.BytesIO(text.encode() if isinstance(text, str) else text)
    opened.name = name
    return opened


def read_all(text, name="FILE", table=None, **options):
    probabilities = None if table is None else stream(table, "p.csv")
    return dnfcount.read_all(stream(text, name), probabilities=probabilities, **options)


def read(text, name="FILE", table=None, **options):
    [formula] = read_all(text, name, table, **options)
    return formula


def refusal(*arguments, **options):
    with pytest.raises(dnfcount.InputError) as caught:
        list(read_all(*arguments, **options))
    return str(caught.value)


def exact_count(formula):
    result = dnfcount.exact(formula)
    return result.fraction if result.weighted else result.count
