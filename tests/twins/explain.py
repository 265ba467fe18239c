"""Effects from their definition: every row is predicted with every training row's value."""

import re

import numpy as np
import pandas as pd


def effects(model, train, X, text=()):
    """Return {(row, prediction, feature, word or None): effect}, for frames."""
    found = {}
    for i in range(len(X)):
        row = X.iloc[[i]]
        proba, predicted = model.predict_proba(row)[0], model.predict(row)[0]
        if hasattr(model, "label_names_"):
            outputs = {model.label_names_[k]: k for k in np.flatnonzero(predicted)}
        else:
            outputs = {predicted: list(model.classes_).index(predicted)}
        for name in X.columns:
            changes = {None: train[name].reset_index(drop=True)}
            if name in text:
                words = re.findall(r"\w+", row[name].iloc[0].lower())
                changes = {w: pd.Series([" ".join(v for v in words if v != w)]) for w in words}
            for word, values in changes.items():
                changed = row.iloc[[0] * len(values)].reset_index(drop=True)
                changed[name] = values
                falls = proba - model.predict_proba(changed).mean(axis=0)
                found |= {(i, output, name, word): falls[k] for output, k in outputs.items()}
    return found
