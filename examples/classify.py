"""Cross-validate the classifiers on the wine data, and plot what the BAIS ensemble learned."""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score

from classifiers import BAISClassifier, GAPELMClassifier, NEATClassifier

X, y = load_wine(return_X_y=True, as_frame=True)
accuracies = {}
for model in (NEATClassifier(random_state=0), GAPELMClassifier(random_state=0), BAISClassifier(random_state=0)):
    name = type(model).__name__
    accuracies[name] = cross_val_score(model, X, y, cv=3).mean()
    print(f"{name}: {accuracies[name]:.1%}; {model.fit(X, y).describe()}")
model.plot().savefig("ensemble.png")
