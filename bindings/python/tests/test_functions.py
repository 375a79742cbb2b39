"""Functions of a session, each script in a process of its own."""

import random
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import survlab

DESIGN = {"family": "trial", "n": 40, "baseline": "exponential(1)"}
STUDY = f"""
import survlab
study = survlab.run_study({{"design": {DESIGN}}}, {{"mine": mine}}, reps=2, threads=1)
rows = study.replications
assert (rows.status == "ok").all(), rows.message[0]
print(study.computed, rows.estimate[rows.estimand == "a"].iloc[0])
"""


def python(code):
    ended = subprocess.run(
        [sys.executable, "-B", "-c", code], capture_output=True, text=True, check=False
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.split()


def in_session(code):
    """The fits computed, and the first estimate."""
    return [float(it) for it in python(code + STUDY)]


def test_a_new_process_computes_nothing_until_a_helper_or_a_value_is_edited():
    script = """
import numpy as np
k = {}
def helper(x): return k * np.power(x, {})
def mine(data): return {{"a": helper(3)}}
"""
    assert in_session(script.format(2, 1)) == [2, 6]
    assert in_session("\n\nunused = 1" + script.format(2, 1) + "helper(1)") == [0, 6]
    assert in_session(script.format(2, 2)) == [2, 18]
    assert in_session(script.format(5, 2)) == [2, 45]


def test_names_in_formulas_and_queries_are_sent_too():
    script = """
import math
FORMULA = "y ~ math.sqrt(k)"
k, least = {}, -1
def mine(data):
    return {{"a": eval(FORMULA.split("~")[1]) + len(data.query("time > @least"))}}
"""
    assert in_session(script.format(4)) == [2, 42]
    assert in_session(script.format(9)) == [2, 43]


def test_names_that_are_looked_up_as_text_are_sent_too():
    script = """
k, kind = {}, "a"
def fit_a(): return 10
def mine(data): return {{"a": globals().get("k", 0) + globals()["fit_" + kind]()}}
"""
    assert in_session(script.format(1)) == [2, 11]
    assert in_session(script.format(2)) == [2, 12]


def test_the_users_own_modules_are_sent_and_watched():
    Path("single.py").write_text("k = 1\ndef get(): return k")
    Path("several").mkdir()
    Path("several/__init__.py").write_text("k = 10")
    script = """
import several, single
single.k = {}
def mine(data): return {{"a": single.get() + several.k}}
"""
    assert in_session(script.format(1)) == [2, 11]
    assert in_session(script.format(1)) == [0, 11]
    assert in_session(script.format(2)) == [2, 12]
    Path("several/__init__.py").write_text("k = 20")
    assert in_session(script.format(2)) == [2, 22]


def test_the_global_generators_are_seeded_however_they_are_imported():
    script = """
import functools
from random import gauss
from numpy.random import normal
@functools.cache
def cached(n): return n and cached(n - 1)
def mine(data): return {"a": gauss(0, 1) + normal() + cached(3)}
"""
    computed, estimate = in_session(script)
    assert computed == 2
    assert in_session(script) == [0, estimate]
    Path("results").rename("earlier")
    assert in_session(script) == [2, estimate]


def test_a_wrapper_with_a_new_id_in_each_process_is_reused():
    """numba's compiled functions are such wrappers."""
    Path("site-packages").mkdir()
    Path("site-packages/jit.py").write_text("""
import functools, uuid
class Compiled:
    def __init__(self, function):
        functools.update_wrapper(self, function)
        self.id = uuid.uuid4()
    def __call__(self): return self.__wrapped__()
""")
    script = """
import os, random, sys
sys.path.append(os.path.abspath("site-packages"))
import jit
@jit.Compiled
def compiled(): return {}
def mine(data): return {{"a": compiled() + random.random()}}
"""
    _, estimate = in_session(script.format(0))
    assert in_session(script.format(0)) == [0, estimate]
    assert in_session(script.format(1)) == [2, estimate + 1]


def test_the_check_calls_a_function_once_and_leaves_the_random_state_alone():
    calls, generator = [], np.random.default_rng(1)

    def mine(data):
        calls.append(len(data))
        return {"a": random.random() + np.random.normal() + generator.normal()}

    def states():
        numpy_state = np.random.get_state()
        own = generator.bit_generator.state
        return random.getstate(), list(numpy_state[1]), numpy_state[2:], own

    before = states()
    with pytest.warns(survlab.SurvlabWarning, match="generator made outside"):
        survlab.run_study({"design": DESIGN}, [mine], reps=5, threads=1)
    assert (states(), calls) == (before, [40])


def test_a_threshold_holds_for_single_precision_numbers():
    patients = survlab.draw_sample({"design": DESIGN})
    patients["dose"] = np.float32([0.1, 0.2, 0.2, 0.3] * 10)
    fit = survlab.fit_method("kaplan-meier", patients, horizon=1, where="dose <= 0.2")
    assert fit.details["rows"]["used"] == 30


def test_what_pandas_makes_of_a_zero_from_sas_is_zero():
    patients = survlab.draw_sample({"design": DESIGN})
    patients["prior"] = [5.397605346934028e-79] * 20 + [1] * 20
    fit = survlab.fit_method("kaplan-meier", patients, horizon=1, where="prior > 0")
    assert fit.details["rows"]["used"] == 20


WAYS = """
import abc, collections, dataclasses, enum, functools, pathlib, re, typing
import numpy as np, pandas as pd
from survlab._freeze import freeze
K = {}
@dataclasses.dataclass
class Options:
    k: int = K
    names: list[str] = dataclasses.field(default_factory=list)
class Kind(enum.Enum):
    A = K
class Pair(typing.NamedTuple):
    k: int = K
class Base(abc.ABC, typing.Generic[typing.TypeVar("T")]):
    @property
    def k(self): return K
class Method(Base):
    def __call__(self, data): return super().k
def make(value): return lambda data: value
def nested(data): return [K for _ in data]
loop = [K]; loop.append(loop)
values = [
    Options(), Kind.A, Pair(), Method(), loop, re.compile(str(K)), np.arange(9.0) * K,
    {{"a", "b", "c", ("d", K)}}, collections.defaultdict(list, a=[K]),
    pd.DataFrame({{"a": [K], "b": ["x"], "c": pd.Categorical(["y"])}}),
]
ways = [*map(make, values), nested, Method(), functools.partial(min, K), lambda data, k=K: k]
print(*[freeze(it, pathlib.Path()) for it in ways])
"""


def test_each_way_to_reach_a_value_is_in_the_digest_and_nothing_else_is():
    first, again, edited = (python(WAYS.format(k)) for k in (1, 1, 2))
    assert first == again
    assert not set(first) & set(edited)


def test_what_cannot_be_repeated_is_named():
    def run(function):
        return survlab.run_study({"design": DESIGN}, [function], reps=1)

    lock, generator = threading.Lock(), random.Random(1)
    with pytest.raises(survlab.SurvlabError, match="cannot be sent.*lock"):
        run(lambda data: lock)
    with pytest.warns(survlab.SurvlabWarning, match="generator made outside"):
        run(lambda data: {"a": generator.random()})


def test_an_interrupt_stores_the_finished_fits_and_returns_to_the_session():
    # The script presses Ctrl-C itself, for every process of its own terminal.
    script = f"""
import os, signal, survlab, threading, time
def mine(data):
    with open("calls", "a") as calls: calls.write(".")
    time.sleep(0.1)
    return {{"a": 1}}
def press_ctrl_c():
    while not os.path.exists("calls") or os.path.getsize("calls") < 6: time.sleep(0.05)
    os.kill(0, signal.CTRL_C_EVENT if os.name == "nt" else signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press_ctrl_c, daemon=True).start()
run = lambda reps: survlab.run_study({{"design": {DESIGN}}}, [mine], reps, threads=1)
try: run(1000)
except KeyboardInterrupt as stop: print(stop)
print("reused", run(2).reused)
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        text=True,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert "finished fits are stored" in printed
    assert "reused 2" in printed
