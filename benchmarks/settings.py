"""Leave one tissue out: choose each setting on the other tissues, and mark it on the one left out."""

import pandas as pd

import camus
from camus.evaluate.suite import Suite
from common import ADULT, RNA, arguments, tissue

VOTE = [
    *({"temperature": value} for value in (0.05, 0.15)),
    *({"strictness": value} for value in (10, 60)),
    *({"cluster_power": value} for value in (0.5, 2)),
    {"smoothness_power": 1},
    {"rare_type_power": 0.5},
    {"witness_weight": 0.5},
]
ANNOTATOR = [{"count_power": 1}, {"smoothing": 0}, {"correlation_weight": 1}, {"discriminant_weight": 0}]


def judged(options, settings):
    suite = Suite(truth_key=RNA.truth_key, config=RNA.config, tasks=ADULT)
    result = camus.benchmark(suite, options=options, compare=[], **settings)
    singles = result.candidates.query("strategy == 'single'")
    chosen = singles.loc[singles.groupby("task")["score:evidence"].idxmax()].set_index("task")["accuracy"]
    accuracy = result.tasks.query("result == 'best_guess'").set_index("task")["accuracy"]
    return pd.DataFrame({"accuracy": accuracy, "regret": singles.groupby("task")["accuracy"].max() - chosen})


if __name__ == "__main__":
    settings = vars(arguments(__doc__).parse_args())
    grid = [{}, *({"evidence": o, "consensus": o} for o in VOTE), *({"profile-match": o} for o in ANNOTATOR)]
    tables = {}
    for options in grid:
        name = str(next(iter(options.values()), "defaults"))
        tables[name] = judged(options, settings)
        print(name, tables[name].mean().round(3).to_dict(), flush=True)
    tissues = pd.Series({task.title: tissue(task) for task in ADULT})
    held_out = []
    for left_out in tissues.unique():
        best = max(tables, key=lambda name: tables[name]["accuracy"][tissues != left_out].mean())
        held_out.append(tables[best].loc[tissues.index[tissues == left_out]])
        print(f"{left_out}: {best}, {held_out[-1].mean().round(3).to_dict()}")
    print("Left out:", pd.concat(held_out).mean().round(3).to_dict())
