"""pandas: elements, rows and loops over them, and copy-on-write."""

import pytest

from tests.generated import bench
from tests.generated.outcomes import Program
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
## a frame's values
for i in range(n):
    t += grid.values[i, 0] + grid.to_numpy()[i][1]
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
## windows of frames, and in variables
for i in range(3, n):
    w = df["k"].iloc[i - 3 : i]
    df.loc[i, "a"] = w.mean() + df.loc[i - 2 : i, "k"].sum() + df.iloc[:i]["k"].max()
    u = np.mean(df[i - 3 : i].k), len(df.loc[-5 : i + 5, "a"]), df.iloc[1:i, 1].min(), np.std(s[:2])
## missing values
s[3] = np.nan
for i in range(n):
    u = pd.isna(s[i]), pd.notnull(df.k[i]), pd.isna(None if i % 2 else "x"), pd.isna(dated.index[i])
    t += u[0] + df.iat[i, df.columns.get_loc("k")] + len(df.columns)
## dates
dated.index = pd.date_range("1896-02-26", periods=n, freq="103999h7s", unit="s")
fields = np.zeros((n, 9), int)
for i in range(n):
    d = dated.index[i]
    fields[i] = d.year, d.quarter, d.month, d.day, d.hour, d.minute, d.second, d.day_of_week, 0
    dated.loc[d, "a"] = dated.at[d, "k"] + d.weekday()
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
    session = native(TABLES + script, but=("python-call", "copy-on-write", "not-yet"))
    assert calls_in(session) <= {"making a list"}


def calls_in(session):
    ran = (variant for variant in session.variants() if variant.runs)
    return {call.reason.text.removesuffix(" is left to Python") for v in ran for call in v.calls}


@pytest.mark.parametrize(
    **programs("""
## words and dates
for i in range(n):
    u, v = mixed["word"].iloc[i], dated.index[i]
    t += dated.at[v, "a"] + mixed.iloc[i].a
    dated.loc[v, "a"] = t
    w = mixed.iloc[i]["word"]
    mixed.at[i, "word"] = "odd" if i % 2 else u
## labels with holes
for i in (0, 1, 3, 4, 8, 9):
    t += holed.loc[i, "a"] + holed.k[i]
    holed.at[i, "a"] = t
## loops over words and dates
mixed["some"] = pd.array([1, None] * (n // 2), dtype="Int64")
for i, a, k, h, up, word, some in mixed.itertuples():
    t += a * k
    out.append((word, some))
for (d, a), word in zip(dated.a.items(), mixed.word):
    t += a * d.day
    out.append(word)
def f():
    return sum(dated.at[d, "a"] for d in dated.index) + sum(i for i in holed.index)
u = f()
## columns that vary
for i in range(n):
    for j in range(3):
        grid.iat[i, j] += grid.iloc[i - 1, j]
""")
)
def test_look_ups_leave_the_rest_native(script):
    session = native(
        TABLES + script, but=("python-call", "copy-on-write", "column", "not-yet", "too-brief")
    )
    assert calls_in(session) <= {
        "looking up a label or an element",
        "reading an element that is no number",
        "storing a string",
    }


ITERROWS = "for i, row in table.iterrows():"
ITERTUPLES = "for row in table.itertuples():\n    i = row.Index"
BY_POSITION = "for j in range(len(table)):\n    i, row = table.index[j], table.iloc[j]"
ONE_BLOCK = "grid.set_axis([*'akh'], axis=1)"


@pytest.mark.parametrize(
    ("table", "loop"),
    [
        *((table, ITERROWS) for table in ("df", "mixed", "dated", ONE_BLOCK)),
        ("holed", "for j, (i, row) in enumerate(table.iterrows()):"),
        *((table, ITERTUPLES) for table in ("mixed", "dated", "holed")),
        *((table, BY_POSITION) for table in ("mixed", ONE_BLOCK)),
    ],
)
def test_rows_keep_their_numbers_and_come_back_as_pandas_makes_them(table, loop):
    script = f"""
table = {table}
{loop}
    table.at[i, "a"] = row.a * 2 + row.k
    t += row.a + table.iat[-1, 0]
    table.iat[-1, 0] = t
    if row.k == 3:
        print(row, type(row.a), type(row.k))
"""
    session = partly_native(TABLES + script)
    assert any(
        v.runs and not any("item" in c.reason.text for c in v.calls) for v in session.variants()
    )


@pytest.mark.parametrize(
    **programs("""
## a copy keeps its values
kept, column = df.copy(deep=False), df["a"]
for i in range(n):
    df.at[i, "a"] = -1.0
    t += kept.a[i] + column[i]
## so does one that is taken on the way
for i in range(n):
    df.at[i, "a"] = -1.0
    if i % 4 == 1:
        out.append(df["a"])
    if i == 6:
        kept = df[:]
## a Series does not write to its frame
column = df["a"]
for i in range(n):
    column.iloc[i] = 7
    t += df.a[i]
## an array that was taken before sees writes
view = df["a"].values
for i in range(n):
    df.iat[i, 0] = 3.5
    t += view[i]
## chained assignment warns, and changes nothing
for i in range(n):
    t += df.a[i]
    df["a"][i] = 0
    df["k"].iloc[i] = 0
## the table changes under the loop
for i in range(n):
    t += df["a"].iloc[i] + len(df) + df.loc[3, "k"]
    if i == 2: df["a"] = df["a"] * 10
    if i == 4: df.index = df.index[::-1]
    if i == 6: df.columns = ["k", "a", "h"]
    if i == 8: df.insert(0, "first", 0.0)
    if i == 9: df.sort_values("h", ascending=False, inplace=True)
## a frame's values, which it then splits
for i in range(n):
    t += grid.values[i, 1]
    if i == 4: grid["y"] = 1.0
## a loop over dates is taken over midway
for d, word in zip(dated.index, mixed.word):
    t += d.day
    if d.day == 4:
        import os
    out.append(word)
## new rows and columns
for i in range(n + 3):
    df.loc[i, "a"] = 1.0
for i in range(n):
    df.loc[i, "new"] = i
## a row is one object under two names
before = None
for i, row in df.iterrows():
    t += row.a
    before = row
before["a"] = 5
## a column in a variable makes the next write a copy
view = grid["y"].values
for i in range(n):
    column = grid["x"]
    grid.at[i, "y"] = -1.0
    t += view[i] + column[i]
## and so does a row
view = grid["y"].values
for i in range(n):
    row = grid.iloc[i]
    grid.at[i, "y"] = -1.0
    t += view[i] + row["y"]
## dates that are missing or elsewhere
dated["when"] = dated.index[::-1].where(np.arange(n) != 7)
for _, row in dated.iterrows():
    t += 0 if pd.isna(row["when"]) else dated.at[row["when"], "a"] + row["when"].day
for i in range(n):
    u = dated["when"].iloc[i].month
    last = dated["when"].iloc[7]
## a row is changed
for i in range(n):
    row = df.iloc[i]
    row["a"] = 1
    t += row["a"] + df.a[i]
## statistics leave NaN out
s[4] = np.nan
for i in range(n):
    out.append((s[:i].max(), s[:i].sum(), s[i : i + 1].mean(), round(s[:i].std(), 9)))
## labels that repeat
df.index = [0, 1] * (n // 2)
for i in range(n):
    t += df.iat[i, 0]
    u = df.loc[i % 2, "a"], df.a[i % 2]
## Python's scalars
with pd.option_context("future.python_scalars", True):
    for i in range(n):
        t += df["a"].iloc[i]
""")
)
def test_copy_on_write_and_other_changes(script):
    partly_native(TABLES + script)


def test_an_exit_anywhere_leaves_pandas_own_objects():
    cell = """
for day, row in dated.iterrows():
    recent = mixed["k"].iloc[: int(row.k) + 1]
    dated.at[day, "a"] = row.a + recent.mean()
    mixed.at[day.day - 1, "word"] = "seen"
    t += row.a
shown = repr((dated, mixed, day, row, recent))
del df, mixed, dated, holed, grid, s, day, row, recent, make
"""
    with bench.bench_for(Program(TABLES, cell)) as tried:
        tried.run_with_exits("capture")
    assert tried.tally["evaluated, exit forced"] > 3


def test_the_calendar_is_pandas_own():
    script = """
days = pd.Series(pd.date_range("1599-12-30", "2401-03-02", freq="47D", unit="s"))
fields = np.zeros((len(days), 4), int)
# %% jit
for i in range(len(days)):
    d = days[i]
    fields[i] = d.year, d.month, d.day, d.day_of_week
# %%
del days
"""
    native("import pandas as pd" + script)


def test_a_column_that_waits_for_its_index_does_not_see_a_write():
    script = """
def bump(i):
    df.at[i, "a"] += 100
    return i
for i in range(n):
    t += df["a"].iloc[bump(i)]
"""
    assert same(TABLES + script).count("side_exits")


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("t += df['a'].iloc[i]", IndexError),
        ("t += df['a'][i]", KeyError),
        ("t += df.at[8 - i, 'a']", KeyError),
        ("t += holed.loc[i // 4, 'a']", KeyError),
        ("t += df.nothing[0] if i > 5 else df.a[0]", AttributeError),
        ("df.iat[0, 1] = 1 if i < 5 else 0.5", TypeError),
        ("df.loc[0, 'a'] = 1.0 if i < 5 else True", TypeError),
        ("t += 1\n    if i > 5: df['a'].values[0] = 1", ValueError),
    ],
)
def test_errors_are_pandas_own(statement, error):
    partly_native(f"{TABLES}for i in range(n + 1):\n    {statement}", raises=error)
