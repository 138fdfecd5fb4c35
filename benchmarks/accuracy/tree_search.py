"""Does the whistle paper's search for a forest size change its result? About ten minutes.

Runs the three population models both ways on the same 100 splits of the published table.
"""

import pandas as pd

from cetalab import whistles

study = whistles.load_study("published")
rows = {}
for name, classes in whistles.model_classes(study.whistles).items():
    splits = whistles.encounter_splits(study.whistles, whistles.Design(), classes=classes)
    accuracy = {}
    for label, search in [("201 trees", False), ("searched", True)]:
        tests = whistles.evaluate(
            study.whistles,
            splits,
            variables=study.variables,
            replace=len(classes) == 2,
            search_trees=search,
        ).whistles
        accuracy[label] = (tests["true"] == tests["predicted"]).groupby(tests["iteration"]).mean()
    gain = accuracy["searched"] - accuracy["201 trees"]
    rows[name] = pd.DataFrame(accuracy).mean().to_dict() | {"gain": gain.mean(), "s.e.": gain.sem()}
print(pd.DataFrame(rows).T.round(4))
