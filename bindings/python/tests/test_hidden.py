"""Ways for a function to depend on the number K that no reading of its code would show.

Each defines `value()`, which gives K at the prompt.
"""

import re
import subprocess
import sys

import pytest

SESSION = """
import survlab, sys
def mine(data): return {"a": value()}
def run():
    design = {"family": "trial", "n": 20, "baseline": "exponential(1)"}
    study = survlab.run_study({"design": design}, [mine], 2, "out", threads=1, quiet=True)
    print(*[f"{estimate:g}" for estimate in set(study.replications.estimate)], end=" ")
    return study
try:
    for code in sys.argv[1:]:
        exec(code)
        run()
    print(run().computed)
except survlab.SurvlabError as error:
    print("refused" if "inside the function" in str(error) else error)
"""

FOLLOWED = {
    "computed name": "kk = K\ndef value(): return globals()['k' * 2]",
    "database": """
import sqlite3
with sqlite3.connect('k.db') as db: db.execute('pragma user_version = K')
def value(): return sqlite3.connect('k.db').execute('pragma user_version').fetchone()[0]
""",
    "subclasses": """
class Base: pass
class Child(Base): k = K
def value(): return sum(child.k for child in Base.__subclasses__())
""",
    "cache": """
cache, k = {}, K
def value(): return cache.setdefault('k', k)
""",
    "setting of a package": """
import os, pathlib
os.makedirs('src', exist_ok=True)
pathlib.Path('src/__init__.py').touch()
pathlib.Path('src/settings.py').write_text('k = 0')
import src.settings
src.settings.k = K
def value(): return src.settings.k
""",
    "variable of the environment": "import os\nos.environ['MY_K'] = 'K'\ndef value(): return int(os.environ['MY_K'])",
}
REFUSED = {
    "main module": """
k = K
def value():
 import __main__
 return __main__.k
""",
    "builtins": "import builtins\nbuiltins.k_ = K\ndef value(): return k_",
    "dispatch": """
import functools
@functools.singledispatch
def score(x): return 0
score.register(int, lambda x: K)
def value(): return score(1)
""",
    "patched library": "import math\nmath.tau = K\ndef value(): return math.tau",
    "pandas option": """
import pandas
pandas.set_option('display.precision', K)
def value(): return pandas.get_option('display.precision')
""",
    "decimal context": """
import decimal
decimal.getcontext().prec = K
def value(): return decimal.getcontext().prec
""",
}


def outcome(way):
    """The estimates with K = 1, 2 and 2 again, and the fits that the last run computed."""
    codes = [re.sub(r"\bK\b", k, way) for k in "12"]
    ended = subprocess.run(
        [sys.executable, "-B", "-c", SESSION, *codes],
        capture_output=True,
        text=True,
        check=False,
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_hidden_dependency_gives_the_prompts_numbers_and_then_is_reused(name):
    assert outcome(FOLLOWED[name]) == "1 2 2 0"


@pytest.mark.parametrize("name", REFUSED)
def test_a_dependency_that_cannot_be_copied_is_refused(name):
    assert outcome(REFUSED[name]) == "refused"
