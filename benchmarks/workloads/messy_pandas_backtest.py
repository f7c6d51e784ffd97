"""Row-by-row trading backtest reading DataFrame columns with .iloc, with a trade log and a None entry price."""

# %%
import numpy as np
import pandas as pd

rng = np.random.default_rng(19)
n_bars = 16_000
df = pd.DataFrame({"close": 100 * np.exp(np.cumsum(rng.normal(0, 0.004, n_bars)))})
df["fast"] = df["close"].rolling(10).mean()
df["slow"] = df["close"].rolling(60).mean()
settings = {"stop_loss": 0.02, "fee": 0.0005, "capital": 10_000}

# %% jit timed
cash = settings["capital"]
shares = 0
entry_price = None
trades = []
equity = []
for i in range(len(df)):
    price = df["close"].iloc[i]
    bullish = df["fast"].iloc[i] > df["slow"].iloc[i]
    if entry_price is None and bullish:
        shares = int(cash / (price * (1 + settings["fee"])))
        cash -= shares * price * (1 + settings["fee"])
        entry_price = price
        trades.append((i, "BUY", price))
    elif entry_price is not None and (
        not bullish or price < entry_price * (1 - settings["stop_loss"])
    ):
        cash += shares * price * (1 - settings["fee"])
        shares = 0
        entry_price = None
        trades.append((i, "SELL", price))
    equity.append(cash + shares * price)
    if i % 4000 == 0:
        print(f"bar {i}: equity {equity[-1]:.5g}, {len(trades)} trades")
df["equity"] = equity
result = (df["equity"].to_numpy(), trades)
