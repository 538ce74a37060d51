"""Write a made-up table of loan applicants: five hidden traits, and the dirt of a real table.

Usage: python make_applicants.py FILE
"""

import sys

import numpy as np
import pandas as pd

TRAITS = [
    ["income", "salary", "savings", "home_value", "card_limit"],
    ["debt", "card_balance", "loan_payments", "utilisation"],
    ["late_30_days", "late_90_days", "collections", "credit_score"],
    ["age", "years_employed", "years_at_address", "oldest_account"],
    ["inquiries", "new_accounts", "applications"],
]


def applicants(n_rows=2000, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"applicant_id": [f"{row:05}" for row in range(1, n_rows + 1)]})
    for names in TRAITS:
        trait = random.normal(size=n_rows)
        for name in names:
            measured = trait + random.uniform(0.4, 0.8) * random.normal(size=n_rows)
            table[name] = np.round(50 + 10 * measured, 1)
    table["credit_score"] = np.round(1200 - 10 * table["credit_score"])
    table["income_monthly"] = np.round(table["income"] / 12, 3)
    table["debt_copy"] = table["debt"]
    table["shoe_size"] = random.integers(36, 47, n_rows)
    table["country_code"] = 44
    table["region"] = random.choice(["north", "south", "east", "west"], n_rows)
    risk = (table["late_90_days"] + table["utilisation"] - 115) / 8
    table["defaulted"] = (risk + random.logistic(size=n_rows) > 0).astype(int)
    for name, share in {"savings": 0.3, "home_value": 0.4, "salary": 0.1, "years_employed": 0.1}.items():
        table.loc[random.random(n_rows) < share, name] = np.nan
    return table


if __name__ == "__main__":
    applicants().to_csv(sys.argv[1], index=False)
