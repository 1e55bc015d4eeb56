"""How large a fitted model is."""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from classifiers.bais.estimator import BAISClassifier
from classifiers.benchmark.controls import RBFNetwork, SizedELM
from classifiers.elm.estimators import ELMClassifier
from classifiers.neat.estimator import NEATClassifier


def measure(model: Any) -> dict[str, float]:
    """`size` counts weights, a tree's nodes, or the numbers in the rows that are kept. `neurons` are hidden ones."""
    match model:
        case SizedELM():
            return measure(model.estimator_)
        case NEATClassifier():
            return {"size": model.n_connections_, "neurons": model.n_hidden_}
        case BAISClassifier():
            return {
                "size": sum(member.size for member in model.members_),
                "neurons": sum(sum(member.neurons.values()) for member in model.members_),
                "members": len(model.members_),
                "diversity": model.diversity_,
            }
        case ELMClassifier():
            weights = model.hidden_weights_, model.hidden_biases_, model.output_weights_
            return {"size": sum(part.size for part in weights), "neurons": model.n_hidden_}
        case RBFNetwork():
            centres = model.centres_.cluster_centers_
            return {"size": centres.size + measure(model.readout_)["size"], "neurons": len(centres)}
        case MLPClassifier():
            size = sum(part.size for part in model.coefs_ + model.intercepts_)
            return {"size": size, "neurons": sum(map(len, model.intercepts_[:-1]))}
        case DecisionTreeClassifier():
            return {"size": int(model.tree_.node_count)}
        case RandomForestClassifier():
            return {"size": sum(tree.tree_.node_count for tree in model.estimators_)}
        case HistGradientBoostingClassifier():  # scikit-learn has no public way to its trees
            return {"size": sum(len(tree.nodes) for trees in model._predictors for tree in trees)}
        case KNeighborsClassifier():
            return {"size": model.n_samples_fit_ * model.n_features_in_}
        case SVC():
            return {"size": model.support_vectors_.size + model.dual_coef_.size}
    linear = hasattr(model, "coef_") and hasattr(model, "intercept_")
    return {"size": int(np.size(model.coef_) + np.size(model.intercept_))} if linear else {}
