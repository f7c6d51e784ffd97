"""Transfers between accounts: inheritance, and an exception of one's own that is caught."""


# %%
class Overdrawn(Exception):
    pass


# %% jit timed
class Account:
    def __init__(self, balance):
        self.balance = balance

    def withdraw(self, amount):
        if amount > self.balance:
            raise Overdrawn(amount)
        self.balance -= amount


class Savings(Account):
    def withdraw(self, amount):
        super().withdraw(amount + 1)


accounts = [Savings(9000) if i % 3 == 0 else Account(4000) for i in range(101)]
refused = 0
for day in range(380_000):
    amount = day * 37 % 97
    try:
        accounts[day * 7 % 101].withdraw(amount)
        accounts[day * day % 101].balance += amount
    except Overdrawn:
        refused += 1
result = (refused, [account.balance for account in accounts])
