"""A small table of support tickets with dates, customers and split names."""

from datetime import date, timedelta

import numpy as np

WORDS_BY_TEAM = {"billing": ["refund", "invoice", "charge"], "login": ["password", "locked", "reset"]}


def build_tickets_csv(row_count=120, seed=0, teams=tuple(WORDS_BY_TEAM)):
    rng = np.random.default_rng(seed)
    lines = ["label,text,amount,sent,customer,split"]
    for row in range(row_count):
        team = teams[row % len(teams)]
        words = [*rng.choice(WORDS_BY_TEAM.get(team, ["parcel"]), 2), *(f"w{n}" for n in rng.integers(60, size=5))]
        sent = date(2025, 1, 1) + timedelta(days=row * 7 % row_count)
        split = ("train", "train", "train", "val", "test")[row % 5]
        lines.append(f"{team},{' '.join(words)},{rng.normal(9):.2f},{sent},c{rng.integers(20)},{split}")
    return "\n".join(lines).encode()
