"""pandas: elements, rows and loops over them, and copy-on-write."""

import pytest

from tests.runtime.harness import native, partly_native, programs, same

TABLES = """
import pandas as pd
n = 12
def make(**more):
    columns = {"a": np.arange(n) * 1.5, "k": np.arange(n) % 5, "h": np.arange(n, dtype="f4") / 3}
    return pd.DataFrame(columns | more)
df = make()
mixed = make(up=np.arange(n) % 3 == 0, word=[f"w{i % 4}" for i in range(n)])
dated = make().set_index(pd.date_range("2020-01-01", periods=n))
holed = make().iloc[[0, 1, 3, 4, 8, 9]].copy()
grid = pd.DataFrame(np.arange(n * 3.0).reshape(n, 3), columns=["x", "y", "z"])
s = df["a"].copy()
out = []
t = 0
# %% jit
"""
# Lists are not what is tested here.
CALLS = ("python-call",)
# A loop over rows starts in Python, which makes the iterator.
STARTS = ("python-call", "copy-on-write")


@pytest.mark.parametrize(
    **programs("""
## reads by position
for i in range(-2, len(df)):
    t += df["a"].iloc[i] + df.k.iat[i] * df.iloc[i, 0] - df.iat[i, -2] + s.iloc[i]
    last = df["h"].iloc[i], df["k"].values[i], df.a.to_numpy()[i], mixed["up"].iloc[i]
## reads by label
df.index = range(5, 5 + n)
for i in df.index:
    t += df["a"][i] + df.k[i] + df.at[i, "a"] - df.loc[i, "h"] + df.a.loc[i] + s[i - 5] + s.at[3]
## sizes and labels
def f(df):
    t = 0
    for i in df.index:
        t += df.shape[0] * df.shape[1] + len(df.a) + len(df.index) + df.index[-1] + holed.index[2]
    return t
t = f(df), f(df.iloc[::2])
## labels of a Series
p = pd.Series({"rate": 0.5, "size": 3.0})
for i in range(5):
    t += p["size"] * p.rate
## a column that is an argument
def f(df, name, j):
    return sum(df[name].iloc[i] * df.iat[i, j] for i in range(len(df)))
t = [f(df, "a", 0), f(df, "k", 0), f(df, "h", 1), f(df, "a", 2)]
## writes
for i in range(1, n):
    df.loc[i, "a"] = df.loc[i - 1, "a"] * 0.5 + df.k[i]
    df.at[i, "k"] += 2.0
    df.iat[i, 2] = i
    df.iloc[0, 0] = i if i % 2 else np.nan
    s[i] = s.iloc[i - 1] + 1
    mixed.at[i, "up"] = i > 4
## windows
for i in range(3, n):
    t += df["a"].iloc[i - 3 : i].mean() + df.k[:i].sum() + s.iloc[i - 2 :].max() + df.a.min()
    u = df["a"].iloc[i - 3 : i].iloc[-1], len(s[:i]), s[:i].values, round(s[:i].std(), 9)
## rows by position
for i in range(1, n):
    row = df.iloc[i]
    df.loc[i, "a"] = row["a"] + row.k + df.iloc[i - 1]["h"]
    u, v = row["a"], mixed.loc[i]["k"]
## a Series' elements
for i, (a, k) in enumerate(zip(df["a"], df.k)):
    t += a * k + i
def f(df):
    return sum(x * x for x in df["h"]) + max(df.k)
u = f(df)
""")
)
def test_native(script):
    native(TABLES + script, but=(*STARTS, "too-short"))
    assert_no_pandas_calls(same(TABLES + script))


def assert_no_pandas_calls(session):
    hot = [variant for variant in session.variants() if variant.runs]
    assert not [call.reason.text for v in hot for call in v.calls if "indexing" in call.reason.text]
