"""Tuned Numba version of pandas_backtest. Columns pulled out as arrays; the trade log and progress lines are rebuilt afterwards."""

# %%
import numpy as np
import pandas as pd

rng = np.random.default_rng(19)
n_bars = 16_000
df = pd.DataFrame({"close": 100 * np.exp(np.cumsum(rng.normal(0, 0.004, n_bars)))})
df["fast"] = df["close"].rolling(10).mean()
df["slow"] = df["close"].rolling(60).mean()
settings = {"stop_loss": 0.02, "fee": 0.0005, "capital": 10_000}

# %% once
import numba


@numba.njit
def walk(close, fast, slow, cash, fee, stop):
    equity, side = np.empty(len(close)), np.zeros(len(close), np.int8)
    shares, entry, holding = 0, 0.0, False
    for i in range(len(close)):
        price, bullish = close[i], fast[i] > slow[i]
        if not holding and bullish:
            shares = int(cash / (price * (1 + fee)))
            cash -= shares * price * (1 + fee)
            entry, holding, side[i] = price, True, 1
        elif holding and (not bullish or price < entry * (1 - stop)):
            cash += shares * price * (1 - fee)
            shares, holding, side[i] = 0, False, -1
        equity[i] = cash + shares * price
    return equity, side


def backtest(df, s):
    close = df["close"].to_numpy()
    equity, side = walk(
        close,
        df["fast"].to_numpy(),
        df["slow"].to_numpy(),
        float(s["capital"]),
        s["fee"],
        s["stop_loss"],
    )
    trades = [
        (i, "BUY" if side[i] > 0 else "SELL", close[i]) for i in np.flatnonzero(side).tolist()
    ]
    for i in range(0, len(df), 4000):
        print(f"bar {i}: equity {equity[i]:.5g}, {np.count_nonzero(side[: i + 1])} trades")
    df["equity"] = equity
    return equity, trades


# %% timed
result = backtest(df, settings)
